"""A prompt's marks on the test split."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from decert.errors import CallFailed
from decert.evaluation.intervals import Counts
from decert.optimize.tasks import Case, Task
from decert.programs.gateway.gateway import Gateway
from decert.programs.gateway.loop import all_of
from decert.programs.gateway.replay import noting_keys
from decert.programs.roles import Role


class Marks(NamedTuple):
    """`counts` runs beside the cases. `keys` are those of the role's own calls."""

    counts: list[Counts]
    keys: set[str]


def marks_of(role: Role, task: Task, cases: Sequence[Case], gateway: Gateway, advance: Callable[[], None]) -> Marks:
    keys: set[str] = set()

    async def marked(case: Case) -> Counts:
        try:
            with noting_keys(keys):
                answer = await role.acall(**case.inputs)
        except CallFailed as error:
            raise case.failure(error) from None
        mark = await task.mark(case, answer)
        advance()
        return mark.counts

    return Marks(gateway.run(all_of(map(marked, cases))), keys)
