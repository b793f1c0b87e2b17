"""Ends a run's spending when one of its roles cannot do its part."""

from collections import Counter

from decert.errors import CallFailed, NotAsked, Refused, Unavailable

_HOPELESS_FAILURES = 24


class Breaker:
    """A role that keeps failing before its first good reply is set up wrongly. Later, only its server's errors count,
    since bad replies to a few requests recur on every rerun."""

    def __init__(self) -> None:
        self._answered: set[object] = set()
        self._in_a_row: Counter[object] = Counter()
        self.reason: str | None = None

    def check(self) -> None:
        if self.reason:
            raise NotAsked(self.reason)

    def note_answer(self, who: object) -> None:
        self._answered.add(who)
        self._in_a_row[who] = 0

    def note_failure(self, who: object, failure: CallFailed) -> None:
        if isinstance(failure, Unavailable) or not (who in self._answered or isinstance(failure, Refused)):
            self._in_a_row[who] += 1
        if self._in_a_row[who] >= _HOPELESS_FAILURES and not self.reason:
            self.reason = f"{_HOPELESS_FAILURES} calls in a row failed. {failure}"
