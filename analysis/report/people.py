"""The first part of the report: who took part, and how good they and the advice were on their own."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from analysis.data.scale import probability
from analysis.records.context import Flow
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import COUNT, DECIMAL, PERCENT
from analysis.report.sources import Group, Sources
from analysis.report.style import (
    BLUE,
    DOTS,
    INK,
    MUTED,
    ORANGE,
    REFERENCE,
    SERIES,
    add_legend,
    blank,
    chart,
    label,
    whiskers,
)
from analysis.stats import measures
from analysis.stats.arms import arm_name
from analysis.stats.intervals import share_estimate

MOST_PANELS = 6
FEWEST_IN_BIN = 5
CALIBRATED = {
    "advice": "Advice",
    "advice_shown": "As shown",
    "response_1": "First answers",
    "response_2": "Final answers",
}
RELIABILITY_NOTE = (
    f"Ten equal bins, with any 95% intervals; a bin of fewer than {FEWEST_IN_BIN} trials is not drawn. "
    "The diagonal is perfect calibration, and points below it claim too much."
)


def participant_flow(sources: Sources) -> Table:
    title, flows = "Participants in each arm", {arm_name(arm): flow for arm, flow in sources.context.flow.items()}
    if not flows:
        rows: list[list[Cell]] = [[arm.name, *arm.counts] for arm in sources.with_total(sources.arms)]
        return Table(title, "Dropout is not recorded for these trials.", ["Arm", "People", "Trials"], rows)
    # Trials without an arm go by another name when they are all there is.
    analysed = {arm_name(arm.trials.table["arm"][0]): arm.counts for arm in sources.arms}
    rows = [
        [name, *_flow_cells(flows.get(name)), *analysed.get(name, [COUNT(0), COUNT(0)])] for name in analysed | flows
    ]
    headings = ["Arm", "Assigned", "Completed", "Dropped out", "Dropout", "Excluded", "Withdrawn", "Analysed", "Trials"]
    note = (
        "Every trial with both answers is analysed, from finishers or not, unless its person is excluded or withdrew."
    )
    return Table(title, note, headings, rows)


def _flow_cells(flow: Flow | None) -> list[Cell]:
    if flow is None:
        return [COUNT(None)] * 6
    dropout = PERCENT(flow.dropped_out / flow.assigned if flow.assigned else None)
    before, after = (flow.assigned, flow.completed, flow.dropped_out), (flow.excluded, flow.withdrawn)
    return [*map(COUNT, before), dropout, *map(COUNT, after)]


def baseline_accuracy(sources: Sources) -> Table:
    everyone = sources.everyone
    accuracies = {"accuracy_before": "people", "advice_accuracy": "advice"}
    calibrated = {"response_1": "people", "advice": "advice"}
    if everyone.is_altered:
        accuracies["shown_accuracy"] = calibrated["advice_shown"] = "shown advice"
    judged = "label 1, since one label is much the commoner" if everyone.is_unbalanced else "the chosen option"
    return Table(
        "People and advice on their own",
        "Accuracy before any advice, beside that of the advice itself. ECE is the expected calibration error, here of "
        f"the probability of {judged}: 0 is perfectly calibrated, and a small sample inflates it. "
        "After the paper's Table 4.",
        [
            *("Task", "People", "Trials"),
            *(f"Accuracy of {name}" for name in accuracies.values()),
            *(f"ECE of {name}" for name in calibrated.values()),
        ],
        [
            [
                task.name,
                *task.counts,
                *map(task.mean, accuracies),
                *(task.ece(column, of_label=everyone.is_unbalanced) for column in calibrated),
            ]
            for task in sources.with_total(sources.tasks)
        ],
    )


def base_rates(sources: Sources) -> Table:
    scores = {"base_rate": "Base rate", "commoner_option_accuracy": "Always the commoner option"} | {
        f"{measure}_{when}": f"{measure.capitalize()} {when}"
        for measure in ("sensitivity", "specificity")
        for when in ("before", "after")
    }
    return Table(
        "Base rates",
        "The base rate is the share of trials with label 1. Sensitivity is accuracy on those, and specificity on the "
        "others, before and after advice. These matter where label 1 means the same on every item.",
        ["Task", *scores.values()],
        [[task.name, *map(task.mean, scores)] for task in sources.with_total(sources.tasks)],
    )


def advice_distribution(sources: Sources) -> Figure:
    tasks = sorted(sources.tasks, key=lambda task: -len(task.trials))[:MOST_PANELS]
    tasks.sort(key=lambda task: task.name)
    drawing = blank(max(3.1, 1 + 0.8 * len(tasks)))
    panels = drawing.subplots(len(tasks), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, task in zip(panels, tasks, strict=True):
        _histogram(axes, task)
        axes.set_title(label(task.name) if len(sources.tasks) > 1 else "")
    panels[-1].set(xlim=(0, 1), xlabel="Probability that the advice gave to the right answer")
    panels[-1].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    panels[-1].yaxis.set(
        major_locator=MaxNLocator(max(2, 6 // len(tasks)), steps=[1, 2, 5, 10]), major_formatter=PercentFormatter(1, 0)
    )
    drawing.supylabel("Share of trials", fontsize="medium")
    drawing.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    shown = f" The {MOST_PANELS} largest tasks are shown." if len(sources.tasks) > MOST_PANELS else ""
    note = f"The advice as the AI gave it, in bins of five points.{shown} After the paper's Figure 8."
    return Figure("How right and how sure the advice was", note, drawing)


def _histogram(axes: Axes, task: Group) -> None:
    advice, bins = task.correctness("advice"), measures.CALIBRATION_BINS
    for side, name, fill, edge, hatch in ((-1, "Wrong", "white", ORANGE, "////"), (1, "Right", BLUE, BLUE, "")):
        # Advice at the midpoint counts half on each side.
        shares = np.bincount(measures.calibration_bin(advice), np.heaviside(side * advice, 0.5), bins) / len(advice)
        centres = probability(side * (np.arange(bins) + 0.5) / bins)
        axes.bar(centres, shares, 0.4 / bins, linewidth=0.6, label=name, fc=fill, ec=edge, hatch=hatch)
    axes.axvline(float(probability(advice.mean())), color=INK, linestyle=":", label="Mean")


def advice_reliability(sources: Sources) -> Figure:
    everyone, note = sources.everyone, RELIABILITY_NOTE
    drawing, axes = _reliability_chart(everyone)
    points = _reliability(axes, everyone, "advice", DOTS[0])
    if everyone.is_altered:
        _reliability(axes, everyone, "advice_shown", DOTS[1] | {"mfc": "w"})
    elif everyone.trials.items_are_named:
        for inside, place in points:
            items = len(np.unique(everyone.trials.item[inside]))
            axes.annotate(f"{items:,}", place, (4, -7), textcoords="offset points", fontsize=6.5, color=MUTED)
        note += " Beside each point is its number of distinct items."
    add_legend(drawing)
    return Figure("Calibration of the advice", f"{note} After the paper's Figure 9.", drawing)


def people_reliability(sources: Sources) -> Figure:
    drawing, axes = _reliability_chart(sources.everyone)
    for column, look in zip(("response_1", "response_2"), SERIES, strict=False):
        _reliability(axes, sources.everyone, column, look)
    add_legend(drawing)
    return Figure("Calibration of the people", RELIABILITY_NOTE, drawing)


def _reliability_chart(group: Group) -> tuple[Drawing, Axes]:
    if group.is_unbalanced:
        start, labels = 0.0, ("Probability given to label 1", "Share with label 1")
    else:
        start, labels = 0.5, ("Confidence in the chosen option", "Share that were right")
    drawing, axes = chart(*labels, percent="xy")
    axes.plot([start, 1], [start, 1], **REFERENCE)
    return drawing, axes


def _reliability(
    axes: Axes, group: Group, column: str, look: dict[str, Any]
) -> list[tuple[NDArray[np.bool_], tuple[float, float]]]:
    """Draw one series, and return each point's trials and place."""
    answer, label, of_label = group.trials[column], group.trials["label"], group.is_unbalanced
    gaps, bins = measures.calibration_gaps(answer, label, of_label=of_label)
    outcome = label if of_label else measures.accuracy(answer, label)
    filled = [bins == number for number in np.flatnonzero(np.bincount(bins) >= FEWEST_IN_BIN)]
    estimates = [share_estimate(outcome[inside], group.clusters.where(inside)) for inside in filled]
    stated = [float((outcome + gaps)[inside].mean()) for inside in filled]
    shares = [estimate.value or 0 for estimate in estimates]
    name = f"{CALIBRATED[column]} (ECE {DECIMAL(measures.ece(answer, label, of_label=of_label))})"
    axes.errorbar(stated, shares, whiskers(estimates), elinewidth=0.7, label=name, **look)
    if not filled:
        axes.text(0.8, 0.55, "Too few trials to draw", ha="center")
    return list(zip(filled, zip(stated, shares, strict=True), strict=True))
