"""What one person meets in the trials. It follows from their seed, so a reload changes nothing."""

from dataclasses import dataclass
from functools import lru_cache
from random import Random

from studies.protocol.compiled import Card, Design, LiveArm

NOISE_DIRECTIONS = (-1, 0, 0, 1)


@dataclass(frozen=True, slots=True)
class Slot:
    card: Card
    option_1_on_left: bool = False
    noise_direction: int = 0

    @property
    def sides(self) -> tuple[str, str]:
        options = (self.card.item.option_0, self.card.item.option_1)
        return options[::-1] if self.option_1_on_left else options

    def mirrored(self, value: int) -> int:
        """From the screen's frame to the option frame, or back."""
        return -value if self.option_1_on_left else value

    def noise(self, arm: LiveArm) -> float:
        return self.noise_direction * arm.noise + 0.0

    def advice_shown(self, arm: LiveArm, response_1: int) -> int:
        """In hundredths and the option frame, like the first answer."""
        advice = min(max(self.card.advice + self.noise(arm), -1.0), 1.0)
        return round(100 * arm.policy.show(advice, response_1 / 100))


@lru_cache(maxsize=1024)
def schedule(design: Design, seed: int) -> list[Slot]:
    # Only `random()` is promised to give the same numbers in every version of Python.
    draw = Random(seed).random
    cards = sorted(design.cards, key=lambda _: draw())[: design.trials]
    return [Slot(card, draw() < 0.5, NOISE_DIRECTIONS[int(draw() * 4)]) for card in cards]
