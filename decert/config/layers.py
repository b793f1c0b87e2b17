"""Lays the user's settings over a preset's."""

from typing import Any

from decert.config.roles import IN_PROCESS, SELF_HOSTED, provider_of
from decert.config.settings import AUDITORS
from decert.records import FieldError

Settings = dict[str, Any]

# At the top level, these set every role at once.
_SERVER_KEYS = ("api_base", "api_key_env")
_LIMIT_KEYS = ("concurrency", "requests_per_minute", "tokens_per_minute", "timeout", "retries")
SHARED_KEYS = ("model", *_SERVER_KEYS, *_LIMIT_KEYS, "batch", "price", "reasoning_effort")


def lay_over(preset: Settings, written: Settings) -> Settings:
    shared = {key: written[key] for key in SHARED_KEYS if key in written}
    for key in _SERVER_KEYS:
        if key in shared and not shared[key]:  # as from an unset shell variable
            raise FieldError([key], "is empty")
    settings: Settings = _merged(preset, {key: value for key, value in written.items() if key not in shared})
    for role in AUDITORS:
        settings[role] = _role(preset[role], shared, written.get(role, {}))
    settings["judges"] = _judges(preset["judges"], shared, written.get("judges", {}))
    second_look, judges = written.get("second_look"), settings["judges"]
    is_wanted = second_look not in (None, False)
    settings["second_look"] = _aide(settings["verifier"], shared, second_look) if is_wanted else None
    first_judge = judges[0] if isinstance(judges, list) and judges else None
    settings["reflection"] = _aide(first_judge, shared, written.get("reflection", {}))
    for aide in ("extractor", "examiner"):
        settings[aide] = _aide(settings["analyzer"], shared, written.get(aide, {}))
    if "price" in shared and "model" not in shared:
        raise FieldError(["price"], "is that of the top-level model, and there is none. Give it to a role.")
    return settings


def refuse_accidental_hosting(written: Settings) -> None:
    """With no preset named, a role that the user forgot would send private text to the hosted default."""
    if "model" in written or "api_base" in written:
        return
    judges = written.get("judges", {})
    roles: dict[str, list[Settings]] = {role: [written.get(role, {})] for role in AUDITORS}
    roles["judges"] = judges if isinstance(judges, list) else [judges.get("0", {}), judges.get("1", {})]
    private = [name for name, entries in roles.items() if any(map(_is_private, entries))]
    aides = {name: written.get(name) for name in ("second_look", "reflection", "extractor", "examiner")}
    private += [name for name, aide in aides.items() if isinstance(aide, dict) and _is_private(aide)]
    forgotten = [name for name, entries in roles.items() if any(map(_is_unplaced, entries))]
    if private and forgotten:
        raise FieldError(
            [private[0]],
            f"uses your own server or machine, but {' and '.join(forgotten)} would send the same text to OpenAI by "
            "default. Give each role a model, or set a top-level model and api_base, or write `preset: openai` to "
            "allow it.",
        )


def left_to_default(written: Settings) -> frozenset[str]:
    """Of a config with no preset: the roles beside the judges for which the user has chosen no model or server."""
    principals = {
        **{role: role for role in AUDITORS},
        "second_look": "verifier",
        "extractor": "analyzer",
        "examiner": "analyzer",
    }
    chosen = {name for name, role in written.items() if isinstance(role, dict) and not _is_unplaced(role)}
    return frozenset(role for role in principals if _is_unplaced(written) and not chosen & {role, principals[role]})


def further_judge(model: str, roles: list[Settings]) -> Settings:
    """A model that a command names. It is reached as the first of `roles` with that model, or with its provider, is."""
    provider = provider_of(model)
    if same := next((role for role in roles if role["model"] == model), None):
        return {key: same[key] for key in (*SHARED_KEYS, "extra_body", "temperature", "top_p")}
    alike = [role for role in roles if provider_of(role["model"]) == provider]
    served = [role for role in roles if role["api_base"] and provider == "hosted_vllm"]
    return {
        **{key: role[key] for role in (alike + served)[:1] for key in (*_SERVER_KEYS, *_LIMIT_KEYS)},
        "model": model,
    }


def _is_private(role: Settings) -> bool:
    return bool(role.get("api_base")) or provider_of(role.get("model")) in (*IN_PROCESS, *SELF_HOSTED)


def _is_unplaced(role: Settings) -> bool:
    return "model" not in role and not role.get("api_base")


def _merged(base: Any, top: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(top, dict):
        return top
    return {**base, **{key: _merged(base.get(key), value) for key, value in top.items()}}


def _role(inherited: Settings, shared: Settings, own: Any) -> Any:
    if not isinstance(own, dict):
        return own  # validation says what is wrong with it
    provider = provider_of({**inherited, **shared, **own}.get("model"))
    shared_provider = provider_of({**inherited, **shared}.get("model"))
    if provider != provider_of(inherited.get("model")):
        inherited = _without_server(inherited)
    if provider != "openai":
        shared = {key: value for key, value in shared.items() if key not in ("batch", "reasoning_effort")}
    if own.get("model", shared.get("model")) != shared.get("model"):
        shared = {key: value for key, value in shared.items() if key != "price"}
    # The top-level key is for the top-level server, and must not follow a role to another.
    is_elsewhere = "api_base" in own or ("api_base" not in shared and provider != shared_provider)
    return {**inherited, **(_without_server(shared) if provider in IN_PROCESS or is_elsewhere else shared), **own}


def _aide(principal: Any, shared: Settings, own: Any) -> Any:
    """A role that is its principal's model unless it names another, so that by default no text goes anywhere new."""
    own = {} if own is True else own
    if not isinstance(own, dict) or not isinstance(principal, dict):
        return own
    if "model" in own:
        return _role({} if "api_base" in own else _server_for(own, [principal]), shared, own)
    inherited = {key: value for key, value in principal.items() if key in (*SHARED_KEYS, "extra_body")}
    unsent = {key: None for key in ("temperature", "top_p") if principal.get(key, 0) is None}
    return {**(_without_server(inherited) if "api_base" in own else inherited), **unsent, **own}


def _without_server(role: Settings) -> Settings:
    return {key: value for key, value in role.items() if key not in _SERVER_KEYS}


def _judges(inherited: list[Settings], shared: Settings, own: Any) -> Any:
    """A list replaces the preset's judges. `--set judges.0.samples=2` arrives as a mapping, and amends them."""
    if isinstance(own, list):
        return [_role(_server_for(judge, inherited), shared, judge) for judge in own]
    if not isinstance(own, dict):
        return own
    if "model" in shared:
        inherited = [{**_server_for(shared, inherited), "samples": sum(judge["samples"] for judge in inherited)}]
    if not own.keys() <= set(map(str, range(len(inherited)))):
        raise FieldError(["judges"], f"should be a list. To amend it, name judges.0 to judges.{len(inherited) - 1}")
    return [_role(judge, shared, own.get(str(index), {})) for index, judge in enumerate(inherited)]


def _server_for(judge: Any, inherited: list[Settings]) -> Settings:
    """The model and server of the preset's first judge from the same provider."""
    provider = provider_of(judge.get("model")) if isinstance(judge, dict) else None
    alike = next((known for known in inherited if provider_of(known.get("model")) == provider), {})
    return {key: alike[key] for key in ("model", *_SERVER_KEYS) if key in alike}
