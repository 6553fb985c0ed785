"""The fourth part of the report, in tables: what each policy shows, and what it is predicted to do."""

import numpy as np

from analysis.data.scale import probability
from analysis.records.fitted import Band, Optimisation, Outcomes, Prediction
from analysis.report.exhibits import Cell, Table
from analysis.report.numbers import DECIMAL, GAIN_NOTE, GAP, OUTCOME_NAMES, PERCENT, WHOLE_PERCENT, gain_in

POLICY_NAMES = {
    "identity": "Unchanged",
    "fitted": "Fitted",
    "aligned": "Aligned (honest)",
    "paper": "The paper's curve",
    "step-0.50": "Step at 75%",
    "step-0.95": "Step at 97.5%",
}
EXAMPLE_ADVICE = np.array([0.1, 0.2, 0.4, 0.6, 0.8, 0.9])
TRUE_70 = 0.4
PREDICTED = "These are the model's predictions, not measurements."


def first_answer_name(band: Band) -> str:
    """The person whom a band's curve is for."""
    if not band.response_1:
        return "undecided"
    side = "agrees" if band.response_1 > 0 else "disagrees"
    return f"{side}, {WHOLE_PERCENT(float(probability(abs(band.response_1))))} sure"


def shown_confidence(optimisation: Optimisation) -> Table:
    rows: list[list[Cell]] = []
    for band in optimisation.bands:
        shown = optimisation.fitted_policy.show(EXAMPLE_ADVICE, band.response_1)
        ends = (np.interp(EXAMPLE_ADVICE, band.advice, end) for end in (band.low, band.high))
        name = "Fitted" if band.response_1 is None else f"Fitted; person {first_answer_name(band)}"
        rows.append([name, *(PERCENT(*each) for each in probability([shown, *ends]).T)])
    for other in optimisation.compared:
        if other.name not in ("identity", "fitted"):
            name = POLICY_NAMES[other.name] + ("; person undecided" if other.policy.needs_first_answer else "")
            rows.append([name, *map(PERCENT, probability(other.policy.show(EXAMPLE_ADVICE, 0.0)))])
    return Table(
        "What each policy shows",
        "Each column is a confidence that the AI holds, and each cell is the confidence that the person would see. "
        "Beneath the fitted policy is its range over refits on resampled people and items, not a 95% interval.",
        ["Policy", *(f"A true {WHOLE_PERCENT(each)}" for each in probability(EXAMPLE_ADVICE))],
        rows,
    )


def predicted_gains(optimisation: Optimisation) -> Table:
    def row(prediction: Prediction) -> list[Cell]:
        gains = prediction.gains
        return [
            POLICY_NAMES[prediction.name],
            gain_in("log-loss", gains.log_loss),
            gain_in("accuracy", gains.accuracy),
            gain_in("confidence", gains.confidence),
            gain_in("activation", gains.activation_rate),
            GAP(prediction.distortion / 2),
            PERCENT(prediction.share_outside_data),
        ]

    changes = ["gain in log loss", "gain in accuracy", "gain in confidence", "rise in activation"]
    return Table(
        "Predicted effect of each policy",
        f"Against unchanged advice, for {optimisation.scope}. {GAIN_NOTE} {PREDICTED} "
        "A fitted policy is scored on trials and items that took no part in fitting it. "
        "Distortion is the mean gap between the shown probability and the AI's own. The last column is the share of "
        "shown advice outside the range that the data explored, where the model can only extrapolate.",
        ["Policy", *(f"Predicted {change}" for change in changes), "Distortion", "Outside the data"],
        [row(prediction) for prediction in optimisation.compared if prediction.name != "identity"],
    )


def across_tasks(optimisation: Optimisation) -> Table | None:
    rows: list[list[Cell]] = [
        [
            each.task or "(no task)",
            PERCENT(float(probability(each.policy.show(TRUE_70, 0.0)))),
            gain_in(optimisation.objective, each.gain),
            each.verdict.replace("_", " ").capitalize(),
        ]
        for each in optimisation.transfers
    ]
    note = f"Each row's policy was fitted on the other tasks, and scored with a model of this task alone. {PREDICTED}"
    headings = ["Task", "Shows a true 70% as", f"Predicted gain in {OUTCOME_NAMES[optimisation.objective]}", "Verdict"]
    return Table("A policy from the other tasks, on each task", note, headings, rows) if rows else None


def predicted_outcomes(optimisation: Optimisation) -> Table:
    def row(prediction: Prediction) -> list[Cell]:
        splits: list[Outcomes | None] = [
            prediction.outcomes,
            prediction.when_advice_right,
            prediction.when_advice_wrong,
        ]
        return [
            POLICY_NAMES[prediction.name],
            *(PERCENT(split.accuracy if split else None) for split in splits),
            *(DECIMAL(split.log_loss if split else None) for split in splits),
        ]

    splits = ["overall", "if advice right", "if advice wrong"]
    return Table(
        "Predicted final answers, when the advice is right and when it is wrong",
        f"{PREDICTED} Bolder advice tends to gain when it is right, and to lose when it is wrong.",
        ["Policy", *(f"Predicted {measure} {split}" for measure in ("accuracy", "log loss") for split in splits)],
        list(map(row, optimisation.compared)),
    )
