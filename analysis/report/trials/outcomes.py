"""What happened in each arm."""

from functools import reduce

import numpy as np

from analysis.report.exhibits import Cell, Table, table_of
from analysis.report.numbers import COUNT, capitalised, listed
from analysis.report.sources import Group, Sources
from analysis.stats.intervals import ANSWER_BINS, Estimate, answer_bin, binned_estimate
from analysis.stats.measures.answers import median

ACCURACY = {"accuracy_before": "Accuracy before", "accuracy_after": "Accuracy after"}
LOG_LOSS = {"log_loss_before": "Log loss before", "log_loss_after": "Log loss after"}
BRIER = {"brier_before": "Brier before", "brier_after": "Brier after"}
ERRORS = {
    "robust_error_before": "Robust error before",
    "robust_error_after": "Robust error after",
    "advice_robust_error": "Robust error of advice",
}
CHANGES = {
    "activation_rate": "Activation",
    "accuracy_change": "Change in accuracy",
    "confidence_change": "Change in confidence",
    "log_loss_gain": "Gain in log loss",
}
BEFORE_AND_AFTER = {
    "slider": {"activation_rate": "Activation"}
    | ACCURACY
    | {"confidence_before": "Confidence before", "confidence_after": "Confidence after"}
    | LOG_LOSS,
    "choice": ACCURACY | {"advice_accuracy": "Accuracy of advice"} | LOG_LOSS,
    "estimate": ERRORS
    | {
        "activation_rate": "Changed the estimate",
        "weight_of_advice": "Weight of advice",
        "weight_of_worse_advice": "Weight of worse advice",
    },
}
NOTES = {
    "slider": "Activation is the share of trials in which the answer moved. Confidence is in the right answer, from "
    "\N{MINUS SIGN}1 to 1. Lower log loss is better. After the paper's Table 6.",
    "choice": "Accuracy is the share of right choices.",
    "estimate": "Robust error is the mean absolute error, with the largest 5% of all errors capped so that no wild "
    "estimate decides it. Lower is better. Weight of advice is how much of the way to it people moved, from 0 to 1. "
    "Worse advice was further from the truth than the first estimate.",
}


def means(groups: list[Group], scores: dict[str, str]) -> list[list[Cell]]:
    return [[group.name, *map(group.mean, scores)] for group in groups]


def arm_outcomes(sources: Sources) -> Table | None:
    scores, once = BEFORE_AND_AFTER[sources.trials.format], sources.trials.table[sources.trials.roles.first].has_nulls()
    return table_of(
        "Answers before and after advice",
        NOTES[sources.trials.format]
        + (" A trial with one answer counts only as after, advised or not." if once else ""),
        ["Arm", "People", *scores.values()],
        [[arm.name, arm.people, *map(arm.mean, scores)] for arm in sources.arms_and_total],
    )


def plain_errors(sources: Sources) -> Table | None:
    if sources.trials.format != "estimate":
        return None
    whose = {"error_before": "before", "error_after": "after", "advice_error": "of advice"}
    rows: list[list[Cell]] = [
        [
            arm.name,
            *map(arm.mean, whose),
            *(arm.number(score, Estimate(median(arm.values(score)))) for score in whose),
            arm.mean("advice_coverage"),
        ]
        for arm in sources.arms_and_total
    ]
    headings = [f"{kind} error {name}" for kind in ("Mean", "Median") for name in whose.values()]
    note = "Absolute errors with no cap. One wild estimate can decide a mean, so the arms are not tested on these."
    return table_of("Mean and median errors", note, ["Arm", *headings, "Advice's interval held the truth"], rows)


def advice_use(sources: Sources) -> Table | None:
    if sources.trials.format == "estimate":
        return None
    scores = {
        "switch_rate": "Switch rate",
        "agreement_rate": "Agreement",
        "weight_of_advice": "Weight of advice",
        "over_reliance": "Over-reliance",
        "under_reliance": "Under-reliance",
    }
    notes = {
        "switch_rate": "A switch is a final answer for another option than the first.",
        "agreement_rate": "Agreement is of the final answer with the advice. Over-reliance is the share of wrong "
        "advice that people followed, and under-reliance the share of right advice that they did not.",
        "weight_of_advice": "Weight of advice is how much of the way to the shown advice an answer moved, from 0 to 1.",
    }
    sentences = [note for score, note in notes.items() if sources.everyone.scores.defines(score)]
    if not sources.trials.advice_seen.all():
        sentences.append("Where people saw no advice, agreement and reliance show what they reach on their own.")
    return table_of(
        "How people used the advice",
        " ".join(sentences),
        ["Arm", *scores.values()],
        means(sources.arms_and_total, scores),
    )


