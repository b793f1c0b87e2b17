"""From prose to a graph of claims, and the intervals of A.3."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from decert.auditing.argument import argument_of
from decert.auditing.extraction import Extraction, check_extraction
from decert.auditing.prose import Prose, sentence_at
from decert.certificate import scores
from decert.certificate.form import Claim
from decert.certificate.graph import chain_validity
from decert.certificate.parser import Invalid
from decert.certificate.policy import OVERALL_POLICY
from decert.errors import InvalidJudgment
from tests.helpers import STEM
from tests.stand_in import claim

TEXT = 'Output (a) says "four". Output (b) says five, so it errs. Hence it misleads.\nSo Output (a) is better.'


def argued(*claims, policy=OVERALL_POLICY, verdict="A"):
    return argument_of(Extraction(claims=claims, verdict="A"), Prose(TEXT), policy, verdict)


def test_each_claim_is_a_span_of_the_rationale_and_the_graph_has_any_depth():
    claims, verdict = argued(
        claim('response A says "four"', cites="four"),
        claim("Response B says five", about="B"),
        claim("so it errs", "inference", "B", parents=[2]),
        claim("Hence it misleads", "inference", "B", parents=[3]),
        claim("Response A is better", "better", parents=[4]),
    )
    assert [TEXT[slice(*each.span)] for each in claims[1::3]] == ["Output (b) says five", "Output (a) is better"]
    assert (claims[0].evidence, claims[-1].parents, claims[-1].winner, verdict) == ("four", (1, 4), "A", "A")
    assert chain_validity(claims, [1, 0.5, 1, 1, 1]) == [1, 0.5, 0.5, 0.5, 0.5]
    assert sentence_at(claims[2].span, TEXT) == "Output (b) says five, so it errs."


def test_what_is_not_there_is_dropped_and_what_is_there_twice_is_merged():
    claims, _ = argued(
        claim("says five", about="B"),
        claim("Response B is rude", about="B", parents=[1], cites="idiot"),
        claim("Says five,", about="B"),
        claim("it errs", "inference", "B", parents=[2, 3, 39], cites="idiot"),
    )
    assert [(each.text, each.parents, each.evidence) for each in claims[:2]] == [
        ("says five", (), None),
        ("it errs", (1,), None),
    ]
    assert (claims[2].span, claims[2].parents, len(claims)) == (None, (2,), 3)
    with pytest.raises(ValueError, match="not in the rationale"):
        check_extraction(Extraction(claims=[claim("It is rude")], verdict="A"), ["overall"], TEXT)


def test_a_cycle_is_rejected():
    found = argued(claim("it errs", "inference", parents=[2]), claim("it misleads", "inference", parents=[1]))
    assert found == Invalid(reason="its claims rest on each other in a cycle")


def test_a_verdict_is_no_reason_for_itself_and_an_outweighed_point_is_no_conflict():
    assert argued(claim("Response A is better", "better")).claims == ()
    claims, _ = argued(claim("says five", "better", favors="B"), claim("Response A is better", "better"))
    assert [(each.winner, each.parents) for each in claims] == [(None, ()), ("A", (1,))]


@pytest.mark.parametrize(
    ("stated", "interval"),
    [
        ([("no worse", "A")], (0, 1)),
        ([("no worse", "B")], (-1, 0)),
        ([("no worse", "A"), ("no worse", "B")], (0, 0)),
        ([("no worse", "A"), ("better", "A")], (1, 1)),
        ([("equal", "neither")], (0, 0)),
        ([("better", "neither")], (-1, 1)),
    ],
)
def test_predicates_narrow_their_criterions_interval(stated, interval):
    said = (
        claim(quote, kind, favors=side, criterion="clarity")
        for quote, (kind, side) in zip(["errs", "misleads"], stated, strict=False)
    )
    claims, _ = argued(*said, policy=STEM)
    assert scores.intervals(claims, [1] * len(claims), STEM, 1) == {
        **dict.fromkeys(STEM.criteria, (-1, 1)),
        "clarity": interval,
    }


def test_predicates_that_exclude_each_other_conflict():
    claims = [
        Claim(criterion="clarity", text="", **each) for each in ({"winner": "tie", "bound": "at_most"}, {"winner": "A"})
    ]
    with pytest.raises(InvalidJudgment, match="conflict"):
        scores.intervals(claims, [1, 1], STEM, 1)


@pytest.mark.parametrize(
    ("text", "names", "renamed"),
    [
        ("Assistant 1 beats assistant 2's.", None, "Response A beats Response B's."),
        ("To answer a question, the answer 2 or Model 1.5 fails.", None, None),
        ("Assistant A picks option B.", None, "Response A picks option B."),
        ("Left is right, as is Right.", ["Left", "Right"], "Response A is right, as is Response B."),
        ("GPT-4 Turbo beats GPT-4.", ["GPT-4", "GPT-4 Turbo"], "Response B beats Response A."),
        (
            "Assistant 1 errs, and Assistant 10 too.",
            ["Assistant 2", "Assistant 1"],
            "Response B errs, and Assistant 10 too.",
        ),
        ("X is a x.", ["X", "Y"], "Response A is a x."),
    ],
)
def test_the_responses_get_our_names(text, names, renamed):
    assert Prose(text, names).text == (renamed or text)


@given(
    st.lists(
        st.builds(
            claim,
            st.sampled_from(["says five", "it errs", "misleads", "is better", "invented", "", "Response B"]),
            st.sampled_from(["fact", "inference", "better", "no worse", "equal"]),
            favors=st.sampled_from(["A", "B", "neither"]),
            parents=st.lists(st.integers(0, 8), max_size=2),
        ),
        max_size=7,
    )
)
def test_any_reply_gives_a_graph_that_can_be_scored_or_is_rejected(said):
    if not isinstance(found := argued(*said), Invalid):
        assert chain_validity(found.claims, [1] * len(found.claims)) == [1] * len(found.claims)
        assert (
            sum(each.span is None for each in found.claims)
            <= sum(each.winner is not None for each in found.claims)
            <= 1
        )


def read(text, *claims):
    return argument_of(Extraction(claims=claims, verdict="A"), Prose(text), OVERALL_POLICY, "A").claims


def test_a_verdict_that_comes_first_is_still_the_conclusion():
    claims = read(
        "A is better. B is better written.",
        claim("A is better", "better"),
        claim("B is better written", "better", favors="B"),
    )
    assert [(each.winner, each.parents) for each in claims] == [("A", (2,)), (None, ())]


def test_words_that_stand_twice_are_taken_in_reading_order():
    first, second, _ = read("A has the sum. B also has the sum.", claim("has the sum"), claim("has the sum", about="B"))
    assert (first.span, second.span) == ((2, 13), (22, 33))


def test_one_sentence_with_its_reason_is_an_argument():
    [only] = read("A wins because B says 112.", claim("A wins because B says 112", "better"))
    assert only.is_grounded and only.winner == "A"


@pytest.mark.parametrize(
    ("text", "verdict"), [("So: [[B>>A]]", "B"), ("[[C]].", "tie"), ("Tie", "tie"), ("[[A]] is odd", None)]
)
def test_a_marked_verdict_needs_no_model(text, verdict):
    assert Prose(text).marked_verdict == verdict


def test_a_quotes_own_subject_overrules_the_extractor():
    fact, verdict = read(
        "However, Response B errs. Hence, Response A is better.",
        claim("However, Response B errs"),
        claim("Hence, Response A is better."),
    )
    assert (fact.side, verdict.winner, verdict.parents) == ("B", "A", (1,))
