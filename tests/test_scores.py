import itertools
import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from decert.certificate import scores
from decert.certificate.form import Claim, other_side
from decert.certificate.graph import chain_validity
from decert.certificate.labels import Issue, Match
from decert.certificate.policy import BUILT_IN_POLICIES, Policy
from decert.errors import InvalidJudgment
from tests.helpers import STEM, issue

UNIT = st.sampled_from([0, 0.5, 1]) | st.floats(0, 1)
MEANS = st.sampled_from(["geometric", "arithmetic"])
SIDES = st.sampled_from("AB")


@st.composite
def policies(draw):
    weights = draw(st.lists(st.floats(0.01, 100), min_size=1, max_size=4))
    return Policy.model_validate({f"c{i}": {"weight": weight, "description": "x"} for i, weight in enumerate(weights)})


@st.composite
def audits(draw):
    """Any DAG in any order, with at most one result a criterion, so that none conflict."""
    policy = draw(policies())
    order = draw(st.permutations(range(1, draw(st.integers(1, 6)) + 1)))
    claims, concluded = {}, set()
    for position, number in enumerate(order):
        criterion = draw(st.sampled_from(list(policy.criteria)))
        winner = None if criterion in concluded else draw(st.sampled_from([None, "A", "B", "tie"]))
        concluded |= {criterion} if winner else set()
        parents = [earlier for earlier in order[:position] if draw(st.booleans())]
        claims[number] = Claim(criterion=criterion, text="x", winner=winner, parents=parents)
    issues = [Issue(**issue(importance=draw(st.integers(1, 3)))) for _ in range(draw(st.integers(1, 3)))]
    match = st.builds(Match, issue=st.integers(1, len(issues)), claim=st.integers(1, len(claims)), match=UNIT)
    return {
        "policy": policy,
        "claims": [claims[number] for number in sorted(claims)],
        "support": [draw(UNIT) for _ in claims],
        "issues": issues,
        "matches": draw(st.lists(match, max_size=8)),
        "verdict": draw(SIDES),
    }


def score(policy, claims, support, issues, matches, verdict, mean="geometric"):
    validity = chain_validity(claims, support)
    margin = scores.margin(scores.intervals(claims, validity, policy, 0.8), verdict, policy)
    parts = (
        scores.soundness(claims, validity, policy),
        scores.coverage(issues, matches, validity),
        scores.decision_support(margin),
    )
    return *parts, scores.quality(*parts, mean)


@given(audits(), MEANS)
def test_every_score_lies_between_0_and_1(audit, mean):
    assert all(0 <= value <= 1 for value in score(**audit, mean=mean))


@given(audits(), MEANS, st.data())
def test_more_support_or_another_match_lowers_no_score(audit, mean, data):
    support = [max(value, data.draw(UNIT)) for value in audit["support"]]
    better = {
        **audit,
        "support": support,
        "matches": [*audit["matches"], Match(issue=1, claim=1, match=data.draw(UNIT))],
    }
    assert all(
        new >= old - 1e-12 for new, old in zip(score(**better, mean=mean), score(**audit, mean=mean), strict=True)
    )


@given(audits())
def test_exchanging_a_and_b_changes_no_score(audit):
    mirror = {"A": "B", "B": "A"}
    claims = [claim.model_copy(update={"winner": mirror.get(claim.winner, claim.winner)}) for claim in audit["claims"]]
    assert score(**{**audit, "claims": claims, "verdict": other_side(audit["verdict"])}) == score(**audit)


@given(audits())
def test_validity_is_the_least_among_all_ancestors(audit):
    def least(number):
        return min([audit["support"][number - 1], *map(least, audit["claims"][number - 1].parents)])

    assert chain_validity(audit["claims"], audit["support"]) == [least(n + 1) for n in range(len(audit["claims"]))]


@given(audits())
def test_coverage_equals_the_best_of_all_matchings(audit):
    issues, validity = audit["issues"], audit["support"]

    def credit(index, claim):
        values = [match.value for match in audit["matches"] if (match.issue, match.claim) == (index + 1, claim)]
        return issues[index].importance * max(values) * validity[claim - 1] if values else 0

    choices = itertools.permutations([*range(1, len(validity) + 1), *[None] * len(issues)], len(issues))
    best = max(sum(itertools.starmap(credit, enumerate(choice))) for choice in choices)
    total = sum(found.importance for found in issues)
    assert scores.coverage(issues, audit["matches"], validity) == pytest.approx(best / total)


@given(policies(), SIDES, st.data())
def test_the_closed_form_margin_equals_the_worst_comparison(policy, verdict, data):
    ends = st.lists(st.sampled_from([-1, 0, 1]), min_size=2, max_size=2).map(sorted)
    intervals = {name: scores.Interval(*data.draw(ends)) for name in policy.criteria}
    comparisons = itertools.product(*(range(low, high + 1) for low, high in intervals.values()))
    sign = 1 if verdict == "A" else -1
    worst = min(sign * sum(map(math.prod, zip(policy.weights.values(), each, strict=True))) for each in comparisons)
    assert scores.margin(intervals, verdict, policy) == pytest.approx(worst, abs=1e-9)


@given(UNIT, UNIT, st.floats(0.001, 0.999))
def test_a_right_verdict_outranks_a_wrong_one(right_quality, wrong_quality, weight):
    assert 1 >= scores.total(True, right_quality, weight) > scores.total(False, wrong_quality, weight) >= 0


@given(policies(), SIDES)
def test_a_margin_of_minus_one_gives_quality_0_whatever_the_weights(policy, verdict):
    assume(len(policy.criteria) > 1)
    margin = scores.margin(scores.intervals([], [], policy, 1), verdict, policy)
    assert scores.quality(1, 1, scores.decision_support(margin), "geometric") == 0


def test_quality_gives_the_figures_of_table_9():
    assert round(scores.quality(0.944, 1, 1, "geometric"), 3) == 0.981
    assert round(scores.quality(0.232, 0.5, 1, "geometric"), 3) == 0.488
    assert scores.quality(1, 1, 0, "arithmetic") == pytest.approx(2 / 3)


def test_the_policies_have_the_weights_of_table_4():
    weights = {name: [round(w, 9) for w in policy.weights.values()] for name, policy in BUILT_IN_POLICIES.items()}
    technical = [0.4, 0.25, 0.2, 0.15]
    assert weights == {
        "general": [0.3, 0.3, 0.25, 0.15],
        "stem": technical,
        "code": technical,
        "multilingual": [0.3, 0.25, 0.2, 0.15, 0.1],
    }


def test_a_cycle_is_invalid():
    with pytest.raises(InvalidJudgment, match="cycle"):
        chain_validity([Claim(criterion="c", text="x", parents=[parent]) for parent in (2, 1)], [1, 1])


def test_results_conflict_only_if_both_are_verified():
    claims = [Claim(criterion="clarity", text="x", winner=winner) for winner in ("A", "tie")]
    assert scores.intervals(claims, [1, 0.9], STEM, 1)["clarity"] == (1, 1)
    with pytest.raises(InvalidJudgment, match="conflict"):
        scores.intervals(claims, [1, 0.9], STEM, 0.9)
