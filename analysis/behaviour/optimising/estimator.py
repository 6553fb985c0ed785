"""The one estimator of a policy's gain for new people on new items, by cross-fitting over both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import Ensemble
from analysis.behaviour.fitting.policy_data import PolicyData
from analysis.behaviour.fitting.replay import BETTER, COLUMN, MEASURES, Replay
from analysis.behaviour.fitting.threads import each_side_by_side
from analysis.behaviour.optimising.half import Half
from analysis.behaviour.optimising.search import Sample
from analysis.behaviour.optimising.surface import Surface
from analysis.data.scale import Floats
from analysis.policies.kinds import Identity, Policy
from analysis.records.fitted import Gain, Gains
from analysis.settings import Settings
from analysis.stats.intervals import Clusters, Error
from analysis.stats.randomisation import Explored, Regression, departures

ITEM_FOLDS = 5
# A fitted policy is at its boldest exactly when the sample is lucky, so it takes more of these than a fixed arm does.
UNLUCKY_ITEMS = 2
DISTRUST_LEVEL = 0.01
# Where noise outweighs any gain, each half's luck both chooses one policy and scores the other. The two scores then
# move together, which doubles the variance of their mean. With a few people, noise is that large.
FEW_PEOPLE_FACTOR = 2
# No gain in each of MEASURES can be larger. With one item, the interval is this wide.
WIDEST = (1, 4.6, 2, 1, 1)

Chooser = Callable[[Sample], Policy]
# Policies, each with the mask of the trials that it is shown on.
Blocks = Sequence[tuple[Policy, np.ndarray]]


@dataclass(frozen=True)
class Scored:
    """Every trial with other advice shown. Gains are per trial, positive is better, and the last axis is MEASURES."""

    shown: Floats  # (trials,)
    by_trial: Floats  # (trials, measures): the model's predicted gain, moved so that its mean is the estimate
    influence: Floats  # (trials, measures)
    if_labels_flipped: Floats  # (measures,)
    between_members: list[Error]
    # Each of these is added to both margins of an interval.
    backtest_allowance: Floats  # (measures,)
    distrust_allowance: Floats


class Estimator:
    def __init__(self, data: PolicyData, ensembles: Mapping[str, Ensemble], settings: Settings) -> None:
        self.trials, self.randomised, self.settings = data.trials, data.randomised, settings
        self.data, self.clusters = data, Clusters.of(data.trials)
        self.explored = Explored.of(data.trials, data.randomised)

        def half(name: str) -> Half:
            keep = data.halves[name].people[data.trials.person]
            return Half(Replay(ensembles[name], data.trials, data.seen, keep, data.randomised), self.explored, settings)

        self._halves = each_side_by_side(half, list(data.halves))
        self.identity = self._gathered([half.identity for half in self._halves])
        self.misses = self._gathered([half.misses for half in self._halves])

    def sample(self, weights: Floats | None = None) -> Sample:
        """What a policy is chosen from, with each trial counted this many times."""
        weights = np.ones(len(self.trials)) if weights is None else weights
        surfaces = each_side_by_side(lambda half: half.surface(weights[half.keep]), self._halves)
        return Sample(Surface.joined(surfaces), self.trials, weights)

    def cross_fitted(self, choose: Chooser, *, new_items: bool = True) -> Blocks:
        """Give each trial a policy chosen from the other half's people, and from the labels of other items."""
        samples = self._for_new_items if new_items else self._samples(1)
        return [(choose(sample), rows) for sample, rows in samples]

    def fixed(self, policy: Policy) -> Blocks:
        return [(policy, np.ones(len(self.trials), dtype=bool))]

    def shown(self, blocks: Blocks) -> Floats:
        shown = np.zeros(len(self.trials))
        for policy, rows in blocks:
            shown[rows] = policy.show(self.trials["advice"][rows], self.trials["response_1"][rows])
        return shown

    def score(self, blocks: Blocks) -> Scored:
        shown, count = self.shown(blocks), len(self.trials)
        effects = each_side_by_side(lambda half: half.effect(shown[half.keep]), self._halves)
        predicted = self._gathered([effect.by_trial for effect in effects])
        predicted -= predicted.mean(axis=0)
        past = self._past(shown)
        indirect, its_influence = self._through_first_answers(past)
        change = sum(effect.totals.mean(axis=0) for effect in effects) / count + indirect
        influence = (predicted + self._gathered([effect.noise for effect in effects])) / count + its_influence
        # Each member learnt from resampled people, so their spread is a bootstrap of the model.
        variances = np.sum([effect.totals.var(axis=0, ddof=1) for effect in effects], axis=0) / count**2
        return Scored(
            shown=shown,
            by_trial=BETTER * (predicted + change),
            influence=BETTER * influence,
            if_labels_flipped=BETTER * sum(effect.if_labels_flipped for effect in effects) / count,
            between_members=[Error(variance, 2 * (splits.HALF_MEMBERS - 1)) for variance in variances],
            backtest_allowance=self._clear_misses * self._share_changed(shown),
            distrust_allowance=self._clear_distrust * abs(past).mean(),
        )

    def gain(self, scored: Scored, measure: str | None = None, *, new_items: bool = True) -> Gain:
        """In one of MEASURES, by default the objective."""
        column = MEASURES.index(measure) if measure else COLUMN[self.settings.objective]
        estimate, influence = float(scored.by_trial[:, column].mean()), scored.influence[:, column]
        if not estimate and not influence.any():
            return Gain(estimate=0, low=0, high=0)
        sampling = self.clusters.over_both(influence) if new_items else self.clusters.over_people(influence)
        error = sampling + scored.between_members[column]
        if self.data.source.these_people_only:
            error = Error(FEW_PEOPLE_FACTOR * error.variance, error.freedom)
        readings = [(estimate, error)]
        if new_items:
            flipped = scored.if_labels_flipped[column]
            readings.append(self.clusters.with_unlucky_items(UNLUCKY_ITEMS, estimate, flipped, readings[0][1]))
        allowance = scored.backtest_allowance[column] + scored.distrust_allowance[column]
        return Gain(
            estimate=estimate,
            low=max(min(centre - error.margin for centre, error in readings) - allowance, -WIDEST[column]),
            high=min(max(centre + error.margin for centre, error in readings) + allowance, WIDEST[column]),
        )

    def gains(self, scored: Scored) -> Gains:
        return Gains(**{measure: self.gain(scored, measure) for measure in Gains.model_fields})

    def _past(self, shown: Floats) -> Floats:
        """The mean departure on each person's earlier trials. It is 0 unless that was randomised."""
        if self.randomised != "between_people":
            return np.zeros(len(shown))
        return self.trials.earlier_mean(departures(self.trials, shown))

    def _share_changed(self, shown: Floats) -> float:
        advice = Identity().show(self.trials["advice"])
        return min(float(abs(shown - advice).sum() / max(abs(advice).sum(), 1e-9)), 1)

    def _through_first_answers(self, past: Floats) -> tuple[Floats, Floats]:
        """What people were shown earlier can change how well they answer alone. Gives that change and its influence."""
        regression, past = self._on_first_answers, past.mean(keepdims=True)
        return past @ regression.coefficients, regression.leverage(past)[:, None] * regression.residuals

    @cached_property
    def _on_first_answers(self) -> Regression:
        past = self._past(self.trials["advice_shown"])
        return Regression.of(past[:, None], self.identity, self.trials, first_answers=False)

    @cached_property
    def _clear_distrust(self) -> Floats:
        """The most that each measure may move with the size of past departures, if people clearly respond to that.

        People may trust an AI less once its confidence has been off at all. The model rounds off such a peak at the
        identity, and a few hundred people cannot show its shape, so the interval allows for the sharpest one.
        """
        if self.randomised != "between_people":
            return np.zeros(len(MEASURES))
        past = self._past(self.trials["advice_shown"])
        outcomes = self._gathered([half.due_to_departures() for half in self._halves])
        regression = Regression.of(np.column_stack([abs(past), past]), outcomes, self.trials)
        influence = regression.leverage(np.array([1.0, 0.0]))[:, None] * regression.residuals
        errors, slopes = [self.clusters.over_both(each) for each in influence.T], abs(regression.coefficients[0])
        # Distrust shows far more plainly in whether people move than in their scores, so any measure may reveal it.
        is_clear = any(slopes > [error.margin_at(DISTRUST_LEVEL) for error in errors])
        return slopes + [error.margin for error in errors] if is_clear else np.zeros(len(MEASURES))

    @cached_property
    def _clear_misses(self) -> Floats:
        """Where the model clearly misses the observed scores, people do something that it does not capture.

        A policy that changes a tenth of the advice is then allowed to move a tenth of that miss, either way.
        """
        means = self.misses.mean(axis=0)
        margins = [self.clusters.over_both(each).margin for each in ((self.misses - means) / len(self.trials)).T]
        return np.where(abs(means) > margins, abs(means), 0)

    @cached_property
    def _for_new_items(self) -> list[tuple[Sample, np.ndarray]]:
        return self._samples(min(ITEM_FOLDS, self.trials.items))

    def _samples(self, folds: int) -> list[tuple[Sample, np.ndarray]]:
        """With one fold, no item is held out."""
        fold, samples = splits.groups(self.trials.items, folds, self.settings.seed)[self.trials.item], []
        for scoring, choosing in zip(self._halves, reversed(self._halves), strict=True):
            for number in range(folds):
                weights = (choosing.keep & ((fold != number) | (folds == 1))).astype(float)
                sample = Sample(choosing.surface(weights[choosing.keep]), self.trials, weights)
                samples.append((sample, scoring.keep & (fold == number)))
        return samples

    def _gathered(self, parts: Sequence[Floats]) -> Floats:
        whole = np.zeros((len(self.trials), len(MEASURES)))
        for half, part in zip(self._halves, parts, strict=True):
            whole[half.keep] = part
        return whole
