"""Find the best way to show advice to a frozen behaviour model, and say how much of the gain to believe."""

import numpy as np

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import DESIGNS, load
from analysis.behaviour.fitting.replay import BETTER, COLUMN, MEASURES, Simulator
from analysis.behaviour.fitting.threads import one_thread
from analysis.behaviour.models.observations import Observations
from analysis.behaviour.optimising.crossfit import CrossFit, Replay
from analysis.behaviour.optimising.search import choose
from analysis.behaviour.optimising.surface import Surface
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, Identity, Policy
from analysis.records.fitted import AccuracyShift, Band, Gains, Optimisation, Outcomes, PowerPoint, Prediction, TradeOff
from analysis.settings import Progress, Settings, part_of
from analysis.stats import measures, power

CAPS = (0.1, 0.2, 0.4, None)
ODDS_OF_RIGHT_ADVICE = (0.4, 0.65, 1, 1.5, 2.5)
BAND_ADVICE = np.arange(101) / 100
BAND_FIRST_ANSWERS = (-0.6, 0.0, 0.6)


def optimise(trials: Trials, weights: bytes, settings: Settings, progress: Progress) -> Optimisation:
    """`weights` come from training on the same trials, with settings that train alike."""
    with one_thread():
        return _optimise(trials, weights, settings, progress)


def _optimise(trials: Trials, weights: bytes, settings: Settings, progress: Progress) -> Optimisation:
    progress(0, "Optimising the policy")
    ensembles, seen = load(DESIGNS[settings.model], weights), Observations.of(trials, settings.activation_threshold)
    everyone = Simulator(ensembles[splits.EVERYONE], trials, seen, np.ones(len(trials), dtype=bool))
    surface = Surface.of(everyone.corrected(settings.seed), settings.objective)
    policy = choose(surface, settings)

    progress(0.2, "Checking the gain on other people")
    cross = CrossFit(trials, seen, ensembles, settings)
    replay = cross.fitted(settings)
    gain = cross.gain(replay)
    worthwhile = gain.low > settings.min_gain

    progress(0.4, "Comparing policies")
    honest = settings.model_copy(update={"policy": "aligned"})
    compared: dict[str, tuple[Policy, Replay]] = {
        "identity": (Identity(), cross.identity),
        "fitted": (policy, replay),
        "aligned": (choose(surface, honest), cross.fitted(honest)),
    } | {name: (preset, cross.fixed(preset)) for name, preset in PRESETS.items() if name != "identity"}
    trade_offs = _trade_offs(cross, settings, part_of(progress, 0.5, 0.8))
    bands = _bands(policy, surface, trials, settings, part_of(progress, 0.8, 0.9))

    progress(0.9, "Planning the validation study")
    shifted = [surface.with_odds(factor) for factor in ODDS_OF_RIGHT_ADVICE]
    optimisation = Optimisation(
        objective=settings.objective,
        fitted_policy=policy,
        recommended_policy=policy if worthwhile else Identity(),
        gain=gain,
        min_gain=settings.min_gain,
        verdict="gain" if worthwhile else "no_evidence",
        share_outside_data=_share_outside(policy, trials),
        bands=bands,
        compared=[_prediction(name, shipped, scored, cross) for name, (shipped, scored) in compared.items()],
        trade_offs=trade_offs,
        accuracy_shifts=[
            AccuracyShift(advice_accuracy=each.advice_accuracy, policy=choose(each, settings)) for each in shifted
        ],
        power_curve=_power_curve(cross, replay, gain.estimate, settings),
        trials_per_person=round(len(trials) / trials.participants),
    )
    progress(1, "Planning the validation study")
    return optimisation


def _prediction(name: str, policy: Policy, replay: Replay, cross: CrossFit) -> Prediction:
    totals, counts = replay.totals.mean(axis=0).sum(axis=0), cross.counts.sum(axis=0)
    wrong, _, right = (_outcomes(total / count) if count else None for total, count in zip(totals, counts, strict=True))
    gains = dict(zip(MEASURES, cross.gains(replay), strict=True))
    return Prediction(
        name=name,
        policy=policy,
        outcomes=_outcomes(totals.sum(axis=0) / counts.sum()),
        when_advice_right=right,
        when_advice_wrong=wrong,
        gains=Gains.model_validate(gains),
        distortion=_distortion(replay, cross.trials),
        share_outside_data=_share_outside(policy, cross.trials),
    )


def _outcomes(means: Floats) -> Outcomes:
    # The correction can carry the mean of a handful of trials just past what is possible.
    possible = np.clip(means, [0, 0, -1, 0, 0], [1, np.inf, 1, 1, 1])
    return Outcomes.model_validate(dict(zip(MEASURES, possible, strict=True)))


def _distortion(replay: Replay, trials: Trials) -> float:
    return float(abs(replay.shown - trials["advice"]).mean())


def _share_outside(policy: Policy, trials: Trials) -> float:
    confidence, known = abs(policy.show(trials["advice"], trials["response_1"])), abs(trials["advice_shown"])
    return float(((confidence < known.min()) | (confidence > known.max())).mean())


def _trade_offs(cross: CrossFit, settings: Settings, progress: Progress) -> list[TradeOff]:
    choices = [(kind, cap) for kind in ("sigmoid", "responsive", "aligned") for cap in CAPS]
    points = []
    for done, (kind, cap) in enumerate(choices):
        progress(done / len(choices), "Weighing gain against distortion")
        replay = cross.fitted(settings.model_copy(update={"policy": kind, "max_distortion": cap}))
        distortion = _distortion(replay, cross.trials)
        points.append(TradeOff(kind=kind, max_distortion=cap, distortion=distortion, gain=cross.gain(replay)))
    return points


def _bands(policy: Policy, surface: Surface, trials: Trials, settings: Settings, progress: Progress) -> list[Band]:
    rng, members, refitted = np.random.default_rng(settings.seed), len(surface.merit), [policy]
    for member in range(members):
        progress(member / members, "Measuring the policy's uncertainty")
        weights = rng.exponential(size=trials.participants)  # the Bayesian bootstrap, which empties no cell
        refitted.append(choose(surface.resampled(member, weights[trials.person]), settings))
    bands = []
    for first in BAND_FIRST_ANSWERS if policy.needs_first_answer else (None,):
        curves = np.array([each.show(BAND_ADVICE, first) for each in refitted])
        shown, low, high = curves[0].tolist(), curves.min(axis=0).tolist(), curves.max(axis=0).tolist()
        bands.append(Band(response_1=first, advice=BAND_ADVICE.tolist(), shown=shown, low=low, high=high))
    return bands


def _power_curve(cross: CrossFit, replay: Replay, effect: float, settings: Settings) -> list[PowerPoint]:
    """A person's outcome in an arm is the one observed, plus the difference that the model expects of that arm."""
    trials, column = cross.trials, COLUMN[settings.objective]
    measure = measures.accuracy if settings.objective == "accuracy" else measures.log_loss
    before, after = (np.bincount(trials.person, measure(trials[f"response_{n}"], trials["label"])) for n in (1, 2))
    as_shown = cross.replay(trials["advice_shown"])
    baseline, treated = (
        after + (each.by_person - as_shown.by_person).mean(axis=0)[:, column] for each in (cross.identity, replay)
    )
    per_trial = BETTER[column] / cross.counts.sum(axis=1)
    return power.simulate_power(before * per_trial, baseline * per_trial, treated * per_trial, effect, settings.seed)
