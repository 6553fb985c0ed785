import numpy as np
import polars as pl
import pytest
import torch

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import ARCHITECTURES, fit_ensembles
from analysis.behaviour.models import history, mixture
from analysis.behaviour.models.observations import Observations, Situation
from analysis.data.trials import Trials
from analysis.settings import quietly
from analysis.simulation import Population, simulate_trials
from tests.fitting import altered

TRIALS = simulate_trials(Population(), 24, 16)


@pytest.fixture(scope="module", params=ARCHITECTURES)
def ensemble(request):
    everyone = {"all": splits.Part(np.ones(24, dtype=bool), 2, (0,))}
    return fit_ensembles(ARCHITECTURES[request.param], Observations.of(TRIALS, 0.07), everyone, quietly).ensembles[
        "all"
    ]


def forecast(ensemble, trials):
    """Everything that the model says of each trial, shape (members, numbers, trials)."""
    seen = Observations.of(trials, 0.07)
    said = ensemble.forecast(seen.situation, ensemble.context(seen))
    return torch.cat([said.activation[:, None], said.change[:, None], said.answers, said.chances], 1)


def test_the_twelve_features_are_those_of_table_5():
    table = pl.DataFrame(
        {
            "participant": ["a", "b", "c", "d"],
            "position": 1,
            "response_1": [-0.4, 0.2, 0, 0],
            "advice_shown": [0.6, 0.9, -0.3, 0],
            "response_2": [0.1, 0.5, -0.2, -0.1],
            "ai_belief": 0.5,
            "age": [20, 40, None, 90],
            "sex": "female",
            "programming": "no",
            "education": 6,
        }
    )
    seen, paper = Observations.of(Trials.of(table), 0.07), ARCHITECTURES["paper"]
    norms = paper.norms(seen, torch.tensor([True, True, True, False]))
    expected = [
        [0.4, 0.6, -1, -0.4, -0.6, 0.5, 20, 1, 0, 0, 0, 6],
        [0.2, 0.9, 1, 0.2, 0.9, 0.5, 40, 1, 0, 0, 0, 6],
        [0.0, 0.3, 1, 0.0, 0.3, 0.5, 30, 1, 0, 0, 0, 6],
        [0.0, 0.0, 1, 0.0, 0.0, 0.5, 90, 1, 0, 0, 0, 6],
    ]
    torch.testing.assert_close(paper.features(seen.situation, paper.context(seen, norms)), torch.tensor(expected))
    assert seen.change.tolist() == pytest.approx([-0.5, 0.3, 0.2, -0.1])


@pytest.mark.parametrize(
    ("tasks", "positions", "previous"),
    [
        ("aaaa", [7, 2, 9, 1], [1, 3, 0, -1]),
        ("bbaa", [1, 2, 1, 2], [-1, 0, 1, 2]),
        ("abab", [1, 1, 2, 2], [-1, 0, 1, 2]),
        ("aabb", [1, 3, 2, 4], [-1, 2, 0, 1]),
    ],
)
def test_a_persons_trials_are_put_in_the_order_they_happened(tasks, positions, previous):
    trials = altered(Trials(TRIALS.table.head(4)), task=pl.Series(list(tasks)), position=pl.Series(positions))
    assert Observations.of(trials, 0.07).previous.tolist() == previous


def test_a_prediction_ignores_labels_its_own_second_answer_and_later_trials(ensemble):
    def flipped(column, since):
        return pl.when(pl.col("position") >= since).then(-pl.col(column)).otherwise(column)

    changed = altered(
        TRIALS,
        label=1 - pl.col("label"),
        response_2=flipped("response_2", 9),
        response_1=flipped("response_1", 10),
        advice_shown=flipped("advice_shown", 10) / pl.when(pl.col("position") >= 10).then(2).otherwise(1),
    )
    so_far = torch.from_numpy(TRIALS["position"] <= 9)
    before, after = forecast(ensemble, TRIALS), forecast(ensemble, changed)
    assert torch.equal(before[..., so_far], after[..., so_far])
    assert not torch.equal(before, after)


def test_swapping_the_options_changes_no_prediction(ensemble):
    swapped = altered(TRIALS, **{name: -pl.col(name) for name in ("response_1", "advice_shown", "response_2")})
    assert torch.equal(forecast(ensemble, TRIALS), forecast(ensemble, swapped))


def test_a_forecast_is_a_distribution_and_follows_the_advice(ensemble):
    seen = Observations.of(TRIALS, 0.07)
    means = []
    for shown in (-0.8, 0.8):
        situation = Situation.of(seen.response_1, torch.full_like(seen.shown, shown))
        said = ensemble.forecast(situation, ensemble.context(seen))
        assert said.answers.abs().max() <= 1 + 1e-6
        assert (said.chances.sum(1) - 1).abs().max() < 1e-5
        means.append((situation.direction * (said.answers * said.chances).sum(1)).mean())
    assert means[0] < 0 < means[1]


def test_a_persons_running_regression_is_the_ridge_regression_of_their_earlier_trials():
    trials = TRIALS.where(TRIALS["position"] <= 5 + TRIALS.person % 12)
    seen = Observations.of(trials, 0.07)
    summary = history.summarise(seen, {"responses": torch.zeros(4, 6), "habits": torch.zeros(9)})
    *earlier, last = np.flatnonzero(trials.person == 11)
    terms, moved = history._terms(seen.situation)[earlier], seen.activated[earlier]
    for column, rows in ((2, torch.ones_like(moved)), (3, moved)):
        ridge = torch.linalg.solve(terms[rows].T @ terms[rows] + torch.eye(6), seen.change[earlier][rows] @ terms[rows])
        torch.testing.assert_close(summary[last, 6 * column : 6 * column + 6], ridge, atol=1e-5, rtol=0)


@pytest.mark.parametrize("step", [0.01, 0.2])
def test_the_mixture_sums_to_one_over_the_slider_and_its_points_have_its_mean(step):
    notches = torch.arange(-1, 1.001, step)
    outputs = torch.randn(3, mixture.OUTPUTS, 1, generator=torch.Generator().manual_seed(0)).expand(
        -1, -1, len(notches)
    )
    first, advice = torch.full_like(notches, 0.4), torch.full_like(notches, -0.63)
    predicted = mixture.Mixture.of(outputs, first, advice, torch.tensor(-2.0))
    chance, (answers, chances) = predicted.likelihood(notches, torch.tensor(step)), predicted.points()
    assert chance.sum(1).tolist() == pytest.approx([1] * 3, abs=1e-4)
    torch.testing.assert_close((answers * chances).sum(1)[:, 0], chance @ notches, atol=0.02, rtol=0)


def test_halves_share_nobody_and_folds_hold_everyone_out_once():
    first, second = (splits.half_parts(31, 4)[name].people for name in splits.HALVES)
    assert (first != second).all()
    folds = splits.fold_parts(splits.groups(31, splits.FOLDS, 4), np.ones(31, dtype=bool), 4, resampled=False)
    assert (sum(~part.people for part in folds.values()) == 1).all()
