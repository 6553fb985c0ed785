"""The fourth part of the report, in figures: the fitted policy, and how it depends on what we ask of it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing

from analysis.data.scale import probability
from analysis.policies.kinds import PRESETS, Policy
from analysis.records.fitted import Band, Optimisation
from analysis.report.exhibits import Figure
from analysis.report.numbers import WHOLE_PERCENT
from analysis.report.policy_tables import POLICY_NAMES, PREDICTED, first_answer_name
from analysis.report.style import LINES, REFERENCE, SERIES, add_legend, chart, whiskers
from analysis.stats.intervals import Estimate

# From just off the midpoint, where a policy may jump.
ADVICE = np.arange(1, 101) / 100
BAND_NOTE = "The band is the range over refits on resampled people and items."
GAIN_AXES = {
    "log-loss": ("Predicted gain in log loss", 1),
    "accuracy": ("Predicted gain in accuracy (points)", 100),
}


def policy_curves(optimisation: Optimisation) -> Figure:
    drawing, axes = _curve_chart()
    band = min(optimisation.bands, key=lambda band: abs(band.response_1 or 0))
    fitted = optimisation.fitted_policy
    _banded(axes, fitted, band, "Fitted", LINES[0] | {"linewidth": 1.8})
    for name, look in zip(("paper", "step-0.50", "step-0.95"), LINES[1:], strict=False):
        _curve(axes, PRESETS[name], POLICY_NAMES[name], look | {"linewidth": 1.1})
    person = "" if band.response_1 is None else " The fitted curve is for an undecided person."
    doubt = "" if optimisation.verdict == "gain" else "The fitted policy is not recommended: its gain is unproven. "
    sides = "The curve is for advice towards label 1" if fitted.intercept else "Every policy treats both options alike"
    note = f"{doubt}{sides}. {BAND_NOTE}{person} After the paper's Figures 3a and 12."
    return Figure("The fitted policy beside the paper's", note, _finished(drawing, axes, columns=3))


def policy_by_first_answer(optimisation: Optimisation) -> Figure | None:
    if len(optimisation.bands) < 2:
        return None
    drawing, axes = _curve_chart()
    for band, look in zip(optimisation.bands, LINES, strict=False):
        _banded(axes, optimisation.fitted_policy, band, first_answer_name(band).capitalize(), look)
    note = f"Each curve is for a person who first agreed or disagreed with the AI. {BAND_NOTE}"
    return Figure("The fitted policy, by the person's first answer", note, _finished(drawing, axes))


def accuracy_shift(optimisation: Optimisation) -> Figure:
    shifts = optimisation.accuracy_shifts
    drawing, axes = _curve_chart()
    middle = len(shifts) // 2
    looks = [*LINES[1 : middle + 1], LINES[0], *LINES[middle + 1 :]]
    for place, (shift, look) in enumerate(zip(shifts, looks, strict=False)):
        name = f"{WHOLE_PERCENT(shift.advice_accuracy)} right" + (" (as it is)" if place == middle else "")
        _curve(axes, shift.policy, name, look)
    person = " The curves are for an undecided person." if optimisation.fitted_policy.needs_first_answer else ""
    note = (
        "The policy that the model predicts to be best, were the same advice right less or more often. Curves may "
        f"coincide, and one that lies along 50% shows as little confidence as it can.{person}"
    )
    return Figure("If the advice were less or more accurate", note, _finished(drawing, axes))


def gain_against_distortion(optimisation: Optimisation) -> Figure:
    ylabel, factor = GAIN_AXES[optimisation.objective]
    drawing, axes = chart("Mean distortion (points of probability)", ylabel)
    for kind, look in zip(("sigmoid", "responsive", "aligned"), SERIES, strict=False):
        points = sorted((each for each in optimisation.trade_offs if each.kind == kind), key=lambda p: p.distortion)
        gains = [Estimate(*(value * factor for _, value in point.gain)) for point in points]
        if points:
            distortions, values = [point.distortion * 50 for point in points], [gain.value or 0 for gain in gains]
            name = POLICY_NAMES.get(kind, kind.capitalize())
            axes.errorbar(distortions, values, whiskers(gains), linewidth=0.7, label=name, **look)
    axes.axhline(0, **REFERENCE)
    axes.axhline(optimisation.min_gain * factor, label="Smallest gain worth having", linestyle=":", **REFERENCE)
    axes.set_xlim(left=-0.02 * axes.get_xlim()[1])
    add_legend(drawing)
    note = (
        "Each point is the fitted policy of its kind with one cap on distortion, with its 95% interval. The aligned "
        f"policy is honest: it shows the probability given both the advice and the first answer. {PREDICTED}"
    )
    return Figure("Predicted gain against distortion", note, drawing)


def _curve_chart() -> tuple[Drawing, Axes]:
    return chart("The AI's own confidence", "Confidence shown", percent="xy")


def _curve(axes: Axes, policy: Policy, name: str, look: dict[str, Any], first_answer: float | None = None) -> None:
    # Before rounding, which would draw a staircase. A cap is applied only with the rounding.
    draw = policy.curve if policy.max_distortion is None else policy.show
    shown = draw(ADVICE, np.full_like(ADVICE, first_answer or 0))
    axes.plot(probability(ADVICE), probability(shown), label=name, **look)


def _banded(axes: Axes, policy: Policy, band: Band, name: str, look: dict[str, Any]) -> None:
    advice, low, high = probability([band.advice, band.low, band.high])[:, np.array(band.advice) > 0]
    axes.fill_between(advice, low, high, color=look["color"], alpha=0.16, linewidth=0)
    _curve(axes, policy, name, look | {"zorder": 3}, band.response_1)


def _finished(drawing: Drawing, axes: Axes, columns: int = 2) -> Drawing:
    axes.plot([0.5, 1], [0.5, 1], label=POLICY_NAMES["identity"], **REFERENCE)
    axes.set(xlim=(0.5, 1), ylim=(min(0.5, axes.dataLim.y0) - 0.01, 1.01))
    add_legend(drawing, columns)
    return drawing
