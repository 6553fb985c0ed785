"""The predicted gain of a policy that was made elsewhere, or on other tasks."""

from contextlib import suppress

import numpy as np
import polars as pl

from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.fitting.training import PolicyData
from analysis.behaviour.optimising.estimator import Estimator
from analysis.behaviour.optimising.search import Sample, choose
from analysis.behaviour.optimising.surface import Surface
from analysis.behaviour.optimising.verdict import assess_fixed
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.policies.kinds import Policy
from analysis.records.fitted import Evaluation, Transfer
from analysis.settings import Progress, Settings, part_of
from analysis.stats.arms import groups

MOST_TASKS = 6


def evaluate(policy: Policy, trials: Trials, settings: Settings, progress: Progress) -> Evaluation:
    """Raises TooLittleData where there is not enough to learn from."""
    with one_thread():
        return _evaluate(policy, _trained(trials, settings, progress))


def transfers(trials: Trials, settings: Settings, progress: Progress) -> list[Transfer]:
    """For each of the largest tasks, how the policy fitted on the others does on it. Each task has its own model."""
    tasks = groups(trials, "task")
    if len(tasks) < 2:
        return []
    largest, estimators = sorted(sorted(tasks, key=lambda name: -len(tasks[name]))[:MOST_TASKS]), {}
    for done, name in enumerate(largest):
        with suppress(TooLittleData):
            its_share = part_of(progress, done / len(largest), (done + 1) / len(largest))
            estimators[name] = _trained(tasks[name], settings, its_share)
    samples, found = {name: estimator.sample() for name, estimator in estimators.items()}, []
    for name in estimators if len(estimators) > 1 else []:
        others = [sample for other, sample in samples.items() if other != name]
        joined = Trials(pl.concat(sample.trials.table for sample in others))
        policy = choose(
            Sample(Surface.joined([each.surface for each in others]), joined, np.ones(len(joined))), settings
        )
        evaluation = _evaluate(policy, estimators[name])
        found.append(Transfer(task=name, policy=policy, gain=evaluation.gain, verdict=evaluation.verdict))
    return found


def _trained(trials: Trials, settings: Settings, progress: Progress) -> Estimator:
    data = PolicyData.of(trials, settings)
    return Estimator(data, data.fit(settings, progress), settings)


def _evaluate(policy: Policy, estimator: Estimator) -> Evaluation:
    scored = estimator.score(estimator.fixed(policy))
    return Evaluation(**dict(assess_fixed(estimator, scored)), policy=policy, gains=estimator.gains(scored))
