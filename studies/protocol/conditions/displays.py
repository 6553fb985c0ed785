"""The ways of showing the advice's confidence. What a display returns is all that the browser learns of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

from studies.protocol.conditions.condition import Condition
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.wording.direction import isolated
from studies.protocol.wording.language import translate as _


class Displayed(NamedTuple):
    # The advice in words. The trial records them.
    text: str
    # The probability that the words or the bar give, in percent.
    percent: float | None = None
    # The number of the band of words, from 0.
    band: int | None = None
    # If a bar stands in for the words, the option that is written beside it.
    bar_label: str = ""


class ConfidenceDisplay(NamedTuple):
    # From an option and the probability that it is right.
    show: Callable[[str, float, Condition], Displayed]
    # What participants are told of it. The answer format describes the marker.
    about: Callable[[], str]


def with_percentage(option: str, sureness: float) -> str:
    return _("{option}, {percent} sure").format(option=isolated(option), percent=percentage(_percent(sureness)))


def word_bands(arm: Condition) -> tuple[tuple[int, str], ...]:
    """Where each band begins, in percent, and its words. The first also covers everything below it."""
    return arm.word_bands or (
        (0, _("not at all sure")),
        (60, _("slightly sure")),
        (70, _("fairly sure")),
        (80, _("very sure")),
        (90, _("almost certain")),
    )


def _percent(sureness: float) -> float:
    """To the nearest half, which is as fine as the slider."""
    return round(200 * sureness) / 2


def _percentage(option: str, sureness: float, arm: Condition) -> Displayed:
    return Displayed(with_percentage(option, sureness), _percent(sureness))


def _frequency(option: str, sureness: float, arm: Condition) -> Displayed:
    times = math.floor(_percent(sureness) / 10 + 0.5)
    phrase = _("{option}, right about once in 10") if times == 1 else _("{option}, right about {times} times in 10")
    return Displayed(phrase.format(option=isolated(option), times=times), 10 * times)


def _words(option: str, sureness: float, arm: Condition) -> Displayed:
    bands = word_bands(arm)
    band = sum(start <= _percent(sureness) for start, _words in bands[1:])
    return Displayed(_("{option}, {words}").format(option=isolated(option), words=isolated(bands[band][1])), band=band)


def _bar(option: str, sureness: float, arm: Condition) -> Displayed:
    percent = _percent(sureness)
    text = _("{option}, with a bar that is {percent} full").format(option=isolated(option), percent=percentage(percent))
    return Displayed(text, percent, bar_label=option)


DISPLAYS = {
    "marker": ConfidenceDisplay(_percentage, str),
    "percentage": ConfidenceDisplay(_percentage, lambda: _("The advice says how sure it is, as a percentage.")),
    "frequency": ConfidenceDisplay(
        _frequency, lambda: _("The advice says how many times in 10 it would expect to be right on such a question.")
    ),
    "words": ConfidenceDisplay(_words, lambda: _("The advice says in words how sure it is.")),
    "bar": ConfidenceDisplay(
        _bar, lambda: _("The advice comes with a bar. The fuller it is, the surer the advice is.")
    ),
    "none": ConfidenceDisplay(
        lambda option, sureness, arm: Displayed(option), lambda: _("The advice does not say how sure it is.")
    ),
}
