"""All settings, resolved."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from decert.certificate.policy import BUILT_IN_POLICIES, Policy, name_key
from decert.config.roles import JudgeSettings, RoleName, RoleSettings
from decert.config.training import TrainSettings
from decert.records import FieldError, Record
from decert.selection import SelectionSettings

AUDITORS: tuple[RoleName, ...] = ("analyzer", "verifier", "matcher")
ROLES: tuple[RoleName, ...] = ("judge", *AUDITORS)

# See "Thresholds" in docs/cpu.md.
_NLI_TAU_LOC = 0.55


class ScoringSettings(Record):
    aggregation: Literal["geometric", "arithmetic"] = "geometric"
    quality_weight: float = Field(default=0.5, gt=0, lt=1)
    tau_loc: float | None = Field(default=None, gt=0, le=1)


class Config(Record):
    """Make one with `load_config`."""

    preset: str
    judges: list[JudgeSettings] = Field(min_length=1)
    analyzer: RoleSettings
    verifier: RoleSettings
    matcher: RoleSettings
    pooled: bool = False
    policies: dict[str, Policy] = Field(default_factory=dict)
    default_domain: str | None = None
    scoring: ScoringSettings = ScoringSettings()
    selection: SelectionSettings = SelectionSettings()
    train: TrainSettings = TrainSettings()
    seed: int = Field(default=0, ge=0, lt=2**32)
    _names_models: bool = PrivateAttr(default=True)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        writers: dict[Any, RoleSettings] = {("judges", index): judge for index, judge in enumerate(self.judges)}
        for path, settings in {**writers, ("analyzer",): self.analyzer}.items():
            if settings.provider == "nli":
                raise FieldError((*path, "model"), "an NLI model writes no text, so it can only verify or match")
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

    def settings_of(self, role: RoleName) -> list[RoleSettings]:
        return list(self.judges) if role == "judge" else [getattr(self, role)]

    @property
    def names_models(self) -> bool:
        """False if the user chose neither a preset nor any auditor."""
        return self._names_models

    @property
    def tau_loc(self) -> float:
        """A continuous score never reaches 1, so an NLI verifier needs a lower threshold than labels do."""
        return self.scoring.tau_loc or (_NLI_TAU_LOC if self.verifier.provider == "nli" else 1)
