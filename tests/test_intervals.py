from random import Random

import pytest

from decert.evaluation.auditors.agreement import balanced_accuracy
from decert.evaluation.intervals import figure_of, gain_of, share

RATE = share("yes", "no")


def counted(outcomes):
    return [(str(index), {"yes": outcome, "no": 1 - outcome}) for index, outcome in enumerate(outcomes)]


@pytest.mark.parametrize("prompts", [4, 20])
def test_a_coin_seldom_passes_for_better_than_chance(prompts):
    random = Random(0)

    def tossed():
        true, false = random.randint(20, 40), random.randint(0, 3)
        kept, caught = (sum(random.random() < 0.5 for _ in range(size)) for size in (true, false))
        return {"true yes": kept, "false no": true - kept, "true no": caught, "false yes": false - caught}

    figures = [figure_of(balanced_accuracy, [(str(n), tossed()) for n in range(prompts)]) for _ in range(200)]
    assert sum(figure.exceeds(0.5) for figure in figures if figure) <= 6


def test_labels_of_one_prompt_count_as_one_draw():
    outcomes = [1, 0] * 5
    apart = figure_of(RATE, counted(outcomes * 40))
    together = figure_of(RATE, counted(outcomes) * 40)
    assert together.prompts == 10 and together.high - together.low > 4 * (apart.high - apart.low)


def test_a_few_labels_that_agree_are_no_certainty():
    assert figure_of(RATE, counted([1] * 6)).low == pytest.approx(0.67, abs=0.03)  # Jeffreys' interval
    assert figure_of(RATE, counted([1] * 3)).low is None
    assert figure_of(RATE, counted([1] * 5), paired=True).low is None
    assert figure_of(RATE, []) is None


def test_a_gain_is_paired():
    before = [0.1, 0.8] * 10
    steady, lucky = [each + 0.1 for each in before], [1, *before[1:]]
    gains = [
        gain_of(RATE, [(key, old, new) for (key, old), (_, new) in zip(counted(before), counted(after), strict=True)])
        for after in (steady, lucky)
    ]
    assert gains[0].low == pytest.approx(0.1) and gains[1].value > 0 and not gains[1].exceeds(0)
