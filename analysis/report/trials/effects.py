"""Each arm against the baseline arm, and beside what was predicted for it."""

import textwrap
from collections.abc import Iterable, Sequence

from matplotlib.ticker import MaxNLocator

from analysis.records.context import Outcome
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import (
    AS_GAIN,
    COUNT,
    GAIN_NOTE,
    OUTCOME_NAMES,
    P_VALUE,
    SCOPES,
    Number,
    capitalised,
    difference,
    effect_word,
    gain_in,
)
from analysis.report.sources import Sources
from analysis.report.style import DOTS, REFERENCE, add_legend, chart, label, whiskers
from analysis.report.text.procedure import condition
from analysis.stats.arms import Effect, arm_name, in_quotes
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference
from analysis.stats.intervals import Estimate
from analysis.stats.validation import GAINS

MOST_ARMS_DRAWN, LABEL_WIDTH = 12, 20
TIME_NOTE = "Time is compared as a ratio of geometric means."


def test_headings(sources: Sources, *, every_outcome: bool = False) -> list[str]:
    """For a table of the primary outcome, unless it is of every one."""
    first = "Effect" if every_outcome else effect_word(sources.comparison.primary_outcome).capitalize()
    other = next(scope for scope in SCOPES if scope != sources.comparison.primary_scope)
    return [first, "p", "Holm p", f"On {SCOPES[other]}", "Its Holm p"]


def test_cells(sources: Sources, effect: Difference) -> list[Cell]:
    primary = sources.comparison.primary_scope
    other = next(scope for scope in SCOPES if scope != primary)
    return [
        *(difference(effect, primary), P_VALUE(effect.test(primary).p_value), P_VALUE(effect.test(primary).p_holm)),
        *(difference(effect, other), P_VALUE(effect.test(other).p_holm)),
    ]


def outcome_name(sources: Sources, outcome: Outcome) -> str:
    """As it heads a row of effects."""
    name = f"Gain in {OUTCOME_NAMES[outcome]}" if outcome == AS_GAIN else capitalised(OUTCOME_NAMES[outcome])
    return name + (" (primary)" if outcome == sources.comparison.primary_outcome else "")


def gain_note(outcomes: Iterable[Outcome]) -> str:
    """To end a table's note, if any of its effects is a gain."""
    return f" {GAIN_NOTE}" if AS_GAIN in outcomes else ""


def reading(sources: Sources) -> str:
    if sources.validation and sources.validation.verdict is None:
        return "The study has not reached its planned size, so these are interim figures and no test."
    if sources.comparison.randomised:
        return "The arms were assigned at random."
    return "The arms are not known to be randomised, so a difference does not show what caused it."


def conditions(sources: Sources) -> Table | None:
    described = {arm.name: condition(sources, arm) for arm in sources.arms}
    if len(set(described.values())) < 2:
        return None
    return Table("What each arm met", sources.context.design, ["Arm", "Condition"], list(described.items()))


def primary_effects(sources: Sources) -> Table | None:
    comparison = sources.comparison
    outcome = comparison.primary_outcome
    if not (effects := comparison.of(outcome)):
        return None
    by_arm = {effect.arm: test_cells(sources, effect) for effect in effects}
    baseline, nothing = effects[0].baseline_arm, [P_VALUE(None)] * len(test_headings(sources))
    rows: list[list[Cell]] = [
        [arm.name, arm.people, arm.mean(OUTCOMES[outcome].score), *by_arm.get(arm.arm or "", nothing)]
        for arm in sorted(sources.arms, key=lambda arm: arm.arm != baseline)
    ]
    return Table(
        f"{capitalised(OUTCOME_NAMES[outcome])} in each arm, against {in_quotes(baseline or '')}",
        f"Means are over trials and are not adjusted, so the {effect_word(outcome)} need not be theirs. "
        + _method(sources, effects),
        ["Arm", "People", "Mean", *test_headings(sources)],
        rows,
    )


def arm_effects(sources: Sources) -> Table | None:
    if not (effects := _primary_first(sources)):
        return None
    against = any(effect.baseline_arm != sources.comparison.baseline_arm for effect in effects)
    rows: list[list[Cell]] = [
        [
            outcome_name(sources, effect.outcome),
            arm_name(effect.arm),
            *([arm_name(effect.baseline_arm or "")] if against else []),
            *test_cells(sources, effect),
            *map(COUNT, (effect.participants, effect.baseline_participants)),
        ]
        for effect in effects
    ]
    headings = [
        "Outcome",
        "Arm",
        *(["Against"] if against else []),
        *test_headings(sources, every_outcome=True),
        "People",
        "People in baseline",
    ]
    title = (
        f"Every outcome: each arm against {'its baseline' if against else in_quotes(sources.comparison.baseline_arm)}"
    )
    return Table(title, _method(sources, effects), headings, rows, folded=True)


def first_block_effects(sources: Sources) -> Table | None:
    if not (effects := sources.comparison.first_block):
        return None
    return Table(
        f"{capitalised(OUTCOME_NAMES[effects[0].outcome])} in people's first arm alone",
        "A comparison within people assumes that no arm's effect lasts into the next block. This one is between "
        f"people, so it is far less precise, and needs no such assumption.{gain_note([effects[0].outcome])}",
        ["Arm", "People", *test_headings(sources)],
        [[arm_name(each.arm), COUNT(each.participants), *test_cells(sources, each)] for each in effects],
        folded=True,
    )


