import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.report.theory import GRID, best_advice, heat_map


def test_a_calibrated_fair_person_needs_no_change():
    assert (best_advice(0, 1) == GRID).all()


def test_a_stubborn_person_needs_only_bolder_advice_and_never_near_the_midpoint():
    best = best_advice(0.1, 1)
    change = (best - GRID) * np.sign(GRID - 0.5)
    assert change.min() == 0 < change.max()
    assert (best == GRID)[:, (GRID >= 0.45) & (GRID <= 0.55)].all()


@pytest.mark.parametrize(("margin", "exponent"), [(0, 2), (20, 2), (14, 0.5), (-10, 1)])
def test_the_grid_agrees_with_a_search_of_one_cell_at_a_time(margin, exponent):
    def entropy(p, q):
        return -p * math.log(q) - (1 - p) * math.log(1 - q)

    def cost(shown, advice, first):
        if max(first, 200 - first) + margin < max(shown, 200 - shown):
            return entropy(advice / 200, shown / 200)
        return entropy((first / 200) ** exponent, first / 200)

    best = best_advice(margin / 200, exponent)
    for first, advice in np.random.default_rng(0).integers(1, 200, (150, 2)).tolist():
        expected = min(range(1, 200), key=lambda shown: (round(cost(shown, advice, first), 11), abs(shown - advice)))
        assert best[first - 1, advice - 1] == expected / 200


@pytest.mark.parametrize("person", [(math.nan, 1), (0, 0), (0, -1), (0, math.inf)])
def test_an_impossible_person_is_refused(person):
    with pytest.raises(InputError):
        best_advice(*person)


def test_threads_draw_the_same_heat_map():
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(heat_map, [0.1, 0.1], [2, 2])
    assert first == second
    assert b"First answer (probability of label 1)" in first
