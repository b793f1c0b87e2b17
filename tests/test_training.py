import json
import subprocess
import sys

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

import decert
from decert.config.training import TrainSettings
from decert.folders.rows import DpoRow, SftRow
from decert.programs.local import models
from decert.training import stage
from decert.training.examples import Encoder
from decert.training.trainers import dpo_trainer, sft_trainer
from tests.helpers import labelled, read_lines, write_lines
from tests.tiny_models import FAMILIES, save_chat_model, tokenizer_of

HAS_FAST_BF16 = models.has_fast_bf16()
FAST = {
    "train.sft": {"epochs": 2, "learning_rate": 3e-3, "batch_size": 2},
    "train.dpo": {"epochs": 2, "learning_rate": 1e-3, "batch_size": 2},
    "train.save_steps": 1,
}


def config_for(base, overrides=None):
    return decert.load_config(preset="openai", overrides={"train.base": base, **FAST, **(overrides or {})})


def weights(folder):
    return load_file(folder / "adapter_model.safetensors")


def same_weights(first, second):
    return all(torch.equal(tensor, weights(second)[name]) for name, tensor in weights(first).items())


@torch.no_grad()
def log_probabilities(base, adapter, examples):
    """Of each row's completions, by the plainest route."""
    model = AutoModelForCausalLM.from_pretrained(base)
    model = PeftModel.from_pretrained(model, adapter) if adapter else model

    def of(prompt, reply):
        tokens = torch.tensor([[*prompt, *reply]])
        each = model(tokens).logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])
        return each[-len(reply) :].sum().item()

    return torch.tensor([[of(prompt, reply) for reply in replies] for prompt, *replies in examples.rows])


@pytest.fixture(scope="module", autouse=True)
def in_fp32():
    """So that comparisons are exact enough, whatever the processor."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models, "has_fast_bf16", lambda: False)
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory, tiny_model):
    """The last row is longer than TRL's default limit of 1,024 tokens."""
    rows = [*(labelled(number) for number in range(3)), labelled(3, prompt="Why is it so? " * 200)]
    run = tmp_path_factory.mktemp("run")
    decert.build(rows, run, config_for(tiny_model))
    return run


@pytest.fixture(scope="module")
def judge(tmp_path_factory, built, tiny_model):
    folder = tmp_path_factory.mktemp("judge")
    decert.train(built, folder, config_for(tiny_model))
    return folder


@pytest.fixture(scope="module")
def tokenizer(tiny_model):
    return models.load_chat_tokenizer(tiny_model)


@pytest.fixture(scope="module")
def targets(built, tokenizer):
    return Encoder(tokenizer).examples(built / "sft.jsonl", SftRow, 8192)


@pytest.fixture(scope="module")
def pairs(built, tokenizer):
    return Encoder(tokenizer).examples(built / "dpo.jsonl", DpoRow, 8192)


def test_sft_makes_the_targets_likelier(judge, tiny_model, targets):
    assert (
        log_probabilities(tiny_model, judge / "sft", targets) > log_probabilities(tiny_model, None, targets) + 5
    ).all()


def test_dpo_moves_the_margin_toward_the_chosen_side(judge, tiny_model, pairs):
    gained = log_probabilities(tiny_model, judge, pairs) - log_probabilities(tiny_model, judge / "sft", pairs)
    assert (gained[:, 0] > gained[:, 1]).all()


def test_dpos_reference_is_the_sft_model_and_not_the_base(judge, tiny_model, pairs, tokenizer, tmp_path):
    trainer = dpo_trainer(pairs, tokenizer, config_for(tiny_model).train, 0, tmp_path, judge / "sft")
    reference = torch.tensor([[row["ref_chosen_logps"], row["ref_rejected_logps"]] for row in trainer.train_dataset])
    assert torch.allclose(reference, log_probabilities(tiny_model, judge / "sft", pairs), atol=0.01)
    assert ((reference - log_probabilities(tiny_model, None, pairs)).abs() > 1).all()


