"""The figure that stands beside the finding in plain words, with the same numbers."""

import textwrap

import numpy as np
from matplotlib.axes import Axes

from analysis.records.context import Outcome
from analysis.report.exhibits import Figure
from analysis.report.numbers import Number
from analysis.report.sources import Sources
from analysis.report.style import BLUE, ORANGE, add_legend, blank, label
from analysis.report.text.harms import HARMS
from analysis.report.text.pairings import Side, leading_pairings
from analysis.report.text.plain_words import PLAIN, plain_levels
from analysis.report.trials.effects import reading
from analysis.stats.before_and_after import BeforeAndAfter
from analysis.stats.comparing.outcomes import OUTCOMES

MOST_ROWS = 12
PALE = "#b9c0c9"


def at_a_glance(sources: Sources) -> Figure | None:
    is_estimate, found = sources.trials.format == "estimate", sources.findings.before_and_after
    if pairings := leading_pairings(sources.findings):
        sides: list[Side] = []
        for side in (side for pairing in pairings for side in (pairing.reference, pairing.subject)):
            sides += [] if side in sides else [side]
        return _sides(sources, sides, is_estimate)
    return _before_and_after(found, is_estimate) if found else None


def _sides(sources: Sources, sides: list[Side], is_estimate: bool) -> Figure:
    shown = sides[:MOST_ROWS]
    panels: dict[Outcome, dict[int, float]] = {}
    for outcome in (sources.comparison.primary_outcome, "error" if is_estimate else "accuracy", *HARMS):
        means = {row: side.mean(OUTCOMES[outcome].score) for row, side in enumerate(shown)}
        if known := {row: mean for row, mean in means.items() if mean is not None}:
            panels[outcome] = known
    drawing = blank(min(1.1 + 0.36 * len(shown), 3.4))
    all_axes = drawing.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (outcome, known) in zip(all_axes, panels.items(), strict=True):
        colour = ORANGE if outcome in HARMS else BLUE
        levels = plain_levels(outcome, *known.values())
        _bars(axes, list(known), levels, 0.62, color=colour)
        axes.set_title(textwrap.fill(PLAIN[outcome].axis, 44 // len(panels)), fontsize=7.5)
    names = [textwrap.fill(label(side.name.replace("“", "").replace("”", "")), 18) for side in shown]
    all_axes[0].set_yticks(range(len(shown)), names, fontsize=7.5)
    all_axes[0].set_ylim(len(shown) - 0.5, -0.5)
    note = "Means; the tables below say how sure each difference is."
    note += f" The first {MOST_ROWS} of {len(sides)} conditions are shown." if len(sides) > MOST_ROWS else ""
    return Figure("What people did in each condition", f"{note} {reading(sources)}", drawing)


def _before_and_after(found: BeforeAndAfter, is_estimate: bool) -> Figure:
    outcome: Outcome = "error" if is_estimate else "accuracy"
    right, wrong = ("was closer", "was further") if is_estimate else ("was right", "was wrong")
    parts = {
        "All questions": found.overall,
        f"Advice {right}": found.advice_right,
        f"Advice {wrong}": found.advice_wrong,
    }
    changes = {name: change for name, change in parts.items() if change}
    levels = [plain_levels(outcome, each.before, each.after) for each in changes.values()]
    drawing, rows = blank(2.5), np.arange(len(changes))
    axes = drawing.add_subplot(xlabel=PLAIN[outcome].axis)
    _bars(axes, list(rows - 0.19), [each[0] for each in levels], 0.36, color=PALE, label="Before advice")
    _bars(axes, list(rows + 0.19), [each[1] for each in levels], 0.36, color=BLUE, label="After advice")
    axes.set_yticks(rows, list(changes))
    axes.set_ylim(len(rows) - 0.5, -0.5)
    add_legend(drawing)
    share = found.advice_wrong.trials / found.overall.trials if found.advice_wrong else 0
    how = "further from the truth than the first estimate" if is_estimate else "wrong"
    return Figure("Before and after advice", f"The advice was {how} on {share:.0%} of these questions.", drawing)


def _bars(axes: Axes, places: list[float], levels: list[Number], height: float, **look: str) -> None:
    """From zero, each with its number, so that no scale is needed."""
    bars = axes.barh(places, [each.value or 0 for each in levels], height, **look)  # type: ignore[arg-type]
    axes.bar_label(bars, [each.text for each in levels], padding=2, fontsize=7.5)
    # Room for the numbers, which take up more of a narrow panel.
    axes.margins(x=0.1 if len(axes.figure.axes) == 1 else 0.6)
    axes.autoscale(axis="x")
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
    axes.tick_params(length=0)
