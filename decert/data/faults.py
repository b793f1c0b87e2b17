"""The bad rows of one source: listed together, and then refused or skipped."""

from collections import Counter

from decert.errors import InputError, Misread, TooLarge
from decert.terminal import Terminal

_MOST_LISTED, _MOST_COUNTED = 20, 1000


class Faults:
    def __init__(self, source: str, skip: bool, terminal: Terminal | None) -> None:
        self._source, self._skip, self._terminal = source, skip, terminal or Terminal(quiet=True)
        self._faults: list[str] = []

    @property
    def skipped(self) -> Counter[str]:
        return +Counter(bad_rows=len(self._faults))

    def settle(self, is_empty: bool) -> None:
        """After the last row."""
        if self._faults and (is_empty or not self._skip):
            raise self._refusal(can_skip=not is_empty)
        if is_empty:
            raise InputError(f"{self._source}: there are no rows")
        if self._faults:
            self._terminal.say_once(f"Skipping {len(self._faults):,} bad rows:\n{self._listed()}")

    def note(self, fault: InputError) -> None:
        if isinstance(fault, Misread):
            raise fault
        self._faults.append(str(fault))
        if not self._skip and (isinstance(fault, TooLarge) or len(self._faults) >= _MOST_COUNTED):
            raise self._refusal(can_skip=True, more="at least ")

    def _refusal(self, can_skip: bool, more: str = "") -> InputError:
        if len(self._faults) == 1:
            return InputError(self._faults[0] + (" (--skip-bad-rows goes on without it)" if can_skip else ""))
        advice = "\nMend them, or give --skip-bad-rows to go on without them." if can_skip else ""
        return InputError(f"{more}{len(self._faults):,} rows are bad:\n{self._listed()}{advice}")

    def _listed(self) -> str:
        """One fault that many rows share, such as a missing column, is spelt out once."""
        firsts, places = dict[str, str](), dict[str, list[str]]()
        for fault in self._faults:
            place, _, problem = fault.removeprefix(f"{self._source}, ").partition(": ")
            firsts.setdefault(problem, fault)
            places.setdefault(problem, []).append(place)
        lines = []
        for problem, (_, *others) in list(places.items())[:_MOST_LISTED]:
            rest = f" and {len(others) - _MOST_LISTED:,} more" if len(others) > _MOST_LISTED else ""
            also = f"\n    The same in {', '.join(others[:_MOST_LISTED])}{rest}." if others else ""
            lines.append(f"  {firsts[problem]}{also}")
        return "\n".join(lines) + (
            f"\n  and {len(places) - _MOST_LISTED:,} other faults" if len(places) > _MOST_LISTED else ""
        )
