import re
from pathlib import Path

import pytest

import decert
from decert import load_config
from decert.config.loading import PRESETS
from decert.config.settings import AUDITORS
from decert.errors import ConfigError

OWN = "http://127.0.0.1:9/v1"
SUPPORT = (
    "policies:\n  support:\n    accuracy: {weight: 3, description: Right.}\n    tone: {weight: 1, description: Kind.}\n"
)


def from_text(text, **arguments):
    Path("config.yaml").write_text(text, encoding="utf-8")
    return load_config("config.yaml", **arguments)


def roles(config):
    return [*config.judges, *(getattr(config, role) for role in AUDITORS)]


def test_the_default_is_the_openai_preset():
    config = load_config()
    assert [(judge.model, judge.samples) for judge in config.judges] == [
        ("openai/gpt-4o", 3),
        ("openai/gpt-4o-mini", 5),
    ]
    assert (config.verifier.model, config.verifier.temperature, config.tau_loc) == ("openai/gpt-4o-mini", 0, 1)


def test_the_paper_preset_has_the_papers_settings():
    config = load_config(preset="paper")
    sampling = [
        (judge.name, judge.samples, judge.temperature, judge.top_p, judge.max_tokens) for judge in config.judges
    ]
    assert sampling == [("gpt-4o", 3, 1, 0.95, 2048), ("Qwen/Qwen3-8B", 5, 1.3, 0.95, 2048)]
    assert config.selection.keep_zero_quality


def test_a_top_level_model_sets_every_role():
    config = from_text(f"model: hosted_vllm/mine\napi_base: {OWN}")
    assert {(role.model, role.api_base) for role in roles(config)} == {("hosted_vllm/mine", OWN)}
    assert [judge.samples for judge in config.judges] == [8]


def test_a_role_keeps_the_presets_server_only_with_the_same_provider():
    config = from_text("preset: vllm\nverifier: {model: hosted_vllm/other}\nmatcher: {model: openai/gpt-4o-mini}")
    assert (config.verifier.host, config.matcher.host) == ("localhost:8000", "api.openai.com")


@pytest.mark.parametrize(
    "text",
    [
        f"verifier: {{model: hosted_vllm/mine, api_base: '{OWN}'}}",
        f"judges: [{{model: openai/mine, api_base: '{OWN}'}}]",
        "analyzer: {model: ollama_chat/mine}\nverifier: {temperature: 0}",
        "matcher: {model: nli/mine}",
    ],
)
def test_a_role_left_on_the_hosted_default_beside_a_private_one_needs_a_named_preset(text):
    with pytest.raises(ConfigError, match=r"config.yaml, line 1: .* would send the same text to OpenAI"):
        from_text(text)
    assert from_text(f"preset: openai\n{text}").preset == "openai"


def test_overrides_beat_the_file_and_reach_into_lists():
    config = from_text(
        "selection: {delta: 0.1, rationale_pairs: no}", overrides={"selection.delta": 0.2, "judges.1.samples": 2}
    )
    assert (config.selection.delta, config.selection.rationale_pairs) == (0.2, False)
    assert [judge.samples for judge in config.judges] == [3, 2]


def test_an_override_changes_one_of_two_aliased_roles():
    config = from_text("verifier: &both {model: openai/x}\nmatcher: *both", overrides={"matcher.model": "openai/y"})
    assert (config.verifier.model, config.matcher.model) == ("openai/x", "openai/y")


