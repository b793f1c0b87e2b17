"""Asks the roles for all that a dossier lacks: claims, issues, support and matches."""

from collections import defaultdict
from collections.abc import Coroutine, Sequence
from typing import Any

from decert.auditing.argument import argument_of
from decert.auditing.dossier import Dossier, Entry, under
from decert.building.plan import in_calls
from decert.certificate.form import Claim
from decert.certificate.labels import support_value
from decert.config.settings import Config
from decert.data import stamps
from decert.errors import CallFailed, NotAsked
from decert.programs import roles
from decert.programs.auditors import Auditors
from decert.programs.gateway.bound_model import BoundModel
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import Replay


class Inquiry:
    def __init__(self, config: Config, gateway: Replay) -> None:
        self._config, self._auditors = config, Auditors(config, gateway)
        self._extractor = roles.ExtractorRole(BoundModel(gateway, "extractor", config.extractor))

    async def complete(self, dossier: Dossier) -> Dossier:
        """A failure costs only the judgments that needed that call."""
        unread = [entry for entry in dossier.entries if entry.argument is None]
        await all_of(self._noting(dossier, [entry], self._extract(entry)) for entry in unread)
        sittings: dict[object, list[Entry]] = defaultdict(list)
        for entry in (entry for entry in dossier.entries if entry.claims):
            sittings[entry.judgment.swapped, id(entry.policy)].append(entry)
        for entries in sittings.values():
            unverified = self._in_calls([entry for entry in entries if entry.support is None])
            asked = [(call, self._verify(dossier, call)) for call in unverified]
            if entries[0].issues is None:
                asked.append((entries, self._analyze(dossier, entries)))
            await all_of(self._noting(dossier, *each) for each in asked)
            unmatched = self._in_calls([entry for entry in entries if entry.issues and entry.matches is None])
            await all_of(self._noting(dossier, call, self._match(call)) for call in unmatched)
        self._keep_labels(dossier)
        return dossier

    async def _noting(self, dossier: Dossier, entries: Sequence[Entry], call: Coroutine[Any, Any, None]) -> None:
        try:
            await call
        except CallFailed as failure:
            for entry in entries:
                entry.failure = str(failure)
        except NotAsked as reason:
            dossier.interruption = str(reason)

    async def _extract(self, entry: Entry) -> None:
        assert entry.prose
        found = await self._extractor.acall(criteria=entry.policy.descriptions, rationale=entry.prose.text)
        if entry.verdict is None and found.extraction.verdict != "none":
            entry.verdict = found.extraction.verdict
        entry.argument = argument_of(found.extraction, entry.prose, entry.policy, entry.verdict)

    async def _analyze(self, dossier: Dossier, entries: Sequence[Entry]) -> None:
        swapped, policy = entries[0].judgment.swapped, entries[0].policy
        shown, asked_under = dossier.shown(swapped), policy if swapped else dossier.policy
        issues = (await self._auditors.analyzer.acall(**roles.pair_inputs(shown, asked_under))).issues
        for entry in entries:
            entry.issues = [under(issue, policy) for issue in issues]
        if not swapped:
            dossier.pool = stamps.with_issues(dossier.pool, asked_under, issues, self._config.maker("analyzer"))

    async def _verify(self, dossier: Dossier, entries: Sequence[Entry]) -> None:
        evidence = roles.evidence(dossier.shown(entries[0].judgment.swapped), entries[0].policy)
        labels = await self._auditors.verify(
            evidence, {index: _checks(each.claims) for index, each in enumerate(entries)}
        )
        for index, entry in enumerate(entries):
            own, twice = labels[index][: len(entry.claims)], labels[index][len(entry.claims) :]
            entry.groundings = dict(zip(_checked_twice(entry.claims), twice, strict=True))
            for place, grounding in entry.groundings.items():
                own[place] = support_value(grounding) * support_value(own[place])  # Eq. 5
            entry.support = own

    async def _match(self, entries: Sequence[Entry]) -> None:
        found = await self._auditors.match(
            entries[0].issues or [], {index: each.claims for index, each in enumerate(entries)}
        )
        for index, entry in enumerate(entries):
            # A verdict that no sentence states addresses no issue (A.2).
            entry.matches = [each for each in found[index] if not entry.prose or entry.claims[each.claim - 1].span]

    def _in_calls(self, entries: Sequence[Entry]) -> list[list[Entry]]:
        texts = {index: entry.judgment.text for index, entry in enumerate(entries)}
        return [[entries[index] for index in together] for together in in_calls(texts, self._config.pooled)]

    def _keep_labels(self, dossier: Dossier) -> None:
        """A certificate's new labels go into the pool, as in a build. Those of prose number claims that it lacks."""
        pool, maker, judgments = dossier.pool, self._config.maker, []
        for entry in dossier.entries:
            judgment = entry.judgment
            if not entry.prose and entry.support is not None and judgment.support is None:
                judgment = stamps.with_support(judgment, pool, entry.policy, entry.support, maker("verifier"))
            if not (entry.prose or judgment.swapped) and entry.matches is not None and judgment.matches is None:
                judgment = stamps.with_matches(judgment, pool, entry.matches, maker("matcher"))
            judgments.append(judgment)
        dossier.pool = pool.model_copy(update={"judgments": judgments})


def _checks(claims: tuple[Claim, ...]) -> tuple[Claim, ...]:
    return *claims, *(claims[place].model_copy(update={"parents": ()}) for place in _checked_twice(claims))


def _checked_twice(claims: tuple[Claim, ...]) -> list[int]:
    """A fact that is also drawn from other claims is asked about as an inference, and at the end by itself."""
    return [place for place, claim in enumerate(claims) if claim.parents and claim.is_grounded]
