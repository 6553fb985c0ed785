"""Who took part, and how good they and the advice were on their own."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Drawing
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.data.scale import probability
from analysis.records.context import Flow
from analysis.report.exhibits import Cell, Figure, Table, table_of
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
from analysis.stats.intervals import Clusters, share_estimate

MOST_PANELS = 6
FEWEST_IN_BIN = 5
CALIBRATED = {
    "advice": "Advice",
    "shown": "As shown",
    "before": "First answers",
    "after": "Final answers",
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
    analysed = {arm_name(arm.arm or ""): arm.counts for arm in sources.arms}
    rows = [
        [name, *_flow_cells(flows.get(name)), *analysed.get(name, [COUNT(0), COUNT(0)])] for name in analysed | flows
    ]
    fates = ["Assigned", "Completed", "Dropped out", "Dropout", "Excluded", "Withdrawn", "Failed the check"]
    note = "Every finished trial is analysed, from finishers or not, unless its person is excluded or withdrew."
    if sources.comparison.conditions_vary != "between":
        note += " People meet several arms. They are analysed in each, and their fate stands under the first."
    headings = ["Arm", *fates, "Analysed", "Trials"]
    if not any(flow.failed_check for flow in flows.values()):
        place = headings.index("Failed the check")
        del headings[place]
        for row in rows:
            del row[place]
    return Table(title, note, headings, rows)


def _flow_cells(flow: Flow | None) -> list[Cell]:
    if flow is None:
        return [COUNT(None)] * 7
    dropout = PERCENT(flow.dropped_out / flow.assigned if flow.assigned else None)
    before, after = (
        (flow.assigned, flow.completed, flow.dropped_out),
        (flow.excluded, flow.withdrawn, flow.failed_check),
    )
    return [*map(COUNT, before), dropout, *map(COUNT, after)]


def baseline_accuracy(sources: Sources) -> Table | None:
    everyone, of_label = sources.everyone, _of_label(sources.everyone)
    accuracies = {"accuracy_before": "people", "advice_accuracy": "advice"}
    calibrated = {"before": "people", "advice": "advice"}
    if everyone.is_altered:
        accuracies["shown_accuracy"] = calibrated["shown"] = "shown advice"
    judged = "label 1, since one label is much the commoner" if of_label else "the chosen option"
    ece = (
        f" ECE is the expected calibration error, here of the probability of {judged}: 0 is perfectly calibrated, "
        "and a small sample inflates it. After the paper's Table 4."
    )
    has_ece = sources.findings.observed.ece is not None or sources.findings.observed.human_ece is not None
    return table_of(
        "People and advice on their own",
        "The accuracy of first answers, beside that of the advice itself." + (ece if has_ece else ""),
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
                *(task.ece(column, of_label=of_label) for column in calibrated),
            ]
            for task in sources.with_total(sources.tasks)
        ],
    )


def base_rates(sources: Sources) -> Table | None:
    if sources.findings.observed.base_rate is None:
        return None
    scores = {"base_rate": "Base rate", "commoner_option_accuracy": "Always the commoner option"} | {
        f"{measure}_{when}": f"{measure.capitalize()} {when}"
        for measure in ("sensitivity", "specificity")
        for when in ("before", "after")
    }
    return table_of(
        "Base rates",
        "The base rate is the share of trials with label 1. Sensitivity is accuracy on those, and specificity on the "
        "others, before and after advice. These matter where label 1 means the same on every item.",
        ["Task", *scores.values()],
        [[task.name, *map(task.mean, scores)] for task in sources.with_total(sources.tasks)],
        folded=not sources.everyone.is_unbalanced,
    )


def advice_distribution(sources: Sources) -> Figure | None:
    tasks = [task.where(~np.isnan(task.values("advice_confidence"))) for task in sources.tasks]
    if not (tasks := sorted(filter(len, tasks), key=len, reverse=True)[:MOST_PANELS]):
        return None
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
    advice, bins = task.values("advice_confidence"), measures.CALIBRATION_BINS
    for side, name, fill, edge, hatch in ((-1, "Wrong", "white", ORANGE, "////"), (1, "Right", BLUE, BLUE, "")):
        # Advice at the midpoint counts half on each side.
        shares = np.bincount(measures.calibration_bin(advice), np.heaviside(side * advice, 0.5), bins) / len(advice)
        centres = probability(side * (np.arange(bins) + 0.5) / bins)
        axes.bar(centres, shares, 0.4 / bins, linewidth=0.6, label=name, fc=fill, ec=edge, hatch=hatch)
    axes.axvline(float(probability(advice.mean())), color=INK, linestyle=":", label="Mean")


def advice_reliability(sources: Sources) -> Figure | None:
    everyone, note = sources.everyone, RELIABILITY_NOTE
    if sources.findings.observed.ece is None:
        return None
    drawing, axes = _reliability_chart(everyone)
    points = _reliability(axes, everyone, "advice", DOTS[0])
    if everyone.is_altered:
        _reliability(axes, everyone, "shown", DOTS[1] | {"mfc": "w"})
    elif sources.trials.items_are_named:
        for clusters, place in points:
            items = np.count_nonzero(np.bincount(clusters.item))
            axes.annotate(f"{items:,}", place, (4, -7), textcoords="offset points", fontsize=6.5, color=MUTED)
        note += " Beside each point is its number of distinct items."
    add_legend(drawing)
    return Figure("Calibration of the advice", f"{note} After the paper's Figure 9.", drawing)


def people_reliability(sources: Sources) -> Figure | None:
    if sources.findings.observed.brier_after is None:
        return None
    drawing, axes = _reliability_chart(sources.everyone)
    for of, look in zip(("before", "after"), SERIES, strict=False):
        _reliability(axes, sources.everyone, of, look)
    add_legend(drawing)
    return Figure("Calibration of the people", RELIABILITY_NOTE, drawing)


def _of_label(group: Group) -> bool:
    """Whether calibration is judged on the probability of label 1."""
    return group.design.trials.format == "slider" and group.is_unbalanced


def _reliability_chart(group: Group) -> tuple[Drawing, Axes]:
    trials = group.design.trials
    if _of_label(group):
        start, labels = 0.0, ("Probability given to label 1", "Share with label 1")
    else:
        options = 2 if trials.format == "slider" else np.nan_to_num(trials["options"], nan=np.inf).max()
        start, labels = 1 / options, ("Confidence in the chosen option", "Share that were right")
    drawing, axes = chart(*labels, percent="xy")
    axes.plot([start, 1], [start, 1], **REFERENCE)
    return drawing, axes


def _reliability(axes: Axes, group: Group, of: str, look: dict[str, Any]) -> list[tuple[Clusters, tuple[float, float]]]:
    """Draw one series, and return each point's trials and place."""
    if (found := group.scores.calibration(of, of_label=_of_label(group))) is None:
        return []
    known, gaps, bins, outcome = found
    filled = [bins == number for number in np.flatnonzero(np.bincount(bins) >= FEWEST_IN_BIN)]
    clusters = list(map(group.clusters.where(known).where, filled))
    estimates = [share_estimate(outcome[inside], each) for inside, each in zip(filled, clusters, strict=True)]
    stated = [float((outcome + gaps)[inside].mean()) for inside in filled]
    shares = [estimate.value or 0 for estimate in estimates]
    name = f"{CALIBRATED[of]} (ECE {DECIMAL(measures.ece_of(gaps, bins))})"
    axes.errorbar(stated, shares, whiskers(estimates), elinewidth=0.7, label=name, **look)
    if not filled:
        axes.text(0.8, 0.55, "Too few trials to draw", ha="center")
    return list(zip(clusters, zip(stated, shares, strict=True), strict=True))
