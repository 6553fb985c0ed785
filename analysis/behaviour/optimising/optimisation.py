"""Find the best way to show advice to a frozen behaviour model, and work out all that the report says of it."""

from dataclasses import replace

import numpy as np

from analysis.behaviour.fitting.ensemble import ARCHITECTURES, load
from analysis.behaviour.fitting.replay import BETTER, COLUMN, MEASURES
from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.fitting.training import PolicyData
from analysis.behaviour.optimising.estimator import Blocks, Estimator, Scored
from analysis.behaviour.optimising.evaluation import transfers
from analysis.behaviour.optimising.search import choose
from analysis.behaviour.optimising.variation import variation
from analysis.behaviour.optimising.verdict import assess_fitted
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, Identity, Policy
from analysis.records.fitted import AccuracyShift, Band, Optimisation, Outcomes, Prediction, TradeOff
from analysis.settings import Progress, Settings, part_of
from analysis.stats import measures
from analysis.stats.power import Forecast

KINDS = ("sigmoid", "responsive", "aligned")
CAPS = (0.1, 0.2, 0.4, None)
ODDS_OF_RIGHT_ADVICE = (0.4, 0.65, 1, 1.5, 2.5)
BAND_ADVICE = np.arange(101) / 100
BAND_FIRST_ANSWERS = (-0.6, 0.0, 0.6)
BAND_REFITS = 8


def optimise(trials: Trials, weights: bytes, settings: Settings, progress: Progress) -> Optimisation:
    """`weights` come from training on the same trials, with settings that train alike."""
    with one_thread():
        return _optimise(trials, weights, settings, progress)


def _optimise(trials: Trials, weights: bytes, settings: Settings, progress: Progress) -> Optimisation:
    progress(0, "Optimising the policy")
    estimator = Estimator(PolicyData.of(trials, settings), load(ARCHITECTURES[settings.model], weights), settings)
    policy, scored, assessment = assess_fitted(estimator)

    progress(0.3, "Comparing policies")
    sample = estimator.sample()
    uncapped = {kind: _cross_fitted(estimator, policy=kind, max_distortion=None) for kind in KINDS}
    honest = choose(sample, settings.model_copy(update={"policy": "aligned"}))
    fixed = {name: (preset, estimator.score(estimator.fixed(preset))) for name, preset in PRESETS.items()}
    compared = {
        "identity": fixed.pop("identity"),
        "fitted": (policy, scored),
        "aligned": (honest, estimator.score(_capped(uncapped["aligned"], settings.max_distortion))),
    } | fixed
    predictions = [_prediction(name, each, its_scores, estimator) for name, (each, its_scores) in compared.items()]
    # The verdict's interval is wider at the top than the cross-fitted one.
    gains = predictions[1].gains.model_copy(update={MEASURES[COLUMN[settings.objective]]: assessment.gain})
    predictions[1] = predictions[1].model_copy(update={"gains": gains})
    trade_offs = _trade_offs(estimator, uncapped, part_of(progress, 0.5, 0.7))

    progress(0.7, "Measuring the policy's uncertainty")
    bands = _bands(policy, estimator)
    shifted = [replace(sample, surface=sample.surface.with_odds(factor)) for factor in ODDS_OF_RIGHT_ADVICE]
    across_tasks = transfers(trials, settings, part_of(progress, 0.8, 1))
    forecast = Forecast(
        assessment.gain, variation(estimator, scored), round(len(estimator.trials) / trials.participants)
    )
    optimisation = Optimisation(
        **dict(assessment),
        fitted_policy=policy,
        recommended_policy=policy if assessment.verdict == "gain" else Identity(),
        bands=bands,
        compared=predictions,
        trade_offs=trade_offs,
        accuracy_shifts=[
            AccuracyShift(advice_accuracy=each.surface.advice_accuracy, policy=choose(each, settings))
            for each in shifted
        ],
        transfers=across_tasks,
        variation=forecast.variation,
        power_curve=forecast.curve(estimator.trials.items),
        trials_per_person=forecast.trials_per_person,
    )
    progress(1, "Planning the validation study")
    return optimisation


def _cross_fitted(estimator: Estimator, **changes: object) -> Blocks:
    settings = estimator.settings.model_copy(update=changes)
    return estimator.cross_fitted(lambda sample: choose(sample, settings))


def _capped(blocks: Blocks, cap: float | None) -> Blocks:
    return [(policy.model_copy(update={"max_distortion": cap}), rows) for policy, rows in blocks]


def _prediction(name: str, policy: Policy, scored: Scored, estimator: Estimator) -> Prediction:
    trials, outcomes = estimator.trials, estimator.identity + BETTER * scored.by_trial
    correct = measures.correct_confidence(trials["advice"], trials["label"])
    right, wrong = (_outcomes(outcomes[rows]) if rows.any() else None for rows in (correct > 0, correct < 0))
    return Prediction(
        name=name,
        policy=policy,
        outcomes=_outcomes(outcomes),
        when_advice_right=right,
        when_advice_wrong=wrong,
        gains=estimator.gains(scored),
        distortion=_distortion(scored, trials),
        share_outside_data=estimator.explored.share_outside(policy.show(trials["advice"], trials["response_1"])),
    )


def _outcomes(by_trial: Floats) -> Outcomes:
    # The corrections can carry the mean of a handful of trials just past what is possible.
    possible = np.clip(by_trial.mean(axis=0), [0, 0, -1, 0, 0], [1, np.inf, 1, 1, 1])
    return Outcomes.model_validate(dict(zip(MEASURES, possible, strict=True)))


def _distortion(scored: Scored, trials: Trials) -> float:
    return float(abs(scored.shown - trials["advice"]).mean())


def _trade_offs(estimator: Estimator, uncapped: dict[str, Blocks], progress: Progress) -> list[TradeOff]:
    points: list[TradeOff] = []
    for kind, blocks in uncapped.items():
        for cap in CAPS:
            progress(len(points) / (len(uncapped) * len(CAPS)), "Weighing gain against distortion")
            scored = estimator.score(_capped(blocks, cap))
            point = {"distortion": _distortion(scored, estimator.trials), "gain": estimator.gain(scored)}
            points.append(TradeOff.model_validate({"kind": kind, "max_distortion": cap} | point))
    return points


def _bands(policy: Policy, estimator: Estimator) -> list[Band]:
    trials, rng, refitted = estimator.trials, np.random.default_rng(estimator.settings.seed), [policy]
    for _ in range(BAND_REFITS):
        # The Bayesian bootstrap, over people and items at once. Unlike the ordinary one it empties no cell.
        people, items = rng.exponential(size=trials.participants), rng.exponential(size=trials.items)
        refitted.append(choose(estimator.sample(people[trials.person] * items[trials.item]), estimator.settings))
    bands = []
    for first in BAND_FIRST_ANSWERS if policy.needs_first_answer else (None,):
        curves = np.array([each.show(BAND_ADVICE, first) for each in refitted])
        shown, low, high = curves[0].tolist(), curves.min(axis=0).tolist(), curves.max(axis=0).tolist()
        bands.append(Band(response_1=first, advice=BAND_ADVICE.tolist(), shown=shown, low=low, high=high))
    return bands