def test_the_judge_folder_holds_one_adapter_with_its_prompt_and_policies(judge, built):
    assert sorted(path.parent.name for path in judge.rglob("*.safetensors")) == sorted([judge.name, "sft"])
    summary = json.loads((judge / "judge.json").read_text())
    system = read_lines(built / "sft.jsonl")[0]["prompt"][0]["content"]
    assert system == f"{summary['prompt']['instructions']}\n\n{summary['prompt']['reply_form']}"
    assert (summary["format_version"], summary["prompt"]["policies"]["stem"]["correctness"]["weight"]) == (1, 0.4)


@pytest.mark.parametrize("family", FAMILIES)
def test_training_tokens_are_the_serving_prompt_then_the_reply_then_the_end_of_turn(family, built):
    tokenizer, row = tokenizer_of(family), read_lines(built / "sft.jsonl")[0]
    prompt, reply = Encoder(tokenizer).examples(built / "sft.jsonl", SftRow, 8192).rows[0]
    served = tokenizer.apply_chat_template(row["prompt"], add_generation_prompt=True, enable_thinking=False)
    assert prompt.tolist() == served["input_ids"]
    assert tokenizer.decode(reply) == row["completion"][0]["content"] + tokenizer.eos_token
    assert ("</think>" in tokenizer.decode(prompt)) == (family in ("qwen3", "smollm3"))


def test_sft_supervises_the_whole_completion_and_nothing_else(targets, tokenizer, tiny_model, tmp_path):
    trainer = sft_trainer(targets, tokenizer, config_for(tiny_model).train, 0, tmp_path)
    prompt, reply = targets.rows[-1]
    batch = trainer.data_collator([trainer.train_dataset[-1]])
    assert len(prompt) > 1024
    assert batch["input_ids"][0].tolist() == [*prompt, *reply]
    assert batch["labels"][0].tolist() == [-100] * len(prompt) + [*reply[:-1], tokenizer.eos_token_id]


def test_dpo_cuts_and_drops_no_long_row(pairs, tokenizer, tiny_model, judge, tmp_path):
    trainer = dpo_trainer(pairs, tokenizer, config_for(tiny_model).train, 0, tmp_path, judge / "sft")
    prompt, *replies = pairs.rows[-1]
    batch = trainer.data_collator([trainer.train_dataset[-1]])
    assert len(trainer.train_dataset) == 4 and len(prompt) > 1024
    for tokens, mask, reply in zip(batch["input_ids"], batch["completion_mask"], replies, strict=True):
        assert tokens[: len(prompt)].tolist() == prompt.tolist()
        assert tokens[mask == 1].tolist() == reply.tolist()


@pytest.mark.parametrize("limited_by", ["setting", "context"])
def test_a_row_beyond_the_limit_is_left_out_and_counted(limited_by, built, tmp_path):
    base = save_chat_model(tmp_path / "base", "llama", context=1024 if limited_by == "context" else 8192)
    overrides = {"train.max_length": 1024} if limited_by == "setting" else {}
    summary = decert.train(built, tmp_path / "judge", config_for(base, overrides))
    assert [(each.rows, each.too_long) for each in (summary.sft, summary.dpo)] == [(3, ["p3"])] * 2


def test_the_defaults_reach_trl_as_the_papers_settings(targets, pairs, tokenizer, tiny_model, judge, tmp_path):
    settings = TrainSettings(base=tiny_model)
    many = type(targets)(targets.rows[:1] * 1280, [])
    sft = sft_trainer(many, tokenizer, settings, 0, tmp_path)
    arguments, lora = sft.args, sft.model.peft_config["default"]
    assert (arguments.num_train_epochs, arguments.learning_rate, arguments.optim) == (1, 2e-4, "rmsprop")
    assert (arguments.lr_scheduler_type, arguments.get_warmup_steps(20)) == ("linear", 1)
    assert (arguments.train_batch_size * arguments.gradient_accumulation_steps, lora.r, lora.lora_alpha) == (64, 16, 32)
    assert arguments.activation_checkpointing and len({name.split(".")[-1] for name in lora.target_modules}) == 7
    arguments = dpo_trainer(pairs, tokenizer, settings, 0, tmp_path, judge / "sft").args
    assert (arguments.num_train_epochs, arguments.learning_rate, arguments.beta) == (3, 2e-6, 0.1)
    assert arguments.lr_scheduler_type == "cosine" and TrainSettings().base == "Qwen/Qwen3-8B"


