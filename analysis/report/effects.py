"""Each arm against the baseline arm, and beside what was predicted for it."""

import textwrap

from matplotlib.ticker import MaxNLocator

from analysis.records.context import Outcome
from analysis.report.exhibits import Figure, Table
from analysis.report.numbers import CHANGE_IN, COUNT, OUTCOME_NAMES, P_VALUE, Number
from analysis.report.sources import Sources
from analysis.report.style import DOTS, REFERENCE, add_legend, chart, label, whiskers
from analysis.stats.arms import OUTCOMES, Effect, arm_name, in_quotes
from analysis.stats.intervals import Estimate

MOST_ARMS_DRAWN, LABEL_WIDTH = 12, 20
GAINS = {"log-loss": "log_loss", "accuracy": "accuracy", "confidence": "confidence", "activation": "activation_rate"}


def difference(effect: Effect) -> Number:
    return CHANGE_IN[effect.outcome](effect.estimate, effect.low, effect.high)


def predicted_difference(sources: Sources, effect: Effect) -> Number | None:
    """The recorded prediction as a change, like the observed one: a gain in log loss is a fall."""
    if effect.arm not in sources.context.predictions:
        return None
    gain = getattr(sources.context.predictions[effect.arm].gains, GAINS[effect.outcome])
    ends = (-gain.estimate, -gain.high, -gain.low) if effect.outcome == "log-loss" else dict(gain).values()
    return CHANGE_IN[effect.outcome](*ends)


def arm_effects(sources: Sources) -> Table | None:
    if not sources.comparison.effects:
        return None
    return Table(
        f"Each arm against {in_quotes(sources.comparison.baseline_arm)}",
        "The arm's final answers minus the baseline arm's, adjusted for first answers, with each person counting once. "
        "Holm's correction is over the arms, within each outcome; the intervals are not corrected. "
        + _reading(sources),
        ["Outcome", "Arm", "Difference", "p", "Holm p", "People", "People in baseline"],
        [
            [
                _outcome_name(sources, effect.outcome),
                arm_name(effect.arm),
                difference(effect),
                P_VALUE(effect.p_value),
                P_VALUE(effect.p_holm),
                COUNT(effect.participants),
                COUNT(effect.baseline_participants),
            ]
            for effect in _primary_first(sources)
        ],
    )


def predicted_and_observed(sources: Sources) -> Table | None:
    pairs = [(effect, predicted_difference(sources, effect)) for effect in _primary_first(sources)]
    rows = [
        (_outcome_name(sources, effect.outcome), arm_name(effect.arm), predicted, difference(effect))
        for effect, predicted in pairs
        if predicted
    ]
    note = f"Differences from the baseline arm. The predictions were recorded before recruiting. {_reading(sources)}"
    headings = ["Outcome", "Arm", "Predicted difference", "Observed difference"]
    return Table("Predicted beside observed", note, headings, rows) if rows else None


def primary_outcome(sources: Sources) -> Figure | None:
    outcome = sources.comparison.primary_outcome
    effects = [effect for effect in sources.comparison.of(outcome) if effect.estimate is not None][:MOST_ARMS_DRAWN]
    if not effects:
        return None
    units = " (points)" if CHANGE_IN[outcome].suffix else ""
    better = {"log-loss": "; lower is better", "activation": ""}.get(outcome, "; higher is better")
    xlabel = f"Difference in {OUTCOME_NAMES[outcome]}{units}\nfrom baseline{better}"
    drawing, axes = chart(xlabel, "Arm", height=1.5 + 0.35 * len(effects))
    observed = dict(enumerate(map(difference, effects)))
    predicted = {row: each for row, effect in enumerate(effects) if (each := predicted_difference(sources, effect))}
    series = [("Observed", observed, DOTS[0], 0.0)]
    if predicted:
        series = [("Observed", observed, DOTS[0], -0.13), ("Predicted", predicted, DOTS[1] | {"mfc": "w"}, 0.13)]
    for name, numbers, look, offset in series:
        ends = [(number.value, number.low, number.high) for number in numbers.values()]
        scaled = [Estimate(*(end and end * CHANGE_IN[outcome].factor for end in each)) for each in ends]
        values, rows = [each.value or 0 for each in scaled], [row + offset for row in numbers]
        axes.errorbar(values, rows, xerr=whiskers(scaled), label=name, **look)
    axes.axvline(0, **REFERENCE)
    axes.set_yticks(
        range(len(effects)), [textwrap.fill(label(arm_name(effect.arm)), LABEL_WIDTH) for effect in effects]
    )
    axes.set_ylim(len(effects) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if predicted:
        add_legend(drawing)
    shown = f" The first {MOST_ARMS_DRAWN} arms are shown." if len(sources.arms) > MOST_ARMS_DRAWN + 1 else ""
    baseline = in_quotes(sources.comparison.baseline_arm)
    note = f"Against {baseline}, adjusted for first answers, with 95% intervals. {_reading(sources)}{shown}"
    return Figure("The primary outcome in each arm", note, drawing)


def uncompared(sources: Sources) -> str | None:
    return " ".join(sources.comparison.notes) or None


def _primary_first(sources: Sources) -> list[Effect]:
    outcomes = sorted(OUTCOMES, key=lambda outcome: outcome != sources.comparison.primary_outcome)
    return [effect for outcome in outcomes for effect in sources.comparison.of(outcome)]


def _outcome_name(sources: Sources, outcome: Outcome) -> str:
    return OUTCOME_NAMES[outcome].capitalize() + (" (primary)" if outcome == sources.comparison.primary_outcome else "")


def _reading(sources: Sources) -> str:
    if sources.context.randomised:
        return "People were assigned to the arms at random."
    return "The arms are not known to be randomised, so a difference does not show what caused it."
