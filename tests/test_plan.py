"""The bounded audit selects what the exhaustive one does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import decert
from decert.building.conclusion import conclude
from decert.building.plan import LABELS, next_questions, roles_needed
from decert.building.work import Scope, Work
from decert.data.pool import Pool
from tests.helpers import block, certificate, issue, judgment, pair

BASE = decert.load_config(preset="openai")
POLICY = BASE.known_policies["general"]
SUPPORT = st.sampled_from(["yes"] * 9 + ["partial", "partial", "no", 0.9])
BLOCKS = st.lists(
    st.tuples(st.sampled_from(list(POLICY.criteria)), st.sampled_from(["A", "A", "B", "tie"])), min_size=1
)


@st.composite
def labelled_pools(draw):
    """Criteria repeat, so that some conclusions conflict."""
    issues = [issue(importance=draw(st.integers(1, 3))) for _ in range(draw(st.sampled_from([0, *[1, 2, 4] * 4])))]
    verdicts, judgments = draw(st.sampled_from(["A", "AB", "AAB"])), []
    for number in range(draw(st.integers(1, 6))):
        blocks = [block(*each, why=f"Number {number}.") for each in draw(BLOCKS)[:4]]
        numbers = {"issue": st.integers(1, max(1, len(issues))), "claim": st.integers(1, 3 * len(blocks))}
        match = st.fixed_dictionaries({**numbers, "match": st.sampled_from(["full", "partial"])})
        text = certificate(*blocks, verdict=draw(st.sampled_from(verdicts)))
        support = [draw(SUPPORT) for _ in range(3 * len(blocks))]
        judgments.append(judgment(text, support, matches=draw(st.lists(match, min_size=number % 2, max_size=5))))
    return Pool(**pair(issues=issues, judgments=judgments))


@st.composite
def configs(draw):
    batch = draw(st.sampled_from([False, False, True]))
    scoring = {
        "aggregation": draw(st.sampled_from(["geometric", "arithmetic"])),
        "tau_loc": draw(st.sampled_from([1, 0.5])),
    }
    selection = {"delta": draw(st.sampled_from([0, 0.25, 0.6])), "rationale_pairs": draw(st.integers(0, 4)) > 0}
    changes = {"scoring": scoring, "selection": selection, "analyzer": {"batch": batch}, "verifier": {"batch": batch}}
    changed = {name: getattr(BASE, name).model_copy(update=fields) for name, fields in changes.items()}
    return BASE.model_copy(update={**changed, "pooled": draw(st.sampled_from([False, False, True]))})


def audited(truth, config=BASE, fails=lambda question: False):
    """Answers the plan from withheld labels. Gives the work, and the questions of each round."""
    bare = [each.model_copy(update={"support": None, "matches": None}) for each in truth.judgments]
    work = Work(truth.model_copy(update={"issues": None, "judgments": bare}), "general", config, Scope())
    may_call, rounds = roles_needed(work), []
    while questions := next_questions(work):
        rounds.append(questions)
        for question in questions:
            assert question.role in may_call
            if fails(question):
                work.failures |= dict.fromkeys(question.judgments or work.parsed, "It failed.")
            elif question.role == "analyzer":
                work.update(work.pool.model_copy(update={"issues": truth.issues}))
            for index in () if fails(question) else question.judgments:
                kind = LABELS[question.role]
                assert getattr(work.judgments[index], kind) is None
                labels = {kind: getattr(truth.judgments[index], kind)}
                work.update_judgment(index, work.judgments[index].model_copy(update=labels))
    return work, rounds


def selected(work):
    target, found = conclude(work).selection
    qualities = [each and round(each.quality, 12) for each in (target, *(found[1:] if found else ()))]
    return found and found.kind, qualities


@settings(max_examples=1000)
@given(labelled_pools(), configs())
def test_the_selection_equals_the_exhaustive_one_in_quality_and_kind(truth, config):
    work, rounds = audited(truth, config)
    whole = Work(truth, "general", config, Scope(exhaustive=True))
    assert selected(work) == selected(whole) and conclude(work).fate != "incomplete"
    for bounded, exhaustive in zip(conclude(work).scores, conclude(whole).scores, strict=True):
        assert bounded.quality in (None, exhaustive.quality)
    assert not roles_needed(Work(work.pool, "general", config, Scope()))
    if config.verifier.batch:
        assert len(rounds) <= 2
    if config.pooled:
        assert len({question.role for each in rounds for question in each}) == sum(map(len, rounds))


@given(labelled_pools(), configs(), st.sets(st.integers(0, 5), min_size=1, max_size=2), st.sampled_from(list(LABELS)))
def test_a_failed_call_gives_the_right_selection_or_none(truth, config, failing, role):
    work, _ = audited(truth, config, lambda question: question.role == role and bool(failing & {*question.judgments}))
    if conclude(work).fate == "incomplete":
        assert work.failures
    else:
        assert selected(work) == selected(Work(truth, "general", config, Scope()))


def asked(*judgments, config=BASE):
    _, rounds = audited(Pool(**pair(issues=[issue()], judgments=list(judgments))), config)
    return [(question.role, *question.judgments) for each in rounds[1:] for question in each]


def all_blocks(winner, verdict="A", **labels):
    text = certificate(*(block(name, winner) for name in POLICY.criteria), verdict=verdict)
    return judgment(text, **{"support": ["yes"] * 12, **labels})


def test_a_judgment_whose_text_cannot_beat_the_best_is_not_audited():
    wrong = all_blocks("B", "B", support=["no"] * 12)
    assert asked(all_blocks("tie"), all_blocks("A"), wrong) == [("matcher", 1), ("verifier", 2), ("verifier", 1)]


def test_a_verdict_against_all_its_own_results_has_quality_0_with_no_call():
    assert asked(all_blocks("A"), all_blocks("A", "B")) == [("matcher", 0), ("verifier", 0)]


@pytest.mark.parametrize(("support", "fate"), [(["yes"] * 6, "no_pair"), (["no"] * 6, "outcome_pair")])
def test_a_judgment_that_may_conflict_is_verified_first_since_it_decides_the_kind(support, fate):
    doubtful = judgment(certificate(block(winner="A"), block(winner="B"), verdict="B"), support)
    work, rounds = audited(Pool(**pair(issues=[issue()], judgments=[all_blocks("A"), doubtful])))
    assert (rounds[1], conclude(work).fate) == ([("verifier", (1,))], fate)


def test_the_order_of_asking_does_not_follow_the_order_in_the_file():
    equals = [judgment(certificate(block(why=f"Number {number}."))) for number in range(5)]
    forward, backward = asked(*equals), asked(*equals[::-1])
    assert forward == [(role, 4 - index) for role, index in backward]