@pytest.mark.parametrize("batch_size", [None, 64])
def test_a_small_run_is_not_lost_in_the_warm_up(batch_size, built, tiny_model, tmp_path):
    config = decert.load_config(overrides={"train.sft.batch_size": batch_size, "train.dpo.epochs": 0})
    assert decert.train(built, tmp_path / "judge", config, base=tiny_model).dpo is None
    assert all(tensor.any() for name, tensor in weights(tmp_path / "judge").items() if "lora_B" in name)


@pytest.mark.parametrize(("stop_at", "steps_left"), [(3, 6), (7, 2)], ids=["in SFT", "in DPO"])
def test_interrupted_training_resumes_to_the_same_weights(
    stop_at, steps_left, built, judge, tiny_model, tmp_path, monkeypatch
):
    steps = []

    def step(*_, **__):
        steps.append(None)
        if len(steps) == stop_at:
            raise KeyboardInterrupt

    monkeypatch.setattr(stage._Progress, "on_step_begin", step, raising=False)
    with pytest.raises(KeyboardInterrupt):
        decert.train(built, tmp_path, config_for(tiny_model))
    for checkpoints in (tmp_path / "checkpoints").iterdir():
        for checkpoint in checkpoints.glob("checkpoint-*"):
            torch.save({"scale": 65536.0}, checkpoint / "scaler.pt")  # as a float16 GPU leaves it
        (checkpoints / "checkpoint-3").mkdir(exist_ok=True)  # as a kill in the middle of saving leaves it
    decert.train(built, tmp_path, config_for(tiny_model))
    assert len(steps) - stop_at == steps_left
    assert same_weights(tmp_path, judge) and not same_weights(judge / "sft", judge)


def test_training_that_diverges_saves_no_judge_and_can_be_run_again(built, tiny_model, tmp_path):
    with pytest.raises(decert.DecertError, match="SFT diverged"):
        decert.train(built, tmp_path, config_for(tiny_model, {"train.sft.learning_rate": 1e30}))
    assert not list(tmp_path.rglob("*.safetensors"))
    assert decert.train(built, tmp_path, config_for(tiny_model, {"train.dpo.epochs": 0})).sft.rows == 4


def test_a_finished_judge_is_neither_trained_again_nor_overwritten(built, judge, tiny_model):
    written = (judge / "adapter_model.safetensors").stat().st_mtime_ns
    assert decert.train(built, judge, config_for(tiny_model)).dpo.rows == 4
    for change in ({"train.lora.rank": 4}, {"train.dpo.beta": 0.5}):
        with pytest.raises(decert.InputError, match="other data or settings"):
            decert.train(built, judge, config_for(tiny_model, change))
    assert (judge / "adapter_model.safetensors").stat().st_mtime_ns == written


def test_the_command_trains_with_the_runs_own_settings_and_prints_only_json(built, tiny_model, cli):
    result = cli("train", built, "-o", "judge", "--set", "train.dpo.epochs=1", "--json")
    summary = json.loads(result.stdout)
    assert (summary["base"], len(summary["sft"]["history"]), len(summary["dpo"]["history"])) == (tiny_model, 4, 2)


def test_mistakes_are_named_before_training(built, tiny_model, tmp_path, run):
    config = config_for(tiny_model)
    with pytest.raises(decert.InputError, match="holds no finished build"):
        decert.train(tmp_path / "nowhere", tmp_path / "judge", config)
    with pytest.raises(decert.InputError, match="holds other files"):
        decert.train(built, tiny_model, config)
    with pytest.raises(decert.InputError, match="could not be loaded"):
        decert.train(built, tmp_path / "judge", config, base=str(tmp_path / "none"))
    with pytest.raises(decert.InputError, match="every row is longer than 50 tokens"):
        decert.train(built, tmp_path / "judge", config_for(tiny_model, {"train.max_length": 50}))
    decert.build([labelled()], run)
    write_lines(run / "dpo.jsonl", [{**read_lines(built / "dpo.jsonl")[0], "chosen": "text"}])
    with pytest.raises(decert.InputError, match=r"dpo.jsonl, line 1: chosen"):
        decert.train(run, tmp_path / "judge", config)


