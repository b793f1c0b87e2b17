"""The models that a run may call: what can be checked of them, and said of them, before anything is spent."""

from collections import defaultdict
from collections.abc import Collection
from typing import get_args

from decert.calls import ChatRequest, ReplyForm
from decert.config.roles import RoleName, RoleSettings
from decert.config.settings import Config
from decert.errors import ConfigError, require_extra
from decert.folders.workshop import Workshop
from decert.programs.gateway.prices import price_of

Cast = list[tuple[RoleName, RoleSettings]]

_PROBE_SECONDS = 120  # enough for a server that loads its model on demand
PROBE = ChatRequest([{"role": "user", "content": "Reply with OK."}], ReplyForm(lambda reply: reply.text))


def cast_of(config: Config, roles: Collection[RoleName]) -> Cast:
    """The verifier brings its second look."""
    asked = {*roles, *(["second_look"] if "verifier" in roles else [])}
    return [(role, settings) for role in get_args(RoleName) if role in asked for settings in config.settings_of(role)]


def check_access(cast: Cast, folder: Workshop | None = None) -> None:
    """What can be known at once, with nothing imported or sent. A `folder` in use may hold every reply, and then no
    key is needed."""
    if folder and folder.calls.exists():
        return
    for role, settings in cast:
        if settings.in_process:
            require_extra("local")
        else:
            settings.require_key(role)


def check_prices(cast: Cast) -> None:
    for role, settings in cast:
        if not settings.is_free and price_of(settings) is None:
            raise ConfigError(
                f"A cost cap needs the price of the {role}, and none is known for {settings.model}. Give it one, in "
                "dollars for a million tokens, as in `price: {input: 0.15, output: 0.6}`."
            )


def hosts_notice(cast: Cast) -> str:
    roles: dict[str, dict[RoleName, None]] = defaultdict(dict)
    for role, settings in cast:
        if not settings.in_process:
            roles[settings.host][role] = None
    if not roles:
        return "Every model runs in this process, so no text leaves it."
    hosts = (f"{host} ({', '.join(names)})" for host, names in roles.items())
    return f"Text will be sent to {' and '.join(hosts)}."


def to_probe(cast: Cast) -> Cast:
    """One model must not be paid for its work while another has a wrong key or name. A lone model needs no probe."""
    remote = {
        (settings.model, settings.addresses, settings.key_variable): (role, probing(settings))
        for role, settings in reversed(cast)
        if not settings.in_process
    }
    is_alone = len(remote) == 1 and not any(settings.in_process for _, settings in cast)
    return [] if is_alone else list(remote.values())


def probing(settings: RoleSettings) -> RoleSettings:
    return settings.model_copy(
        update={"max_tokens": 16, "batch": False, "timeout": min(settings.timeout, _PROBE_SECONDS)}
    )
