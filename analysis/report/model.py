"""The third part of the report: how well the behaviour model predicts people that it has not seen."""

import numpy as np

from analysis.data.scale import probability
from analysis.records.fitted import Training
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import CHANGE, DECIMAL, PERCENT, POINTS
from analysis.report.style import BLUE, DIVERGING, INK, LINES, REFERENCE, add_legend, chart

MODEL_NAMES = {
    "adaptive": "Adaptive model",
    "paper": "The paper's model",
    "linear": "Linear baseline",
    "constant": "Constant baseline",
}
SCORES = ("activation_auc", "integration_rmse", "integration_r2")
ADVICE_AXIS = "Probability that the shown advice\ngave to the person's first choice"


def model_quality(training: Training) -> Table:
    rows: list[list[Cell]] = [
        [
            MODEL_NAMES[scores.name],
            *(DECIMAL(getattr(scores, name), *scores.intervals.get(name) or ()) for name in SCORES),
        ]
        for scores in (training.model, *training.alternatives)
    ]
    return Table(
        f"Prediction of {training.held_out}",
        f"Out of fold, in {training.folds}. The first row is the model that this report "
        "uses; the linear baseline is regression on the paper's features. Activation is whether the answer moves, and "
        "an AUC of 0.5 is chance. Integration is how far it then moves, on the \N{MINUS SIGN}1 to 1 scale.",
        ["Model", "Activation AUC", "Integration RMSE", "Integration R\N{SUPERSCRIPT TWO}"],
        rows,
    )


def backtest(training: Training) -> Table:
    test = training.backtest
    rows: list[list[Cell]] = []
    for name, measure, unit, change in (
        ("Final accuracy", "accuracy", PERCENT, POINTS),
        ("Final log loss", "log_loss", DECIMAL, CHANGE),
        ("Activation", "activation_rate", PERCENT, POINTS),
    ):
        seen, guess = getattr(test, f"observed_{measure}"), getattr(test, f"simulated_{measure}")
        rows.append([name, unit(seen), unit(guess), change(guess - seen, *test.error_intervals.get(measure) or ())])
    return Table(
        "Backtest",
        f"The model simulates {training.held_out} under the advice that was really shown. Where a clear error "
        "remains after the model's correction, the intervals of predicted gains are widened to allow for it.",
        ["Measure", "Observed", "Predicted", "Error"],
        rows,
    )


def activation_curve(training: Training) -> Figure:
    drawing, axes = chart(ADVICE_AXIS, "Share of answers that moved", percent="xy")
    bins = training.activation_curve
    advice = probability([each.advice for each in bins])
    sizes = np.array([each.trials for each in bins])
    areas = 6 + 44 * sizes / sizes.max()
    axes.scatter(advice, [each.observed for each in bins], areas, color=BLUE, lw=0, label="Observed")
    axes.plot(advice, [each.predicted for each in bins], label="Predicted", **LINES[1])
    axes.axvline(0.5, **REFERENCE)
    axes.set(xlim=(-0.02, 1.02), ylim=(0, min(1.02, axes.get_ylim()[1] + 0.05)))
    add_legend(drawing)
    note = (
        "Left of the line, the advice disagreed with the person. Larger dots hold more trials, "
        f"and the predictions are for {training.held_out}."
    )
    return Figure("Activation against advice", note, drawing)


def integration_map(training: Training) -> Figure | str:
    grid = training.integration_map
    points = np.array(grid.change, dtype=float) * 50
    if np.isnan(points).all():
        return "Too few trials were activated to map how far answers move."
    drawing, axes = chart(ADVICE_AXIS, "Confidence of the first answer", percent="xy")
    advice, first, limit = probability(grid.advice), probability(grid.first_answers), np.nanmax(np.abs(points))
    mesh = axes.pcolormesh(advice, first, points, cmap=DIVERGING, vmin=-limit, vmax=limit, edgecolors="white", lw=0.4)
    for marker, marked in (("+", points > 0), ("_", points < 0)):
        rows, columns = np.nonzero(marked)
        colours = np.where(np.abs(points[marked]) > 0.7 * limit, "white", INK).tolist()
        axes.scatter(advice[columns], first[rows], 10, colours or None, marker=marker, linewidths=0.6)
    bar = drawing.colorbar(mesh, label="Predicted move (points of probability)")
    bar.outline.set_visible(False)
    bar.solids.set(rasterized=False, edgecolor="face")  # type: ignore[union-attr]
    note = (
        "The predicted move of an answer that moves at all. A plus strengthens the first choice, and a minus goes "
        "against it. Empty cells have too few trials."
    )
    return Figure("Integration over first answer and advice", note, drawing)