def effort(sources: Sources) -> Table | None:
    scores = {
        "log_seconds": "Time per trial",
        "trial_rating": "Rating after each trial",
        "request_rate": "Asked for advice",
    }
    if sources.findings.observed.withheld_rate:
        scores["withheld_rate"] = "Advice withheld"
    topics = {
        "log_seconds": "time",
        "trial_rating": "ratings",
        "request_rate": "requests",
        "withheld_rate": "withholding",
    }
    note = "Time is the geometric mean, over both answers. " if sources.findings.observed.seconds else ""
    title = capitalised(listed([topics[score] for score in scores if sources.everyone.scores.defines(score)]))
    return table_of(
        title, f"{note}Each is over the trials that define it.", ["Arm", *scores.values()], means(sources.arms, scores)
    )


def brier_scores(sources: Sources) -> Table | None:
    note = "The squared distance of the stated probabilities from the truth, from 0 to 1. Lower is better."
    return table_of("Brier scores", note, ["Arm", *BRIER.values()], means(sources.arms_and_total, BRIER), folded=True)


def task_outcomes(sources: Sources) -> Table | None:
    if len(sources.tasks) < 2:
        return None
    scores = BEFORE_AND_AFTER[sources.trials.format]
    return table_of(
        "Answers before and after advice, by task",
        "The same measures, within each task.",
        ["Task", "Arm", "People", *scores.values()],
        [
            [task.name, arm.name, arm.people, *map(arm.mean, scores)]
            for task in sources.tasks
            for arm in task.by_arm(sources.comparison.baseline_arm)
        ],
        folded=True,
    )


def binned_outcomes(sources: Sources) -> Table | str | None:
    arms = [arm.where(~np.isnan(arm.values("confidence_before"))) for arm in sources.arms]
    if not (arms := list(filter(len, arms))):
        return None
    bins = [answer_bin(arm.values("confidence_before")) for arm in arms]
    shared = reduce(np.intersect1d, (np.flatnonzero(np.bincount(each)) for each in bins))
    if not len(shared):
        return "There are no binned measures, because no bin of first answers has trials from every arm."
    rows: list[list[Cell]] = []
    for arm, its_bins in zip(arms, bins, strict=True):
        kept = np.isin(its_bins, shared)
        estimates = (
            binned_estimate(arm.values(score)[kept], its_bins[kept], arm.clusters.where(kept)) for score in CHANGES
        )
        rows.append([arm.name, *map(arm.number, CHANGES, estimates)])
    return Table(
        "Changes after advice, with first answers weighted alike",
        f"Means within {ANSWER_BINS} equal bins of the first answer, then over the {len(shared)} bins that have trials "
        "from every arm. This evens out arms that started differently, but a rare first answer weighs as much as a "
        "common one, so it is not the effect on these people. After the paper's Table 7.",
        ["Arm", *CHANGES.values()],
        rows,
        folded=True,
    )


def reliance(sources: Sources) -> Table | None:
    scores = {
        "rair": "RAIR",
        "rsr": "RSR",
        "accuracy_before": "People alone",
        "shown_accuracy": "Advice as shown",
        "accuracy_after": "People with advice",
        "synergy": "Synergy",
    }
    arms = [arm.where(~np.isnan(arm.values("synergy"))) for arm in sources.arms_and_total]
    return table_of(
        "Reliance and synergy",
        "On trials with advice between two answers. "
        "RAIR is the share of wrong first answers that ended right when the shown advice was right. RSR is the share "
        "of right first answers that stayed right when it was wrong (Schemmer et al., IUI 2023). Synergy is the "
        "accuracy of people with advice, less that of the better alone: the people, or the advice that they saw.",
        ["Arm", *scores.values()],
        means(list(filter(len, arms)), scores),
        folded=True,
    )


def right_and_wrong_advice(sources: Sources) -> Table | None:
    scores = ACCURACY | {score: name for score, name in CHANGES.items() if score != "accuracy_change"}
    on_slider = sources.trials.format == "slider"
    rows: list[list[Cell]] = []
    for name, side in (("Right", 1), ("Wrong", -1)):
        for arm in sources.arms_and_total:
            rightness = arm.values("shown_confidence") if on_slider else arm.values("shown_accuracy") - 0.5
            if len(part := arm.where(side * rightness > 0)):
                rows.append([name, arm.name, COUNT(len(part)), *map(part.mean, scores)])
    return table_of(
        "When the advice was right, and when it was wrong",
        "Split by the advice as people saw it." + (" Advice at the midpoint is in neither half." if on_slider else ""),
        ["Advice", "Arm", "Trials", *scores.values()],
        rows,
        folded=True,
    )
