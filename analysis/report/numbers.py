"""How the report writes numbers and names its outcomes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from analysis.records.context import Outcome, Scope
from analysis.records.fitted import Gain
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference

MINUS = "\N{MINUS SIGN}"
UNDEFINED = "\N{EN DASH}"


@dataclass(frozen=True)
class Unit:
    digits: int
    factor: float = 1
    suffix: str = ""
    signed: bool = False
    least: float | None = None  # a smaller value is written as "less than this"

    def __call__(self, value: float | None, low: float | None = None, high: float | None = None) -> "Number":
        return Number(self, value, low, high)

    def bare(self, value: float) -> str:
        if self.least and value < self.least:
            return f"<{self.least:g}"
        rounded = round(value * self.factor, self.digits)
        return f"{rounded:{'+' if self.signed and rounded else ''}z,.{self.digits}f}".replace("-", MINUS)


@dataclass(frozen=True)
class Number:
    """A value with its interval, if it has one. As a string it reads in a sentence."""

    unit: Unit
    value: float | None
    low: float | None = None
    high: float | None = None

    @property
    def text(self) -> str:
        return UNDEFINED if self.value is None else self.unit.bare(self.value) + self.unit.suffix

    @property
    def interval(self) -> str:
        if self.low is None or self.high is None:
            return ""
        return f"{self.unit.bare(self.low)} to {self.unit.bare(self.high)}"

    def __str__(self) -> str:
        return f"{self.text} (95% interval {self.interval})" if self.interval else self.text


COUNT = Unit(0)
PERCENT = Unit(1, 100, "%")
WHOLE_PERCENT = Unit(0, 100, "%")
GAP = Unit(1, 100, "\N{NO-BREAK SPACE}points")
POINTS = replace(GAP, signed=True)
DECIMAL = Unit(3)
CHANGE = Unit(3, signed=True)
FINE_CHANGE = Unit(4, signed=True)
P_VALUE = Unit(3, least=0.001)

OUTCOME_NAMES: dict[Outcome, str] = {outcome: measure.name for outcome, measure in OUTCOMES.items()}
SHARES: tuple[Outcome, ...] = ("activation", "switch-rate", "agreement", "over-reliance", "under-reliance", "requests")
# Errors and ratings are in the study's own units, so they are not here.
CHANGE_IN: dict[Outcome, Unit] = {
    "log-loss": FINE_CHANGE,
    "accuracy": replace(POINTS, digits=2),
    "confidence": CHANGE,
    "brier": FINE_CHANGE,
    "weight-of-advice": CHANGE,
    "weight-of-worse-advice": CHANGE,
    "time": replace(PERCENT, signed=True),
    **dict.fromkeys(SHARES, POINTS),
}
# A policy's gain is a fall in log loss. So that it has one sign everywhere, every change in log loss is written so.
AS_GAIN: Outcome = "log-loss"
GAIN_NOTE = (
    "A gain in log loss is a fall, so positive is better: +0.0100 multiplies the probability that people put on the "
    "right answer by 1.010, as a geometric mean."
)
GAIN_MEANS = "A gain in log loss is a rise in the probability that people put on the right answer"
SCOPES: dict[Scope, str] = {"new-items": "new items", "these-items": "these items"}


def unit_for(*sizes: float | None, signed: bool = False) -> Unit:
    """A unit with three significant digits in the largest of these."""
    size = max((abs(each) for each in sizes if each), default=1)
    return Unit(min(max(2 - math.floor(math.log10(size)), 0), 12), signed=signed)


def change_in(outcome: Outcome, value: float | None, low: float | None, high: float | None) -> Number:
    if outcome == "time":
        value, low, high = (None if each is None else math.expm1(min(each, 20)) for each in (value, low, high))
    return (CHANGE_IN.get(outcome) or unit_for(value, low, high, signed=True))(value, low, high)


def difference(effect: Difference, scope: Scope) -> Number:
    """As people read it. In log loss that is the gain, whose sign is opposite to the estimate in results.json."""
    ends = [effect.estimate, effect.test(scope).low, effect.test(scope).high]
    if effect.outcome == AS_GAIN:
        estimate, high, low = (None if each is None else -each for each in ends)
        ends = [estimate, low, high]
    return change_in(effect.outcome, *ends)


def effect_word(outcome: Outcome) -> str:
    """What `difference` gives."""
    return "gain" if outcome == AS_GAIN else "difference"


def gain_in(outcome: Outcome, gain: Gain) -> Number:
    return change_in(outcome, gain.estimate, gain.low, gain.high)


def gain_meaning(gain: float) -> str:
    """Of a gain in log loss, for the first place where one appears."""
    factor = math.exp(gain)
    example = f", so 50% would become {PERCENT(0.5 * factor)}" if 0.002 < abs(factor - 1) < 1 else ""
    return f"{GAIN_MEANS}: {FINE_CHANGE(gain)} multiplies its geometric mean by {DECIMAL(factor)}{example}."


def has_explained_gain(text: str) -> bool:
    return GAIN_MEANS in text


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(words: Sequence[str], joiner: str = "and") -> str:
    return f" {joiner} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
