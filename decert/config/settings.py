"""All settings, resolved."""

from functools import cached_property
from typing import Any, Literal, Self, get_args

from pydantic import Field, PrivateAttr, model_validator

from decert.certificate.labels import NEARER_TO_ONE
from decert.certificate.policy import BUILT_IN_POLICIES, Policy, name_key
from decert.config.roles import JudgeSettings, ReflectionSettings, RoleName, RoleSettings, VerifierSettings
from decert.config.training import TrainSettings
from decert.data.pool import Name, Pool
from decert.data.reading import Reading
from decert.errors import InputError
from decert.records import FieldError, Record
from decert.selection import SelectionSettings

AUDITORS: tuple[RoleName, ...] = ("analyzer", "verifier", "matcher")
ROLES: tuple[RoleName, ...] = ("judge", *AUDITORS)

# See "Thresholds" in docs/cpu.md.
_NLI_TAU_LOC = 0.55


def role_named(name: str) -> RoleName:
    if not (role := next((role for role in ROLES if role == name), None)):
        raise InputError(f"role: should be one of {', '.join(ROLES)}, and is {name!r}")
    return role


class ScoringSettings(Record):
    aggregation: Literal["geometric", "arithmetic"] = "geometric"
    quality_weight: float = Field(default=0.5, gt=0, lt=1)
    tau_loc: float | None = Field(default=None, gt=0, le=1)


class VllmSettings(Record):
    """For the servers that DeCert starts itself."""

    options: list[Name] = Field(default_factory=list)
    judge_port: int = Field(default=8090, ge=1, le=65535)
    start_timeout: float = Field(default=1800, gt=0)


class Config(Record):
    """Make one with `load_config`."""

    preset: str
    judges: list[JudgeSettings] = Field(min_length=1)
    analyzer: RoleSettings
    verifier: VerifierSettings
    second_look: RoleSettings | None = None
    matcher: RoleSettings
    reflection: ReflectionSettings
    examiner: RoleSettings
    extractor: RoleSettings
    pooled: bool = False
    policies: dict[str, Policy] = Field(default_factory=dict)
    default_domain: str | None = None
    scoring: ScoringSettings = ScoringSettings()
    selection: SelectionSettings = SelectionSettings()
    train: TrainSettings = TrainSettings()
    data: Reading = Reading()
    vllm: VllmSettings = VllmSettings()
    seed: int = Field(default=0, ge=0, lt=2**32)
    _left_to_default: frozenset[str] = PrivateAttr(default=frozenset())

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for role in get_args(RoleName):
            for index, settings in enumerate(self.settings_of(role)):
                path = ("judges", index) if role == "judge" else (role,)
                if settings.provider == "nli" and role not in ("verifier", "matcher"):
                    raise FieldError((*path, "model"), "an NLI model writes no text, so it can only verify or match")
                if settings.program and settings.program.role != role:
                    raise FieldError((*path, "program"), f"was made for the {settings.program.role}")
        if len({judge.program and judge.program.identity for judge in self.judges}) > 1:
            raise FieldError(["judges"], "should all have the same program, since the trained judge learns one prompt")
        if self.default_domain:
            self.domain_named(self.default_domain, field="default_domain")
        return self

    @cached_property
    def known_policies(self) -> dict[str, Policy]:
        own = {name_key(domain) for domain in self.policies}
        return {**{name: policy for name, policy in BUILT_IN_POLICIES.items() if name not in own}, **self.policies}

    def domain_named(self, name: str | None, field: str = "domain") -> str:
        """The key in `known_policies` for a row's domain."""
        name = name or self.default_domain or (next(iter(self.policies)) if len(self.policies) == 1 else "general")
        if name in self.known_policies:
            return name
        for domain in self.known_policies:
            if name_key(domain) == name_key(name):
                return domain
        raise FieldError([field], f"{name!r} has no policy. These have one: {', '.join(self.known_policies)}")

    def policy_for(self, domain: str | None) -> Policy:
        return self.known_policies[self.domain_named(domain)]

    def category_of(self, pool: Pool) -> str:
        """What a row's figures are grouped under. It need not have a policy."""
        return pool.in_benchmark.category if pool.in_benchmark else pool.domain or self.domain_named(None)

    def varied(self, **settings: Any) -> Self:
        varied = self.model_copy(update=settings)
        vars(varied).pop("known_policies", None)
        return varied

    def settings_of(self, role: RoleName) -> list[RoleSettings]:
        return list(self.judges) if role == "judge" else list(filter(None, [getattr(self, role)]))

    def maker(self, role: RoleName) -> str:
        """Who makes this role's labels: its model, with all else that is chosen to change them."""
        settings = self.settings_of(role)[0]
        parts = [settings.model, *([f"program {settings.program.identity}"] if settings.program else [])]
        if role == "verifier" and self.verifier.logprobs:
            parts.append("logprobs")
        if role == "verifier" and self.second_look:
            parts.append(f"second look by {self.second_look.model}")
        return " + ".join(parts)

    @property
    def programs(self) -> dict[str, str]:
        """The identity of each role's program."""
        return {role: each.program.identity for role in ROLES for each in self.settings_of(role) if each.program}

    @property
    def names_models(self) -> bool:
        """False if the user chose neither a preset nor any auditor."""
        return not self._left_to_default.issuperset(AUDITORS)

    @property
    def left_to_default(self) -> frozenset[str]:
        """The roles for which the user chose neither a preset nor a model."""
        return self._left_to_default

    def with_defaults_accepted(self) -> Self:
        accepted = self.model_copy()
        accepted._left_to_default = frozenset()
        return accepted

    @property
    def tau_loc(self) -> float:
        """A continuous score seldom reaches 1, so it needs a lower threshold than labels do."""
        if self.scoring.tau_loc:
            return self.scoring.tau_loc
        return _NLI_TAU_LOC if self.verifier.provider == "nli" else NEARER_TO_ONE if self.verifier.logprobs else 1
