"""The predicted gain of a policy that was made elsewhere, or on other tasks."""

from functools import partial

import numpy as np
import polars as pl

from analysis.behaviour.fitting.policy_data import PolicyData
from analysis.behaviour.fitting.replay import BETTER, MEASURES
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.threads import side_by_side
from analysis.behaviour.optimising.estimator import Estimator, Scored
from analysis.behaviour.optimising.search import Sample, choose
from analysis.behaviour.optimising.surface import Surface
from analysis.behaviour.optimising.verdict import assess_fixed
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.policies.kinds import Policy
from analysis.records.fitted import Evaluation, Outcomes, PredictedEffects, Transfer
from analysis.settings import Progress, Settings
from analysis.stats import measures
from analysis.stats.arms import groups

MOST_TASKS = 6


def evaluate(policy: Policy, estimator: Estimator) -> Evaluation:
    scored = estimator.score(estimator.fixed(policy))
    return Evaluation(
        **dict(assess_fixed(estimator, scored)), **dict(predicted_effects(scored, estimator)), policy=policy
    )


def predicted_effects(scored: Scored, estimator: Estimator) -> PredictedEffects:
    outcomes = estimator.identity + BETTER * scored.by_trial
    correct = measures.correct_confidence(estimator.trials["advice"], estimator.trials["label"])
    right, wrong = correct > 0, correct < 0
    return PredictedEffects(
        outcomes=_outcomes(outcomes),
        when_advice_right=_outcomes(outcomes[right]) if right.any() else None,
        when_advice_wrong=_outcomes(outcomes[wrong]) if wrong.any() else None,
        unchanged_when_advice_wrong=_outcomes(estimator.identity[wrong]) if wrong.any() else None,
        gains=estimator.gains(scored),
    )


def _outcomes(by_trial: Floats) -> Outcomes:
    # The corrections can carry the mean of a handful of trials just past what is possible.
    possible = np.clip(by_trial.mean(axis=0), [0, 0, -1, 0, 0], [1, np.inf, 1, 1, 1])
    return Outcomes.model_validate(dict(zip(MEASURES, possible, strict=True)))


def transfers(data: PolicyData, settings: Settings, progress: Progress) -> list[Transfer]:
    """For each of the largest tasks, how the policy fitted on the others does on it. Each task has its own model."""
    tasks = groups(data.source.trials, "task")
    largest = sorted(sorted(tasks, key=lambda name: -len(tasks[name]))[:MOST_TASKS])
    trained = side_by_side([partial(_trained, tasks[name], data.source, settings) for name in largest], progress)
    estimators = {name: estimator for name, estimator in zip(largest, trained, strict=True) if estimator}
    samples, found = {name: estimator.sample() for name, estimator in estimators.items()}, []
    for name in estimators if len(estimators) > 1 else []:
        progress(1, "Trying the policy across tasks")
        others = [sample for other, sample in samples.items() if other != name]
        joined = Trials(pl.concat(sample.trials.table for sample in others))
        policy = choose(
            Sample(Surface.joined([each.surface for each in others]), joined, np.ones(len(joined))), settings
        )
        assessment = assess_fixed(estimators[name], estimators[name].score(estimators[name].fixed(policy)))
        found.append(Transfer(task=name, policy=policy, gain=assessment.gain, verdict=assessment.verdict))
    return found


def _trained(task: Trials, whole: Selection, settings: Settings, progress: Progress) -> Estimator | None:
    """None for a task with too little data, or with too few people to speak for new ones as the whole study does."""
    try:
        data = PolicyData.of(Selection.of(task, settings), settings)
        if data.source.these_people_only and not whole.these_people_only:
            return None
        return Estimator(data, data.fit(settings, progress).ensembles, settings)
    except TooLittleData:
        return None
