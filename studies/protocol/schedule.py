"""The trials that one participant gets. They follow from the participant's assignment, so a reload changes nothing."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from analysis.policies import exploration
from studies.protocol.compiled import Condition, Design, ShownItem
from studies.protocol.randomness import deal, stream
from studies.protocol.run import Assignment

NOISE_DIRECTIONS = (-1, 0, 0, 1)

# The person's draw and the trial's.
Draws = tuple[float, float]


@dataclass(frozen=True, slots=True)
class ScheduledTrial:
    shown: ShownItem
    option_1_on_left: bool = False
    noise_direction: int = 0
    # None unless the arm explores.
    draws: Draws | None = None

    def noise(self, arm: Condition) -> float:
        return self.noise_direction * arm.noise + 0.0

    def advice_shown(self, arm: Condition, response_1: int) -> int:
        """Apply the noise, the policy and the exploration, in that order. In hundredths and in the option frame."""
        advice = min(max(self.shown.advice + self.noise(arm), -1.0), 1.0)
        shown = arm.policy.show(advice, response_1 / 100)
        return round(100 * float(exploration.explore(shown, sum(self.draws)) if self.draws else shown))


@lru_cache(maxsize=64)
def schedule(design: Design, assignment: Assignment) -> list[ScheduledTrial]:
    pool = list(design.items.values())
    if assignment.hand is not None:
        pool = [pool[place] for place in deal(design.study.deck_seed, len(pool), design.trials, assignment.hand)]
    order, sides, noise = (stream(assignment.seed, purpose, len(pool)) for purpose in ("order", "sides", "noise"))
    items = sorted(pool, key=lambda _: next(order))[: design.trials]
    return [
        ScheduledTrial(shown, next(sides) < 0.5, NOISE_DIRECTIONS[int(next(noise) * 4)], draws)
        for shown, draws in zip(items, _draws(design, assignment), strict=True)
    ]


def _draws(design: Design, assignment: Assignment) -> list[Draws] | list[None]:
    if not (assignment.arm and assignment.arm.explores and design.study.gives_advice):
        return [None] * design.trials
    person = float(exploration.person_draw(next(stream(assignment.seed, "person draw"))))
    trials = exploration.trial_draw(np.fromiter(stream(assignment.seed, "trial draws"), float, design.trials))
    return [(person, trial) for trial in trials.tolist()]