def test_the_users_only_policy_is_the_default_and_its_weights_are_normalised():
    config = from_text(SUPPORT)
    assert config.domain_named(None) == "support"
    assert config.known_policies["support"].weights == {"accuracy": 0.75, "tone": 0.25}
    assert from_text(SUPPORT + "  sales:\n    tone: {weight: 1, description: Kind.}").domain_named(None) == "general"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nverifer: {model: openai/x}", "line 2: verifer: unknown key"),
        (
            "judges:\n  - model: openai/x\n    samples: many",
            "line 3: judges.0.samples: Input should be a valid integer",
        ),
        ("judges:\n  - samples: 2", "line 2: judges.0.model: is missing"),
        ("judges: {model: openai/x}", "line 1: judges: should be a list"),
        ("seed: 1\nmodel: gpt-4o", "line 2: model: should start with a provider"),
        ("model: hosted_vllm/x", "line 1: model: hosted_vllm/x needs an api_base"),
        ("seed: 1\napi_base: localhost:8000", "line 2: api_base: should be an address"),
        ("preset: gpu", "line 1: preset: 'gpu' is no preset. The presets are openai, vllm, paper, cpu"),
        (SUPPORT.replace("weight: 1", "weight: 0"), "line 4: policies.support.tone.weight: Input should be greater"),
        (SUPPORT.replace("tone", "Accuracy"), "line 2: policies.support: two criteria differ only"),
        ("default_domain: law", "line 1: default_domain: 'law' has no policy. These have one: general, stem"),
        ("preset: cpu\nanalyzer: {model: nli/x}", "line 2: analyzer.model: an NLI model writes no text"),
        ("seed: 1\napi_base:", "line 2: api_base: is empty"),
        ("seed: 1\nseed: 2", "line 2: seed: is set twice"),
        ("seed: 1\n\tpreset: cpu", "line 2: not valid YAML"),
        ("- preset", "line 1: a config holds keys and values"),
        ("verifier: openai/x", "line 1: verifier: should hold keys and values"),
    ],
)
def test_a_mistake_is_named_by_file_line_and_field(text, message):
    with pytest.raises(ConfigError, match=re.escape(f"config.yaml, {message}")):
        from_text(text)


@pytest.mark.parametrize(
    "text",
    ["api_key: sk-secret", "api_base: http://me:sk-secret@127.0.0.1/v1", "api_key_env: sk-secret", "a: [sk-secret"],
)
def test_a_key_in_the_config_is_refused_and_not_repeated(text):
    with pytest.raises(ConfigError) as raised:
        from_text(text)
    assert "sk-secret" not in str(raised.value)


def test_an_empty_file_does_not_stand_for_the_hosted_default():
    with pytest.raises(ConfigError, match="is empty"):
        from_text("\n")


def test_aliases_cannot_blow_up_a_small_file():
    lines = ["a0: &a0 [x]", *(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12))]
    with pytest.raises(ConfigError, match="at most 20,000 settings"):
        from_text("\n".join(lines))


@pytest.mark.parametrize("preset", [None, *PRESETS])
def test_init_writes_a_config_that_commands_then_use(preset):
    expected = load_config(preset=preset)
    decert.init(preset=preset)
    assert load_config() == expected
    with pytest.raises(decert.InputError, match="exists"):
        decert.init()


def test_the_settings_that_init_comments_out_are_valid():
    text = decert.init().read_text(encoding="utf-8")
    config = from_text(re.sub(r"^# (?=[a-z_]+:|  )", "", text, flags=re.M))
    assert (config.domain_named(None), config.verifier.host) == ("support", "localhost:8000")


def test_a_fallback_yields_to_a_preset_a_file_and_overrides():
    fallback = {"train": {"base": "mine", "max_length": 9}}
    amended = load_config(overrides={"train.max_length": 10}, fallback=fallback).train
    assert (amended.base, amended.max_length) == ("mine", 10)
    assert load_config(preset="openai", fallback=fallback) == load_config(preset="openai")
    assert from_text("seed: 1", fallback=fallback).train.base != "mine"


def test_the_top_level_key_does_not_follow_a_role_to_another_server():
    config = from_text(
        f"preset: vllm\napi_key_env: MINE\nanalyzer: {{model: openai/gpt-4o-mini}}\nmatcher: {{api_base: '{OWN}'}}"
    )
    assert [role.key_variable for role in roles(config)] == ["MINE", "OPENAI_API_KEY", "MINE", "HOSTED_VLLM_API_KEY"]
