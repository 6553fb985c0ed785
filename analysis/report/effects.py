"""Each arm against the baseline arm, and beside what was predicted for it."""

import textwrap

from matplotlib.ticker import MaxNLocator

from analysis.records.context import Outcome, Scope
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import CHANGE_IN, COUNT, OUTCOME_NAMES, P_VALUE, Number
from analysis.report.sources import Sources
from analysis.report.style import DOTS, REFERENCE, add_legend, chart, label, whiskers
from analysis.stats.arms import Effect, arm_name, in_quotes
from analysis.stats.effects import OUTCOMES
from analysis.stats.intervals import Estimate
from analysis.stats.validation import GAINS

MOST_ARMS_DRAWN, LABEL_WIDTH = 12, 20
SCOPES: dict[Scope, str] = {"new-items": "new items", "these-items": "these items"}


def difference(effect: Effect, scope: Scope) -> Number:
    return CHANGE_IN[effect.outcome](effect.estimate, effect.test(scope).low, effect.test(scope).high)


def predicted_difference(sources: Sources, effect: Effect) -> Number | None:
    """The recorded prediction as a change, like the observed one: a gain in log loss is a fall."""
    plan = sources.context.validation
    if plan is None or effect.arm not in plan.predictions:
        return None
    gain = getattr(plan.predictions[effect.arm].gains, GAINS[effect.outcome])
    ends = (-gain.estimate, -gain.high, -gain.low) if effect.outcome == "log-loss" else dict(gain).values()
    return CHANGE_IN[effect.outcome](*ends)


def arm_effects(sources: Sources) -> Table | None:
    if not sources.comparison.effects:
        return None
    primary = sources.comparison.primary_scope
    other = next(scope for scope in SCOPES if scope != primary)

    def row(effect: Effect) -> list[Cell]:
        return [
            _outcome_name(sources, effect.outcome),
            arm_name(effect.arm),
            difference(effect, primary),
            P_VALUE(effect.test(primary).p_value),
            P_VALUE(effect.test(primary).p_holm),
            *map(COUNT, (effect.participants, effect.baseline_participants)),
            difference(effect, other),
            P_VALUE(effect.test(other).p_holm),
        ]

    return Table(
        f"Each arm against {in_quotes(sources.comparison.baseline_arm)}",
        "The arm's final answers minus the baseline arm's, adjusted for first answers, with each person counting once. "
        f"The first interval and test are the primary ones, for new people on {SCOPES[primary]}. "
        "Holm's correction is over the arms, within each outcome; the intervals are not corrected. "
        + _reading(sources),
        [
            *("Outcome", "Arm", "Difference", "p", "Holm p", "People", "People in baseline"),
            *(f"On {SCOPES[other]}", "Its Holm p"),
        ],
        list(map(row, _primary_first(sources))),
    )


def predicted_and_observed(sources: Sources) -> Table | None:
    scope = sources.comparison.primary_scope
    pairs = [(effect, predicted_difference(sources, effect)) for effect in _primary_first(sources)]
    rows = [
        (_outcome_name(sources, effect.outcome), arm_name(effect.arm), predicted, difference(effect, scope))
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
    observed = {row: difference(effect, sources.comparison.primary_scope) for row, effect in enumerate(effects)}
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
    whom = f"new people on {SCOPES[sources.comparison.primary_scope]}"
    note = f"Against {baseline}, adjusted for first answers, with 95% intervals for {whom}. {_reading(sources)}{shown}"
    return Figure("The primary outcome in each arm", note, drawing)


def uncompared(sources: Sources) -> str | None:
    return " ".join(sources.comparison.notes) or None


def _primary_first(sources: Sources) -> list[Effect]:
    outcomes = sorted(OUTCOMES, key=lambda outcome: outcome != sources.comparison.primary_outcome)
    return [effect for outcome in outcomes for effect in sources.comparison.of(outcome)]


def _outcome_name(sources: Sources, outcome: Outcome) -> str:
    return OUTCOME_NAMES[outcome].capitalize() + (" (primary)" if outcome == sources.comparison.primary_outcome else "")


def _reading(sources: Sources) -> str:
    if sources.validation and sources.validation.verdict is None:
        return "The study has not reached its planned size, so these are interim figures and no test."
    if sources.comparison.randomised:
        return "People were assigned to the arms at random."
    return "The arms are not known to be randomised, so a difference does not show what caused it."
