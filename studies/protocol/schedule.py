"""The trials that one participant gets. They follow from the participant's seed, so a reload changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from random import Random

from studies.protocol.compiled import Condition, Design, ShownItem
from studies.protocol.run import Assignment

NOISE_DIRECTIONS = (-1, 0, 0, 1)


@dataclass(frozen=True, slots=True)
class ScheduledTrial:
    shown: ShownItem
    option_1_on_left: bool = False
    noise_direction: int = 0

    def noise(self, arm: Condition) -> float:
        return self.noise_direction * arm.noise + 0.0

    def advice_shown(self, arm: Condition, response_1: int) -> int:
        """In hundredths and in the option frame, like the first answer."""
        advice = min(max(self.shown.advice + self.noise(arm), -1.0), 1.0)
        return round(100 * arm.policy.show(advice, response_1 / 100))


def stream(seed: int, purpose: str, pool: int = 0) -> Iterator[float]:
    """Random numbers from 0 to 1 for one purpose. Drawing more for one purpose never changes those of another.

    Order, sides and noise each take fixed places in the seed's own sequence, after one another, for a pool of this
    many items. Stored seeds depend on those places, so they must not change. Any other purpose is seeded by its name.
    """
    places = {"order": (0, pool, 1), "sides": (pool, None, 2), "noise": (pool + 1, None, 2)}.get(purpose)
    # Only `random()` is promised to give the same numbers in every version of Python.
    numbers = iter(Random(seed if places else f"{purpose} {seed}").random, None)
    return islice(numbers, *places) if places else numbers


@lru_cache(maxsize=64)
def schedule(design: Design, assignment: Assignment) -> list[ScheduledTrial]:
    pool = list(design.items.values())
    order, sides, noise = (stream(assignment.seed, purpose, len(pool)) for purpose in ("order", "sides", "noise"))
    return [
        ScheduledTrial(shown, next(sides) < 0.5, NOISE_DIRECTIONS[int(next(noise) * 4)])
        for shown in sorted(pool, key=lambda _: next(order))[: design.trials]
    ]
