"""`decert eval`: judges, or their recorded verdicts, against labelled pairs."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from decert.building.estimate import Estimate
from decert.config.loading import load_config
from decert.config.settings import Config
from decert.data.source import Data
from decert.errors import InputError
from decert.evaluation.judges.cases import Docket, docketed
from decert.evaluation.judges.page import evaluation_page
from decert.evaluation.judges.predictions import predicted
from decert.evaluation.judges.report import EvalReport
from decert.evaluation.judges.scoring import scored
from decert.folders.files import write_record, write_text
from decert.folders.workshop import Workshop
from decert.programs.gateway.cast import check_access
from decert.programs.gateway.ledger import check_cap
from decert.records import located
from decert.terminal import Terminal
from decert.workflows.spending import DRY_RUN_ROWS, confirm_cost, store_to_rehearse

if TYPE_CHECKING:
    from decert.evaluation.judges.hearing import Hearings

Named = TypeVar("Named")
Place = str | PathLike[str]


def evaluate(
    data: Data,
    judges: Place | Iterable[Place] | Mapping[str, Place] = (),
    out: Place = "decert-eval",
    config: Config | None = None,
    *,
    predictions: Place | Iterable[Place] | Mapping[str, Data] = (),
    measures: Iterable[str] = (),
    split: str | None = None,
    limit: int | None = None,
    keep_overlap: bool = False,
    api_base: str | Sequence[str] | None = None,
    max_tokens: int | None = None,
    grammar: bool = False,
    max_cost: float | None = None,
    yes: bool = False,
    quiet: bool = False,
) -> EvalReport:
    """Measures judges on a benchmark or on any labelled pairs, in both orders.

    Each of `judges` is a judge folder or a model, and each of `predictions` a file of verdicts. A mapping gives them
    names. With neither, it takes the config's first judge. `measures` adds any of certificate, checklist, flaws and
    counterfactual. The folder `out` gets eval.json, the verdicts, the plot and every reply, so a rerun resumes.
    """
    config, folder, terminal, files = config or load_config(), Workshop(out), Terminal(quiet), _named(predictions)
    check_cap(max_cost)
    live = _named(judges) or ({} if files else {config.judges[0].model: config.judges[0].model})
    if twice := live.keys() & files.keys():
        raise InputError(f"{min(twice)}: is named twice")
    decoding = {"api_base": api_base, "max_tokens": max_tokens, "grammar": grammar}
    scope: dict[str, Any] = {"split": split, "limit": limit, "keep_overlap": keep_overlap}
    with _prepared(data, live, config, measures, decoding, **scope, terminal=terminal) as (docket, hearings):
        outside, heard = [predicted(name, file, docket) for name, file in files.items()], []
        check_access(hearings.cast if hearings else [], folder)
        with folder.opened() as store:
            if hearings and max_cost is None and not yes:
                confirm_cost(partial(hearings.rehearse, store), hearings.cast, terminal)
            if hearings:
                heard = hearings.hold(store, folder.path, max_cost, terminal)
            complete = not any(outcome.failure or outcome.problem for each in heard for outcome in each.outcomes)
            report = scored(docket, [*outside, *heard], store.usage(), complete=complete)
            _write(report, evaluation_page(report, docket, [*outside, *heard]), folder)
    return report


def estimate_evaluation(
    data: Data,
    judges: Place | Iterable[Place] | Mapping[str, Place] = (),
    out: Place = "decert-eval",
    config: Config | None = None,
    *,
    measures: Iterable[str] = (),
    split: str | None = None,
    limit: int | None = None,
    keep_overlap: bool = False,
    **decoding: Any,
) -> Estimate:
    """What `evaluate` would still cost with these arguments. It makes no call."""
    config = config or load_config()
    live = _named(judges) or _named(config.judges[0].model)
    scope: dict[str, Any] = {"split": split, "limit": limit, "keep_overlap": keep_overlap}
    with (
        _prepared(data, live, config, measures, decoding, **scope) as (_, hearings),
        store_to_rehearse(Workshop(out)) as store,
    ):
        assert hearings
        return hearings.rehearse(store, DRY_RUN_ROWS)


@contextmanager
def _prepared(
    data: Data,
    judges: Mapping[str, Place],
    config: Config,
    asked: Iterable[str],
    decoding: dict[str, Any],
    **scope: Any,
) -> Iterator[tuple[Docket, "Hearings | None"]]:
    asked = [asked] if isinstance(asked, str) else list(asked)
    if not judges:
        if asked:
            raise InputError("measure: needs a judge's certificates, and predictions have none. Give --judge.")
        with docketed(data, config, [], [], **scope) as docket:
            yield docket, None
        return
    # DSPy takes seconds to import, and predictions alone do without it.
    from decert.evaluation.judges.hearing import Hearings
    from decert.evaluation.judges.rationale import measures_named
    from decert.programs.judging.seat import Decoding, is_servable, seat

    with located("the decoding"):
        alike = Decoding(**decoding)
    # The server is that of the judges which need one. If none does, it is that of all, and never passed over.
    served = [name for name, judge in judges.items() if is_servable(judge)] or judges
    elsewhere = alike.model_copy(update={"api_base": None})
    seats = {name: seat(judge, config, alike if name in served else elsewhere) for name, judge in judges.items()}
    measures = measures_named(asked)
    configs, seen = [each.config for each in seats.values()], [each.seen or () for each in seats.values()]
    with docketed(data, config, configs, seen, **scope) as docket:
        if "checklist" in asked and not docket.checklists:
            raise InputError(f"{docket.name}: no row has a checklist: HelpSteer3's reasons, a `checklist`, or `issues`")
        yield docket, Hearings(seats, docket, measures)


def _named(given: Place | Iterable[Place] | Mapping[str, Named]) -> dict[str, Place | Named]:
    if isinstance(given, Mapping):
        return dict(given)
    places = [given] if isinstance(given, str | PathLike) else list(given)
    if not all(isinstance(place, str | PathLike) for place in places):
        raise InputError('Rows that are in no file need a name, as in predictions={"mine": rows}')
    # A long path would fill the tables. What tells it from the others is enough.
    folders = [Path(place).parent for place in places if Path(place).is_absolute()]
    shared = f"{os.path.commonpath(folders)}{os.sep}" if folders else ""
    names = [str(place).removeprefix(shared) for place in places]
    return dict(zip(names if len(set(names)) == len(set(places)) else map(str, places), places, strict=True))


def _write(report: EvalReport, html: str, folder: Workshop) -> None:
    write_text(folder.report, html)
    write_record(folder.path / "eval.json", report)
    (figure := folder.path / "eval.png").unlink(missing_ok=True)
    if report.comparisons:
        from decert.evaluation.judges.plot import plot  # matplotlib takes a second to import

        plot(report, figure)
