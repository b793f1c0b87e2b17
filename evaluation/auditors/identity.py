"""What makes an auditor the same one as before."""

from decert.config.roles import RoleName
from decert.config.settings import Config
from decert.programs.gateway.cast import cast_of
from decert.programs.gateway.parameters import parameters_of
from decert.programs.roles import MODULES
from decert.records import digest
from decert.signatures.adapter import reply_description


def identity_of(config: Config, role: RoleName) -> str:
    """All that can change its labels, the default prompts included."""
    cast = cast_of(config, [role])
    models = [(each.model, sorted(map(str, each.addresses)), parameters_of(each)) for _, each in cast]
    signatures = [MODULES[name].signature for name, _ in cast]
    prompts = [(signature.instructions, reply_description(signature)) for signature in signatures]
    is_pooled = config.pooled and role != "analyzer" and cast[0][1].provider != "nli"  # NLI reads one claim at a time
    return digest(role, config.maker(role), models, prompts, is_pooled)


def standing_key(config: Config, role: RoleName, scorer: Config) -> str:
    """An analyzer's standing also rests on the matcher that scored it."""
    return digest(identity_of(config, role), role == "analyzer" and identity_of(scorer, "matcher"))
