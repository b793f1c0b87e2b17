"""Ends a run's spending when one of its roles cannot do its part."""

from collections import Counter

from decert.errors import CallFailed, NotAsked, Refused, Unavailable

_HOPELESS_FAILURES = 24


class Breaker:
    """A role that keeps failing before its first good reply is set up wrongly. Later, only its server's errors count,
    since bad replies to a few requests recur on every rerun."""

    def __init__(self, roles_stop_alone: bool) -> None:
        self._roles_stop_alone = roles_stop_alone
        self._answered: set[object] = set()
        self._in_a_row: Counter[object] = Counter()
        self._reasons: dict[object, str] = {}

    @property
    def reason(self) -> str | None:
        return None if self._roles_stop_alone else next(iter(self._reasons.values()), None)

    def check(self, who: object) -> None:
        if self.reason:
            raise NotAsked(self.reason)
        if who in self._reasons:
            raise CallFailed(self._reasons[who])

    def note_answer(self, who: object) -> None:
        self._answered.add(who)
        self._in_a_row[who] = 0

    def note_failure(self, who: object, failure: CallFailed) -> None:
        if isinstance(failure, Unavailable) or not (who in self._answered or isinstance(failure, Refused)):
            self._in_a_row[who] += 1
        if self._in_a_row[who] >= _HOPELESS_FAILURES:
            self._reasons.setdefault(who, f"{_HOPELESS_FAILURES} calls in a row failed. {failure}")