def predicted_difference(sources: Sources, effect: Effect) -> Number | None:
    plan = sources.context.validation
    if plan is None or effect.arm not in plan.predictions or effect.outcome not in GAINS:
        return None
    return gain_in(effect.outcome, getattr(plan.predictions[effect.arm].gains, GAINS[effect.outcome]))


def predicted_and_observed(sources: Sources) -> Table | None:
    scope = sources.comparison.primary_scope
    pairs = [(effect, predicted_difference(sources, effect)) for effect in _primary_first(sources)]
    rows = [
        (outcome_name(sources, effect.outcome), arm_name(effect.arm), predicted, difference(effect, scope))
        for effect, predicted in pairs
        if predicted
    ]
    note = f"Against the baseline arm. {GAIN_NOTE} The predictions were recorded before recruiting. {reading(sources)}"
    headings = ["Outcome", "Arm", "Predicted", "Observed"]
    return Table("Predicted beside observed", note, headings, rows) if rows else None


def primary_outcome(sources: Sources) -> Figure | None:
    outcome, scope = sources.comparison.primary_outcome, sources.comparison.primary_scope
    effects = sources.comparison.of(outcome)[:MOST_ARMS_DRAWN]
    # Crossed factors have a figure of their own.
    if not effects or sources.comparison.of_factors(outcome):
        return None
    observed = {row: difference(effect, scope) for row, effect in enumerate(effects)}
    unit = observed[0].unit
    better = {-1: "; lower is better", 0: "", 1: "; higher is better"}[
        1 if outcome == AS_GAIN else OUTCOMES[outcome].better
    ]
    measure = f"{effect_word(outcome).capitalize()} in {OUTCOME_NAMES[outcome]}"
    xlabel = f"{measure}{unit.suffix and f' ({unit.suffix.strip()})'}\nagainst baseline{better}"
    drawing, axes = chart(xlabel, "Arm", height=1.5 + 0.35 * len(effects))
    predicted = {row: each for row, effect in enumerate(effects) if (each := predicted_difference(sources, effect))}
    series = [("Observed", observed, DOTS[0], 0.0)]
    if predicted:
        series = [("Observed", observed, DOTS[0], -0.13), ("Predicted", predicted, DOTS[1] | {"mfc": "w"}, 0.13)]
    for name, numbers, look, offset in series:
        scaled = list(map(as_drawn, numbers.values()))
        values, rows = [each.value or 0 for each in scaled], [row + offset for row in numbers]
        axes.errorbar(values, rows, xerr=whiskers(scaled), label=name, **look)
    axes.axvline(0, **REFERENCE)
    axes.set_yticks(range(len(effects)), [wrapped(arm_name(effect.arm)) for effect in effects])
    axes.set_ylim(len(effects) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(4))
    if predicted:
        add_legend(drawing)
    shown = f" The first {MOST_ARMS_DRAWN} arms are shown." if len(sources.arms) > MOST_ARMS_DRAWN + 1 else ""
    baseline = in_quotes(effects[0].baseline_arm or "")
    note = f"Against {baseline}, with 95% intervals for new people on {SCOPES[scope]}.{gain_note([outcome])} "
    note += reading(sources) + shown
    return Figure("The primary outcome in each arm", note, drawing)


def as_drawn(number: Number) -> Estimate:
    """In the unit that the tables use."""
    return Estimate(*(end and end * number.unit.factor for end in (number.value, number.low, number.high)))


def wrapped(name: str) -> str:
    return textwrap.fill(label(name), LABEL_WIDTH)


def uncompared(sources: Sources) -> str | None:
    return " ".join(sources.comparison.notes) or None


def _primary_first(sources: Sources) -> list[Effect]:
    return sorted(sources.comparison.effects, key=lambda effect: effect.outcome != sources.comparison.primary_outcome)


def _method(sources: Sources, effects: Sequence[Effect]) -> str:
    within, adjusted = (
        [getattr(each, name) for each in effects] for name in ("within_people", "adjusted_for_first_answers")
    )
    how = ", within people" if all(within) else ", within people where they met both" if any(within) else ""
    if any(adjusted):
        how += ", adjusted for first answers" + ("" if all(adjusted) else " where the arms cannot have affected them")
    outcomes = {each.outcome for each in effects}
    selected = "weight-of-advice" in outcomes and any(
        0 < (arm.observed.advice_rate or 0) < 1 for arm in sources.findings.arms
    )
    scope = SCOPES[sources.comparison.primary_scope]
    sentences = [
        "" if outcomes == {AS_GAIN} else "A difference is the arm minus its baseline.",
        gain_note(outcomes).strip(),
        f"Each person counts once, allowing for any shared items{how}.",
        f"The first interval and test are the primary ones, for new people on {scope}.",
        "Holm's correction is over the arms, within each outcome; the intervals are not corrected.",
        TIME_NOTE if "time" in outcomes else "",
        "Weight of advice is on the trials with advice, so a difference may come from which those were."
        if selected
        else "",
        reading(sources),
    ]
    return " ".join(filter(None, sentences))
