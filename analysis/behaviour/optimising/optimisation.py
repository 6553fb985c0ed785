"""Find the best way to show advice to a frozen behaviour model, and work out all that the report says of it."""

from dataclasses import replace

import numpy as np

from analysis.behaviour.fitting.replay import COLUMN, MEASURES
from analysis.behaviour.optimising.estimator import Blocks, Estimator, Scored
from analysis.behaviour.optimising.evaluation import predicted_effects
from analysis.behaviour.optimising.search import choose
from analysis.behaviour.optimising.variation import variation
from analysis.behaviour.optimising.verdict import FittedPolicy, assess_fitted
from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, Identity, Policy
from analysis.records.fitted import AccuracyShift, Band, Optimisation, Prediction, TradeOff
from analysis.settings import Progress, part_of
from analysis.stats.power import Forecast

KINDS = ("sigmoid", "responsive", "aligned")
CAPS = (0.1, 0.2, 0.4, None)
ODDS_OF_RIGHT_ADVICE = (0.4, 0.65, 1, 1.5, 2.5)
BAND_ADVICE = np.arange(101) / 100
BAND_FIRST_ANSWERS = (-0.6, 0.0, 0.6)
BAND_REFITS = 8


def optimise(estimator: Estimator, progress: Progress) -> Optimisation:
    """Everything but the transfers between tasks."""
    progress(0, "Optimising the policy")
    settings, fitted = estimator.settings, assess_fitted(estimator)
    policy, scored, assessment = fitted.policy, fitted.scored, fitted.assessment

    progress(0.3, "Comparing policies")
    sample = estimator.sample()
    uncapped = {kind: _uncapped(estimator, fitted, kind) for kind in KINDS}
    honest = choose(sample, settings.model_copy(update={"policy": "aligned"}))
    compared = {name: (preset, estimator.fixed(preset)) for name, preset in PRESETS.items()}
    compared = {
        "identity": compared.pop("identity"),
        "fitted": (policy, fitted.blocks),
        "aligned": (honest, _capped(uncapped["aligned"], settings.max_distortion)),
    } | compared
    predictions: list[Prediction] = []
    for name, (each, blocks) in compared.items():
        progress(0.35 + 0.2 * len(predictions) / len(compared), "Comparing policies")
        predictions.append(_prediction(name, each, _scored(estimator, blocks, scored), estimator))
    # The verdict's interval is wider at the top than the cross-fitted one.
    gains = predictions[1].gains.model_copy(update={MEASURES[COLUMN[settings.objective]]: assessment.gain})
    predictions[1] = predictions[1].model_copy(update={"gains": gains})
    trade_offs = _trade_offs(estimator, uncapped, scored, part_of(progress, 0.55, 0.9))

    progress(0.9, "Measuring the policy's uncertainty")
    bands = _bands(policy, estimator)
    shifted = [replace(sample, surface=sample.surface.with_odds(factor)) for factor in ODDS_OF_RIGHT_ADVICE]
    trials_per_person = round(len(estimator.trials) / estimator.trials.participants)
    forecast = Forecast(assessment.gain, variation(estimator, scored), trials_per_person)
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
        variation=forecast.variation,
        power_curve=forecast.curve(estimator.trials.items),
        trials_per_person=forecast.trials_per_person,
    )
    progress(1, "Planning the validation study")
    return optimisation


def _uncapped(estimator: Estimator, fitted: FittedPolicy, kind: str) -> Blocks:
    settings = estimator.settings.model_copy(update={"policy": kind, "max_distortion": None})
    if settings == estimator.settings:
        return fitted.blocks
    return estimator.cross_fitted(lambda sample: choose(sample, settings))


def _scored(estimator: Estimator, blocks: Blocks, *known: Scored) -> Scored:
    """Policies that show the same advice score the same, as where a cap does not bind."""
    shown = estimator.shown(blocks)
    return next((each for each in known if np.array_equal(each.shown, shown)), None) or estimator.score(blocks)


def _capped(blocks: Blocks, cap: float | None) -> Blocks:
    return [(policy.model_copy(update={"max_distortion": cap}), rows) for policy, rows in blocks]


def _prediction(name: str, policy: Policy, scored: Scored, estimator: Estimator) -> Prediction:
    trials = estimator.trials
    return Prediction(
        **dict(predicted_effects(scored, estimator)),
        name=name,
        policy=policy,
        distortion=_distortion(scored, trials),
        share_outside_data=estimator.explored.share_outside(policy.show(trials["advice"], trials["response_1"])),
    )


def _distortion(scored: Scored, trials: Trials) -> float:
    return float(abs(scored.shown - trials["advice"]).mean())


def _trade_offs(
    estimator: Estimator, uncapped: dict[str, Blocks], fitted: Scored, progress: Progress
) -> list[TradeOff]:
    points: list[TradeOff] = []
    scored = fitted
    for kind, blocks in uncapped.items():
        for cap in CAPS:
            progress(len(points) / (len(uncapped) * len(CAPS)), "Weighing gain against distortion")
            scored = _scored(estimator, _capped(blocks, cap), scored, fitted)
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
