"""The whole analysis of a set of trials: train a behaviour model, then optimise a policy through it."""

import platform
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

import polars as pl

from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.records.fitted import Optimisation, Training
from analysis.settings import Progress, Settings, part_of

LIBRARIES = ("hacal", "numpy", "polars", "scikit-learn", "torch")
# Parts of a progress bar: training within the analysis, and the analysis within a run that ends with its report.
TRAINING_SHARE, ANALYSIS_SHARE = 0.6, 0.9
# Raise this whenever the networks' inputs, shapes or training change, so that older weights are never reused.
WEIGHTS_FORMAT = 2


@cache
def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in LIBRARIES}
    return {"python": platform.python_version()} | libraries | {"weights": str(WEIGHTS_FORMAT)}


@dataclass(frozen=True)
class Analysis:
    """`not_trained` says why there is no model. `predictions` is also None where a stored model was reused."""

    trials: Trials
    settings: Settings
    training: Training | None = None
    weights: bytes | None = None
    predictions: pl.DataFrame | None = None
    optimisation: Optimisation | None = None
    not_trained: str | None = None
    versions: dict[str, str] = field(default_factory=library_versions)


def analyse(
    trials: Trials, settings: Settings, progress: Progress, *, reuse: tuple[Training, bytes] | None = None
) -> Analysis:
    """`reuse` is the summary and weights of a model that was trained on the same trials, in the same way."""
    progress(0, "Loading torch")
    from analysis.behaviour.fitting.training import train  # noqa: PLC0415
    from analysis.behaviour.optimising.optimisation import optimise  # noqa: PLC0415

    start = 0 if reuse else TRAINING_SHARE
    try:
        if reuse:
            (training, weights), predictions = reuse, None
        else:
            trained = train(trials, settings, part_of(progress, 0, start))
            training, weights, predictions = trained.summary, trained.weights, trained.predictions
        optimisation = optimise(trials, weights, settings, part_of(progress, start, 1))
    except TooLittleData as reason:
        return Analysis(trials, settings, not_trained=str(reason))
    return Analysis(trials, settings, training, weights, predictions, optimisation)
