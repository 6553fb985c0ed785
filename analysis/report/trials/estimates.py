"""The figures for numeric estimates."""

import numpy as np

from analysis.report.exhibits import Figure
from analysis.report.numbers import WHOLE_PERCENT
from analysis.report.sources import Sources
from analysis.report.style import BLUE, INK, LINES, ORANGE, add_legend, chart

BINS = 10
ERRORS = {"error_after": "Final estimates", "error_before": "First estimates", "advice_error": "Advice"}


def weight_of_advice(sources: Sources) -> Figure | None:
    if sources.trials.format != "estimate":
        return None
    weights = sources.everyone.scores["weight_of_advice"]
    if not len(weights := weights[~np.isnan(weights)]):
        return None
    drawing, axes = chart("Weight of advice", "Share of trials", percent="y")
    between = np.histogram(weights[(weights > 0) & (weights < 1)], BINS, (0, 1))[0] / len(weights)
    ends, width = [(weights == 0).mean(), (weights == 1).mean()], 0.85 / BINS
    axes.bar((np.arange(BINS) + 0.5) / BINS, between, width, color=BLUE, label="Part of the way")
    axes.bar([-0.1, 1.1], ends, width, fc="white", ec=ORANGE, hatch="////", linewidth=0.6, label="None or all")
    axes.axvline(weights.mean(), color=INK, linestyle=":", label="Mean")
    axes.set_xticks([-0.1, 0.25, 0.5, 0.75, 1.1], ["0", "0.25", "0.5", "0.75", "1"])
    add_legend(drawing, 3)
    note = (
        f"In {WHOLE_PERCENT(float(ends[0]))} of trials people kept their estimate or moved away from the advice, and "
        f"in {WHOLE_PERCENT(float(ends[1]))} they took it whole or went past it. Trials where it matched their first "
        "estimate are left out."
    )
    return Figure("The distribution of weight of advice", note, drawing)


def errors(sources: Sources) -> Figure | None:
    if sources.trials.format != "estimate":
        return None
    scores = sources.everyone.scores
    limit = np.nanmax([scores["robust_error_after"], scores["robust_error_before"]]) or 1
    drawing, axes = chart("Absolute error", "Share with no more than this error", percent="y")
    grid = np.linspace(0, limit, 200)
    for (score, name), look in zip(ERRORS.items(), LINES, strict=False):
        if len(values := np.sort(scores[score][~np.isnan(scores[score])])):
            axes.plot(grid, np.searchsorted(values, grid, "right") / len(values), label=name, **look)
    axes.set(xlim=(0, limit), ylim=(0, 1.02))
    add_legend(drawing, 3)
    note = "Over all arms. A higher curve is better. The axis ends where robust error caps the largest errors."
    return Figure("Error before and after advice", note, drawing)
