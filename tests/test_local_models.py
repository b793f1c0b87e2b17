"""Models in this process. Random weights are the hardest case for a grammar."""

import asyncio

import pytest
import torch

import decert
from decert.calls import ChatRequest, Reply, ReplyForm
from decert.certificate.form import Claim
from decert.config.roles import JudgeSettings
from decert.errors import ConfigError, TooLong
from decert.programs.local.chat import LocalChat
from decert.programs.local.grammar import GrammarMask
from decert.programs.local.models import prompt_tokens
from decert.programs.local.nli import Entailment, Question
from decert.programs.local.nli_roles import support_question
from tests.helpers import certificate, issue, pair, read_lines
from tests.tiny_models import save_chat_model, save_classifier

MESSAGES = [{"role": "user", "content": "Say something."}]


@pytest.fixture(scope="module")
def tiny_nli(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("nli"))


@pytest.fixture(scope="module")
def real_nli():
    return Entailment(decert.load_config(preset="cpu").verifier.name)


def generate(chat, count, **settings):
    request = ChatRequest(MESSAGES, ReplyForm(str), range(count))
    return asyncio.run(chat.complete(JudgeSettings(model="local/x", max_tokens=12, **settings), request, count, None))


def test_a_random_model_gives_well_formed_output_in_every_role(run, tiny_model):
    config = decert.load_config(
        preset="cpu", overrides={"model": f"local/{tiny_model}", "judges.0.samples": 3, "judges.0.max_tokens": 8192}
    )
    summary = decert.build([pair(0), pair(1, domain="multilingual", issues=[issue()])], run, config, exhaustive=True)
    assert summary.complete and summary.usage.keys() == {"judge", "analyzer", "verifier", "matcher"}
    assert summary.counts.judgments.keys() <= {"scored", "skipped"}
    assert summary.counts.distinct_judgments_a_pool == 3


def test_an_nli_model_verifies_and_matches_with_continuous_scores(run, tiny_nli):
    config = decert.load_config(
        preset="cpu", overrides={f"{r}.model": f"nli/{tiny_nli}" for r in ("verifier", "matcher")}
    )
    decert.build([pair(issues=[issue()], judgments=[{"text": certificate()}])], run, config, exhaustive=True)
    [row] = read_lines(run / "scores.jsonl")
    assert row["status"] == "scored" and all(0 < claim["support"] < 1 for claim in row["claims"])
    assert config.tau_loc < 1


def test_the_prompt_is_read_once_for_a_batch_of_samples(tiny_model):
    chat, shapes = LocalChat(tiny_model), []
    chat.decoder.model.get_input_embeddings().register_forward_hook(
        lambda _, inputs, __: shapes.append(tuple(inputs[0].shape))
    )
    assert len({reply.text for reply in generate(chat, 4).replies}) == 4
    assert shapes[0] == (1, len(prompt_tokens(chat.decoder.tokenizer, [MESSAGES])[0]) - 1)
    assert set(shapes[1:]) == {(4, 1)}


@pytest.mark.parametrize("temperature", [0, 1])
def test_requests_that_wait_together_share_a_batch_and_get_what_each_gets_alone(temperature, tiny_model):
    chat, widths = LocalChat(tiny_model), []
    model, tokenizer = chat.decoder.model.float(), chat.decoder.tokenizer
    model.get_input_embeddings().register_forward_hook(lambda _, inputs, __: widths.append(len(inputs[0])))
    settings = JudgeSettings(model="local/x", max_tokens=12, temperature=temperature)
    requests = [
        ChatRequest([{"role": "user", "content": "Say it." + " Now." * number}], ReplyForm(str, regex=regex), range(2))
        for number, regex in enumerate(["[a-z ]{99}", "[0-9]{99}", "[A-Z]{99}"])
    ]

    async def answer(*requests):
        return await asyncio.gather(*(chat.complete(settings, request, 2, None) for request in requests))

    together = asyncio.run(answer(*requests))
    assert widths == [3] + [6] * 12
    assert together == [asyncio.run(answer(request))[0] for request in requests]
    prompt = torch.tensor(prompt_tokens(tokenizer, [requests[0].messages]))
    mask = GrammarMask(chat.decoder.vocabulary, [requests[0].form])
    plain = tokenizer.decode(model.generate(prompt, max_new_tokens=12, logits_processor=[mask])[0, prompt.shape[1] :])
    assert (together[0].replies == [Reply(plain, "length")] * 2) == (temperature == 0)


def test_a_prompt_beyond_the_context_is_reported_and_not_cut(tmp_path):
    with pytest.raises(TooLong, match="context holds 8"):
        generate(LocalChat(save_chat_model(tmp_path / "short", context=8)), 1)


def test_a_model_that_cannot_serve_its_role_is_named(tmp_path, run):
    with pytest.raises(ConfigError, match="is no NLI model"):
        Entailment(save_classifier(tmp_path / "sentiment", labels=("positive", "negative")))
    with pytest.raises(ConfigError, match=r"The judge .* could not be loaded"):
        decert.build([pair()], run, decert.load_config(preset="cpu", overrides={"model": f"local/{tmp_path}/none"}))


def test_windows_hold_all_of_a_long_text_and_each_fits_the_model(tiny_nli):
    model, words = Entailment(tiny_nli), [f"w{number}." for number in range(2000)]
    windows = list(model._windows(Question([("Response A: ", " ".join(words))], "A claim.")))
    assert {word for window in windows for word in window.split()} >= set(words)
    assert all(len(model.tokenizer(window, "A claim.")["input_ids"]) <= 512 for window in windows)
    assert all(window.startswith("Response A: ") for window in windows)
    with pytest.raises(TooLong):
        model.scores([Question([("", "Text.")], " ".join(words))])


def test_the_presets_nli_model_finds_a_fact_past_its_first_window(real_nli):
    responses = {"A": "The garden needs water every morning. " * 100 + "The meeting is on Tuesday.", "B": "No idea."}
    texts = ["Response A says the meeting is on Tuesday.", "Response A says the meeting is on Friday."]
    claims = [Claim(criterion="correctness", text=text, side="A") for text in texts]
    (true, false), _ = real_nli.scores([support_question(claim, claims, responses) for claim in claims])
    assert true > decert.load_config(preset="cpu").tau_loc > false
