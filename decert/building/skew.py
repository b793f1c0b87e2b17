"""Counts which way preferences lean."""

from collections import Counter, defaultdict

from decert.certificate.form import Winner
from decert.folders.summary import Skew

UNNAMED = "unnamed judge"


class Leanings:
    def __init__(self) -> None:
        self._counts: dict[str, Counter[bool]] = defaultdict(Counter)
        self._models: dict[str, Counter[str]] = {"chosen_by": Counter(), "rejected_by": Counter()}

    def add_verdict(self, lead: int, verdict: Winner | None, swapped: bool = False) -> None:
        """`verdict` names the pool's own response, and `lead` is the pool's."""
        if verdict in ("A", "B"):
            self._counts["for_first"][(verdict == "A") != swapped] += 1
            if lead:
                self._counts["for_longer_response"][(lead > 0) == (verdict == "A")] += 1

    def add_pair(self, texts: tuple[str, str], models: tuple[str | None, str | None]) -> None:
        """The chosen first."""
        if lead := len(texts[0]) - len(texts[1]):
            self._counts["chosen_is_longer"][lead > 0] += 1
        for counted, model in zip(self._models.values(), models, strict=True):
            counted[model or UNNAMED] += 1

    def skew(self) -> Skew:
        counts = {name: self._counts[name] for name in ("for_first", "for_longer_response", "chosen_is_longer")}
        shares = {name: each[True] / each.total() if each else None for name, each in counts.items()}
        return Skew.model_validate({"count": counts["for_first"].total(), **shares, **self._models})
