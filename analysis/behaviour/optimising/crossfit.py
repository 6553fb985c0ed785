"""Honest gains: a policy chosen on one half of the people is scored with the other half's people and networks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from analysis.behaviour.fitting import splits
from analysis.behaviour.fitting.ensemble import Ensemble
from analysis.behaviour.fitting.replay import BETTER, COLUMN, Simulator
from analysis.behaviour.models.observations import Observations
from analysis.behaviour.optimising.search import choose
from analysis.behaviour.optimising.sensitivity import confidence_matters
from analysis.behaviour.optimising.surface import Surface
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import Identity, Policy
from analysis.records.fitted import Gain
from analysis.settings import Settings
from analysis.stats import measures


@dataclass(frozen=True)
class Replay:
    """Every trial with other advice shown, as the ensemble of its person's half predicts it."""

    shown: Floats  # (trials,)
    totals: Floats  # (members, people, advice wrong or at the midpoint or right, measures)

    @cached_property
    def by_person(self) -> Floats:
        return self.totals.sum(axis=2)


class CrossFit:
    def __init__(
        self, trials: Trials, seen: Observations, ensembles: Mapping[str, Ensemble], settings: Settings
    ) -> None:
        parts = splits.policy_parts(trials.participants, settings.seed)
        self.trials, self.objective = trials, settings.objective
        self._halves = [parts[name].people for name in splits.HALVES]
        self._simulators = [
            Simulator(ensembles[name], trials, seen, parts[name].people[seen.person]).corrected(settings.seed)
            for name in splits.HALVES
        ]
        self._surfaces = [Surface.of(simulator, settings.objective) for simulator in self._simulators]
        self._confidence_matters = confidence_matters(trials, seen)
        rightness = (2 * measures.accuracy(trials["advice"], trials["label"])).astype(np.int64)
        self._group = 3 * trials.person + rightness
        self.counts = np.bincount(self._group, minlength=3 * trials.participants).reshape(-1, 3)
        self.identity = self.fixed(Identity())

    def fitted(self, settings: Settings) -> Replay:
        """Show each half the policy that is best for the other."""
        shown = np.zeros(len(self.trials))
        for simulator, surface in zip(self._simulators, reversed(self._surfaces), strict=True):
            shown[simulator.keep] = _shown(choose(surface, settings), simulator.trials)
        return self.replay(shown)

    def fixed(self, policy: Policy) -> Replay:
        return self.replay(_shown(policy, self.trials))

    def replay(self, shown: Floats) -> Replay:
        totals = [each.totals(shown[each.keep], self._group[each.keep], self.counts.size) for each in self._simulators]
        return Replay(shown, np.sum(totals, axis=0).reshape(len(totals[0]), *self.counts.shape, -1))

    def gain(self, replay: Replay) -> Gain:
        """The gain in the objective."""
        return self.gains(replay)[COLUMN[self.objective]]

    def gains(self, replay: Replay) -> Sequence[Gain]:
        """The gain over the identity in each measure."""
        estimate, margin = self._interval(replay)
        low, high = estimate - margin, estimate + margin
        if not self._confidence_matters:
            # People who ignore confidence respond only where the policy changes sides.
            same_side = np.sign(replay.shown) == np.sign(self.identity.shown)
            sides_only = np.where(same_side, self.identity.shown, np.sign(replay.shown) * abs(self.identity.shown))
            blind, margin = self._interval(self.identity if same_side.all() else self.replay(sides_only))
            low, high = np.minimum(low, blind - margin), np.maximum(high, blind + margin)
        return [
            Gain(estimate=e, low=lo, high=hi) for e, lo, hi in zip(estimate + 0.0, low + 0.0, high + 0.0, strict=True)
        ]

    def _interval(self, replay: Replay) -> tuple[Floats, Floats]:
        """The mean gain per trial and its 95% margin, from the sample of people and from the model's uncertainty."""
        gained, trials = (
            BETTER * (replay.by_person - self.identity.by_person) / len(self.trials),
            self.counts.sum(axis=1),
        )
        by_person = gained.mean(axis=0)
        estimate = by_person.sum(axis=0)
        from_people = len(trials) * (by_person - np.outer(trials / trials.sum(), estimate)).var(axis=0, ddof=1)
        # Each member learnt from resampled people, so their spread is a bootstrap of the model.
        from_model = sum(gained[:, half].sum(axis=1).var(axis=0, ddof=1) for half in self._halves)
        freedom = min(len(self._halves) * (len(gained) - 1), len(trials) - 1)
        return estimate, stdtrit(freedom, 0.975) * np.sqrt(from_people + from_model)


def _shown(policy: Policy, trials: Trials) -> Floats:
    return policy.show(trials["advice"], trials["response_1"])
