from hypothesis import given
from hypothesis import strategies as st

from decert.selection import Candidate, SelectionSettings, select

DEFAULT = SelectionSettings()
POOLS = st.lists(
    st.builds(Candidate, st.text(), st.booleans(), st.sampled_from([0, 0.3, 0.9])), unique_by=lambda c: c.text
)


def right(*qualities):
    return [Candidate(f"right {index}", True, quality) for index, quality in enumerate(qualities)]


@given(POOLS, st.randoms())
def test_the_order_of_a_pool_does_not_matter(pool, random):
    assert select(random.sample(pool, len(pool)), DEFAULT, 0) == select(pool, DEFAULT, 0)


@given(POOLS)
def test_a_mixed_pool_pairs_its_best_right_judgment_with_its_worst_wrong_one(pool):
    pool = [*pool, Candidate("a", True, 0.3), Candidate("b", False, 0.9)]
    kind, chosen, rejected = select(pool, DEFAULT, 0).pair
    assert (kind, chosen.is_right, rejected.is_right) == ("outcome", True, False)
    assert chosen.quality == max(each.quality for each in pool if each.is_right)
    assert rejected.quality == min(each.quality for each in pool if not each.is_right)


def test_a_gap_of_exactly_delta_gives_no_pair_however_it_rounds():
    assert 0.55 - 0.3 > 0.25
    assert select(right(0.55, 0.3), DEFAULT, 0).pair is None
    assert select(right(0.551, 0.3), DEFAULT, 0).pair.kind == "rationale"


def test_the_ablations_change_the_rationale_pairs():
    assert select(right(1, 0.8), SelectionSettings(delta=0.15), 0).pair
    assert select(right(1, 0.1), SelectionSettings(rationale_pairs=False), 0) == (right(1)[0], None)


def test_a_target_of_quality_0_is_kept_only_on_request():
    assert select(right(0), DEFAULT, 0).target is None
    assert select(right(0), SelectionSettings(keep_zero_quality=True), 0).target


def test_a_certificate_is_never_preferred_to_itself():
    assert select([Candidate("same", True, 1), Candidate("same", True, 0)], DEFAULT, 0).pair is None


def test_the_choice_among_unaudited_judgments_follows_the_seed():
    pool = right(None, None, None)
    assert {select(pool, DEFAULT, seed).target for seed in range(40)} == set(pool)
