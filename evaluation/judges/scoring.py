"""From the judges' outcomes to figures with intervals, and to paired tests between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from decert.evaluation.intervals import bootstrapped, tested_gain
from decert.evaluation.judges.cases import Case, Docket
from decert.evaluation.judges.measures import OFFICIAL_NAMES, Measure, benchmark_of, measures_of
from decert.evaluation.judges.outcome import Showing
from decert.evaluation.judges.report import HEADLINE, Comparison, EvalReport, JudgeReport
from decert.figure import Figure, Gain
from decert.folders.summary import Failure, Usage


def scored(docket: Docket, showings: Sequence[Showing], usage: dict[str, Usage], *, complete: bool) -> EvalReport:
    cases, prompts = docket.cases, _prompt_numbers(docket.cases)
    measures = {each.name: measures_of(cases, each.outcomes, is_whole=True) for each in showings}
    judges = [_judge_report(each, cases, _figures(measures[each.name], prompts)) for each in showings]
    lone = judges[0].figures if len(judges) == 1 else {}
    return EvalReport(
        complete=complete,
        data=docket.name,
        pairs=len(cases),
        prompts=prompts.max() + 1,
        left_out=docket.left_out,
        official_metric=OFFICIAL_NAMES.get(benchmark_of(cases) or ""),
        **{name: lone[name].value for name in HEADLINE if name in lone},
        judges=judges,
        comparisons=[_compared(*both, measures, prompts) for both in combinations(measures, 2)],
        usage=usage,
    )


def _judge_report(showing: Showing, cases: Sequence[Case], figures: dict[str, Figure]) -> JudgeReport:
    paired, domains = list(zip(cases, showing.outcomes, strict=True)), defaultdict(list)
    for case, outcome in paired:
        domains[case.domain].append((case, outcome))
    by_domain = {}
    for domain in sorted(domains):
        own, outcomes = zip(*domains[domain], strict=True)
        by_domain[domain] = _figures(measures_of(own, outcomes, is_whole=False), _prompt_numbers(own))
    return JudgeReport(
        name=showing.name,
        weights=showing.weights,
        verdicts=showing.verdicts,
        figures=figures,
        by_domain=by_domain,
        no_verdict=sum(outcome[:2].count(None) for outcome in showing.outcomes if not outcome.failure),
        cut_off=sum(outcome.cut_off for outcome in showing.outcomes if not outcome.failure),
        failures=[Failure(id=case.id, reason=outcome.failure) for case, outcome in paired if outcome.failure],
        unmeasured=[Failure(id=case.id, reason=outcome.problem) for case, outcome in paired if outcome.problem],
        overlap=showing.overlap,
        unknown_ids=showing.unknown_ids,
    )


def _figures(measures: Mapping[str, Measure], prompts: Any) -> dict[str, Figure]:
    figures = {
        name: bootstrapped(each.statistic, each.names, _by_prompt(each, prompts, each.counts.any(1)))
        for name, each in measures.items()
    }
    return {name: figure for name, figure in figures.items() if figure}


def _compared(baseline: str, judge: str, measures: Mapping[str, Mapping[str, Measure]], prompts: Any) -> Comparison:
    gains: dict[str, Gain] = {}
    for name, before in measures[baseline].items():
        if after := measures[judge].get(name):
            in_both = before.counts.any(1) & after.counts.any(1)
            tables = (_by_prompt(each, prompts, in_both) for each in (before, after))
            if gain := tested_gain(before.statistic, before.names, *tables):
                gains[name] = gain
    beyond_noise = [name for name, gain in gains.items() if gain.is_beyond_noise]
    return Comparison(baseline=baseline, judge=judge, gains=gains, beyond_noise=beyond_noise)


def _prompt_numbers(cases: Sequence[Case]) -> Any:
    return np.unique([case.group for case in cases], return_inverse=True)[1]


def _by_prompt(measure: Measure, prompts: Any, taken: Any) -> Any:
    kept, numbers = np.unique(prompts[taken], return_inverse=True)
    return np.column_stack([np.bincount(numbers, column, len(kept)) for column in measure.counts[taken].T])
