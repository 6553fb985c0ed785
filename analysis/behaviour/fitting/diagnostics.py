"""How well out-of-fold predictions match what people did."""

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score, root_mean_squared_error
from sklearn.preprocessing import StandardScaler

from analysis.behaviour.models.observations import Observations
from analysis.behaviour.models.paper import Paper
from analysis.data.scale import Floats
from analysis.records.fitted import ActivationBin, IntegrationMap, Scores

BINS = 10  # for each side of the scale
FEWEST_TRIALS = 5  # a smaller bin is mostly noise, and would describe single trials


def score(name: str, seen: Observations, activation: Floats, change: Floats) -> Scores:
    activated = seen.activated.numpy()
    wanted, predicted = seen.change.double().numpy()[activated], change[activated]
    return Scores(
        name=name,
        activation_auc=None if activated.all() else roc_auc_score(activated, activation),
        integration_rmse=root_mean_squared_error(wanted, predicted),
        integration_r2=r2_score(wanted, predicted) if np.ptp(wanted) > 1e-4 else None,
    )


def baselines(seen: Observations, fold: NDArray[np.int64]) -> list[Scores]:
    """Logistic and linear regression on the paper's features, and the training mean, in the model's own folds."""
    design, activated, change = Paper(), seen.activated.numpy(), seen.change.numpy()
    activation, linear, constant = np.ones((3, len(fold)))
    for index in np.unique(fold):
        training, test = fold != index, fold == index
        context = design.context(seen, design.norms(seen, torch.from_numpy(training)))
        features = design.features(seen.situation, context).double().numpy()
        features = StandardScaler().fit(features[training]).transform(features)
        if not activated[training].all():
            classifier = LogisticRegression(solver="newton-cholesky").fit(features[training], activated[training])
            activation[test] = classifier.predict_proba(features[test])[:, 1]
        for predicted, regressor in ((linear, Ridge()), (constant, DummyRegressor())):
            regressor.fit(features[training & activated], change[training & activated])
            predicted[test] = regressor.predict(features[test])
    return [score("linear", seen, activation, linear), score("constant", seen, np.zeros(len(fold)), constant)]


def activation_curve(seen: Observations, activation: Floats) -> list[ActivationBin]:
    advice, activated = seen.situation.advice.double().numpy(), seen.activated.numpy()
    bins = _bin(advice)
    return [
        ActivationBin(
            advice=advice[rows].mean(),
            trials=rows.sum(),
            observed=activated[rows].mean(),
            predicted=activation[rows].mean(),
        )
        for rows in (bins == index for index in np.unique(bins))
        if rows.sum() >= FEWEST_TRIALS
    ]


def integration_map(seen: Observations, change: Floats) -> IntegrationMap:
    row, column = (_bin(values.double().numpy()) for values in (seen.situation.first, seen.situation.advice))
    cell = (row - BINS) * 2 * BINS + column
    counts, totals = (np.bincount(cell, weights, minlength=2 * BINS**2) for weights in (None, change))
    means = [total / count if count >= FEWEST_TRIALS else None for total, count in zip(totals, counts, strict=True)]
    centres = [(index + 0.5) / BINS for index in range(-BINS, BINS)]
    return IntegrationMap(
        first_answers=centres[BINS:],
        advice=centres,
        change=[means[start : start + 2 * BINS] for start in range(0, len(means), 2 * BINS)],
    )


def _bin(values: Floats) -> NDArray[np.int64]:
    """Equal bins over the whole scale, counted from -1."""
    return np.minimum((np.rint(100 * values).astype(np.int64) + 100) * BINS // 100, 2 * BINS - 1)
