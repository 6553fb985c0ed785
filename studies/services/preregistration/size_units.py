"""Staff give and read an effect in the report's unit: points for a share, and per cent for time."""

import math
from dataclasses import dataclass

from analysis.records.context import Outcome
from analysis.records.sample_size import LARGEST
from analysis.report.numbers import CHANGE_IN, Unit, unit_for
from analysis.stats.measures import PROBABILITY_LIMITS

# The most by which two means can differ, where that is not 1. A time is taken to be at most ten times as long.
WIDEST: dict[Outcome, float] = {"log-loss": -math.log(PROBABILITY_LIMITS[0]), "time": math.log(10), "error": LARGEST}


@dataclass(frozen=True)
class EffectUnit:
    outcome: Outcome

    @property
    def _unit(self) -> Unit:
        return CHANGE_IN.get(self.outcome, Unit(0))

    @property
    def name(self) -> str:
        """Empty for an outcome that is a plain number."""
        return self._unit.suffix.strip()

    @property
    def most(self) -> float:
        return self.shown(WIDEST.get(self.outcome, 1))

    def stored(self, shown: float) -> float:
        value = shown / self._unit.factor
        return math.log1p(value) if self.outcome == "time" else value

    def shown(self, stored: float) -> float:
        value = math.expm1(min(stored, 20)) if self.outcome == "time" else stored
        return float(f"{value * self._unit.factor:.12g}")

    def words(self, stored: float) -> str:
        number = unit_for(shown := self.shown(stored)).bare(shown)
        number = number.rstrip("0").rstrip(".") if "." in number else number
        return number + (self._unit.suffix.removesuffix("s") if number == "1" else self._unit.suffix)
