"""The whole analysis of a set of trials: train a behaviour model, then optimise a policy through it."""

import platform
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version

import polars as pl

from analysis.behaviour.fitting.selection import Selection
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.policies.kinds import Policy
from analysis.records.context import StudyContext
from analysis.records.fitted import Evaluation, Optimisation, Training
from analysis.settings import Progress, Settings
from analysis.stats.suited import for_model

LIBRARIES = ("hacal", "numpy", "polars", "scipy", "torch")
# The part of a progress bar that comes before the report.
ANALYSIS_SHARE = 0.9
# Raise this whenever the networks' inputs, shapes or training change, so that older weights are never reused.
WEIGHTS_FORMAT = 3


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
    trials: Trials,
    settings: Settings,
    progress: Progress,
    *,
    context: StudyContext | None = None,
    reuse: tuple[Training, bytes] | None = None,
    on_start: Callable[[], None] | None = None,
) -> Analysis:
    """`reuse` is the summary and weights of a model that was trained on the same trials, in the same way.

    `on_start` is called once the trials are known to allow a model, before the long work.
    """
    try:
        selection = Selection.of(for_model(trials, context).trials, settings)
        if on_start:
            on_start()
        progress(0, "Loading torch")
        from analysis.behaviour import runs  # noqa: PLC0415

        if reuse:
            training, weights = reuse
            optimisation = runs.optimise_again(selection, weights, settings, progress)
            return Analysis(trials, settings, training, weights, optimisation=optimisation)
        run = runs.train_and_optimise(selection, settings, progress)
    except TooLittleData as reason:
        return Analysis(trials, settings, not_trained=str(reason))
    return Analysis(trials, settings, run.training, run.weights, run.predictions, run.optimisation)


def evaluate(
    policy: Policy, trials: Trials, settings: Settings, progress: Progress, *, weights: bytes | None = None
) -> Evaluation:
    """The gain of a fixed policy. Raises TooLittleData where the trials allow no model."""
    selection = Selection.of(for_model(trials).trials, settings)
    progress(0, "Loading torch")
    from analysis.behaviour import runs  # noqa: PLC0415

    return runs.evaluate(policy, selection, weights, settings, progress)


def predict(trials: Trials, weights: bytes, settings: Settings) -> pl.DataFrame:
    """What a trained model expects of each trial that suits it."""
    suited = for_model(trials).trials
    from analysis.behaviour import runs  # noqa: PLC0415

    return runs.predict(suited, weights, settings)
