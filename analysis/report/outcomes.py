"""The second part of the report: what happened in each arm."""

from functools import reduce

import numpy as np

from analysis.report.exhibits import Cell, Table
from analysis.report.numbers import COUNT
from analysis.report.sources import Sources, number_of
from analysis.stats.intervals import ANSWER_BINS, answer_bin, binned_estimate

BEFORE_AND_AFTER = {
    "activation_rate": "Activation",
    "accuracy_before": "Accuracy before",
    "accuracy_after": "Accuracy after",
    "confidence_before": "Confidence before",
    "confidence_after": "Confidence after",
    "log_loss_before": "Log loss before",
    "log_loss_after": "Log loss after",
}
CHANGES = {
    "activation_rate": "Activation",
    "accuracy_change": "Change in accuracy",
    "confidence_change": "Change in confidence",
    "log_loss_change": "Change in log loss",
}


def arm_outcomes(sources: Sources) -> Table:
    return Table(
        "Answers before and after advice",
        "Activation is the share of trials in which the answer moved. Confidence is in the right answer, from "
        "\N{MINUS SIGN}1 to 1. Lower log loss is better. After the paper's Table 6.",
        ["Arm", "People", *BEFORE_AND_AFTER.values()],
        [
            [arm.name, COUNT(arm.trials.participants), *map(arm.mean, BEFORE_AND_AFTER)]
            for arm in sources.with_total(sources.arms)
        ],
    )


def task_outcomes(sources: Sources) -> Table | None:
    if len(sources.tasks) < 2:
        return None
    return Table(
        "Answers before and after advice, by task",
        "The same measures, within each task.",
        ["Task", "Arm", "People", *BEFORE_AND_AFTER.values()],
        [
            [task.name, arm.name, COUNT(arm.trials.participants), *map(arm.mean, BEFORE_AND_AFTER)]
            for task in sources.tasks
            for arm in task.split("arm")
        ],
    )


def binned_outcomes(sources: Sources) -> Table | str:
    bins = [answer_bin(arm.scores["confidence_before"]) for arm in sources.arms]
    shared = reduce(np.intersect1d, map(np.unique, bins))
    if not len(shared):
        return "There are no binned measures, because no bin of first answers has trials from every arm."
    rows: list[list[Cell]] = []
    for arm, its_bins in zip(sources.arms, bins, strict=True):
        kept = np.isin(its_bins, shared)
        means = [
            number_of(score, binned_estimate(arm.scores[score][kept], its_bins[kept], arm.clusters.where(kept)))
            for score in CHANGES
        ]
        rows.append([arm.name, *means])
    return Table(
        "Changes after advice, with first answers weighted alike",
        f"Means within {ANSWER_BINS} equal bins of the first answer, then over the {len(shared)} bins that have trials "
        "from every arm. This evens out arms that started differently, but a rare first answer weighs as much as a "
        "common one, so it is not the effect on these people. After the paper's Table 7.",
        ["Arm", *CHANGES.values()],
        rows,
    )


def reliance(sources: Sources) -> Table:
    scores = {
        "rair": "RAIR",
        "rsr": "RSR",
        "accuracy_before": "People alone",
        "shown_accuracy": "Advice as shown",
        "accuracy_after": "People with advice",
        "synergy": "Synergy",
    }
    return Table(
        "Reliance and synergy",
        "RAIR is the share of wrong first answers that ended right when the shown advice was right. RSR is the share "
        "of right first answers that stayed right when it was wrong (Schemmer et al., IUI 2023). Synergy is the "
        "accuracy of people with advice, less that of the better alone: the people, or the advice that they saw.",
        ["Arm", *scores.values()],
        [[arm.name, *map(arm.mean, scores)] for arm in sources.with_total(sources.arms)],
    )


def right_and_wrong_advice(sources: Sources) -> Table:
    scores = {name: BEFORE_AND_AFTER[name] for name in ("accuracy_before", "accuracy_after")} | CHANGES
    del scores["accuracy_change"]
    rows: list[list[Cell]] = []
    for name, side in (("Right", 1), ("Wrong", -1)):
        for arm in sources.with_total(sources.arms):
            kept = side * arm.correctness("advice_shown") > 0
            rows.append([name, arm.name, COUNT(int(kept.sum())), *(arm.mean(score, kept) for score in scores)])
    return Table(
        "When the advice was right, and when it was wrong",
        "Split by the advice as people saw it. Advice at the midpoint is in neither half.",
        ["Advice", "Arm", "Trials", *scores.values()],
        rows,
    )
