import numpy as np
import polars as pl
import pytest

from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD, explore, explore_rows

ADVICE = np.arange(-100, 101) / 100


@pytest.mark.parametrize("draw", [-1.4, -0.3, 0.3, 1.4])
def test_exploring_keeps_the_side_and_the_order_and_adds_no_certainty(draw):
    shown = explore(ADVICE, draw)
    assert (np.sign(shown) == np.sign(ADVICE)).all()
    assert (np.diff(shown) >= 0).all()
    assert (abs(shown) <= np.maximum(abs(ADVICE), 0.98)).all()
    assert (explore(0.5, draw) > 0.5) == (draw > 0)


def test_a_person_keeps_their_draw_from_call_to_call():
    people = pl.Series(["ann", "bo", "ann", "ann"])
    batch = explore_rows(np.full(4, 0.4), people, None, seed=7)
    alone = explore_rows(np.array([0.4]), pl.Series(["ann"]), pl.Series([3]), seed=7)
    assert alone.row(0) == batch.row(3)
    assert batch["person_draw"].n_unique() == 2
    assert batch["trial_draw"].n_unique() == 4
    assert explore_rows(np.full(4, 0.4), people, None, seed=8)["person_draw"][0] != batch["person_draw"][0]


def test_draws_are_even_and_independent_for_ids_that_count_up():
    rows = explore_rows(np.full(5000, 0.4), pl.Series(range(5000)), None, seed=0)
    for name, spread in (("person_draw", PERSON_SPREAD), ("trial_draw", TRIAL_SPREAD)):
        assert np.quantile(rows[name], [0, 0.25, 0.5, 1]) / spread == pytest.approx([-1, -0.5, 0, 1], abs=0.05)
    assert abs(rows.select(pl.corr("person_draw", "trial_draw")).item()) < 0.05