def test_two_processes_give_the_losses_and_the_weights_of_one(built, judge, tiny_model, tmp_path):
    one = decert.train(built, judge, config_for(tiny_model))
    two = decert.train(built, tmp_path, config_for(tiny_model), gpus=2)
    # They choose their own precision, where the others here are held to fp32.
    tolerance = 0.05 if HAS_FAST_BF16 else 1e-3
    for alone, together in ((one.sft, two.sft), (one.dpo, two.dpo)):
        assert together.batch_size == 2
        assert [step["loss"] for step in together.history] == pytest.approx(
            [step["loss"] for step in alone.history], abs=tolerance
        )
    assert all(
        torch.allclose(tensor, weights(tmp_path)[name], atol=10 * tolerance) for name, tensor in weights(judge).items()
    )


def test_an_error_in_a_launched_process_reaches_the_caller(built, tiny_model, tmp_path):
    with pytest.raises(decert.InputError, match="cannot be shared by 2"):
        decert.train(built, tmp_path, config_for(tiny_model, {"train.dpo.batch_size": 3}), gpus=2)


def test_no_row_is_padded(targets, tokenizer, tiny_model, tmp_path):
    trainer = sft_trainer(targets, tokenizer, config_for(tiny_model).train, 0, tmp_path)
    assert sorted(batch["input_ids"].numel() for batch in trainer.get_train_dataloader()) == sorted(
        sum(map(len, row)) for row in targets.rows
    )


def test_qlora_trains_on_4_bit_weights_and_its_judge_loads_on_the_plain_base(
    built, targets, tokenizer, tiny_model, tmp_path
):
    config = config_for(tiny_model, {"train.qlora": True, "train.dpo.epochs": 1})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models, "has_fast_bf16", lambda: True)
        model = sft_trainer(targets, tokenizer, config.train, 0, tmp_path).model
    assert model.is_loaded_in_4bit and {each.dtype for each in model.parameters() if each.requires_grad} == {
        torch.float32
    }
    decert.train(built, tmp_path / "judge", config)
    assert (
        log_probabilities(tiny_model, tmp_path / "judge", targets) > log_probabilities(tiny_model, None, targets)
    ).all()


def test_losses_are_plotted_and_reach_tensorboard(built, tiny_model, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    summary = decert.train(built, tmp_path, config_for(tiny_model, {"train.report_to": "tensorboard"}))
    margins = EventAccumulator(str(tmp_path / "tensorboard/dpo")).Reload().Scalars("train/rewards/margins")
    assert [each.value for each in margins] == pytest.approx([step["rewards/margins"] for step in summary.dpo.history])
    assert (tmp_path / "training.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(decert.InputError, match="report_to: abacus is not installed"):
        decert.train(built, tmp_path / "other", config_for(tiny_model, {"train.report_to": "abacus"}))


def test_accelerate_launches_the_command(built, judge, tiny_model, free_port):
    settings = [word for key, value in FAST.items() for word in ("--set", f"{key}={json.dumps(value)}")]
    launcher = (
        "-m",
        "accelerate.commands.launch",
        "--multi_gpu",
        "--num_processes",
        "2",
        "--main_process_port",
        str(free_port()),
    )
    command = "-m", "decert.workflows.cli", "train", built, "-o", "judge", "--base", tiny_model, *settings, "--json"
    done = subprocess.run([sys.executable, *launcher, *command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    alone, together = decert.train(built, judge, config_for(tiny_model)).dpo, json.loads(done.stdout)["dpo"]
    assert together["batch_size"] == 2 and "the 2 processes" in done.stderr
    assert together["history"][-1]["loss"] == pytest.approx(
        alone.history[-1]["loss"], abs=0.05 if HAS_FAST_BF16 else 1e-3
    )


def test_a_run_with_no_target_says_why(run):
    unsound = labelled()["judgments"][1:]
    for row, why in ((labelled(judgments=unsound), "had quality 0"), (labelled(winner="B"), "1 all wrong")):
        decert.build([row], run)
        with pytest.raises(decert.InputError, match=why):
            decert.train(run, "judge")
