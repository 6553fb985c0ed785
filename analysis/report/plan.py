"""The plan of a study that would test the fitted policy on people."""

from matplotlib.ticker import NullLocator, StrMethodFormatter

from analysis.records.context import StudyContext
from analysis.records.fitted import Optimisation
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import COUNT, OUTCOME_NAMES, WHOLE_PERCENT, Unit
from analysis.report.style import REFERENCE, SERIES, add_legend, chart
from analysis.stats.power import TARGET_POWER, USUAL_DROPOUT, Plan, plan_study

HIGHEST_DROPOUT = 0.9
SIZES_LISTED = (50, 100, 200, 500, 1000, 3000)
MONEY = Unit(2)


def expected_dropout(context: StudyContext) -> float:
    """The study's own dropout, where it is known."""
    left = sum(flow.dropped_out for flow in context.flow.values())
    ended = left + sum(flow.completed for flow in context.flow.values())
    return min(left / ended, HIGHEST_DROPOUT) if ended else USUAL_DROPOUT


def validation_plan(optimisation: Optimisation, context: StudyContext) -> Plan:
    return plan_study(
        optimisation,
        dropout=expected_dropout(context),
        cost_cents=context.cost_cents or 0,
        budget_cents=context.budget_cents,
    )


def power_curve(optimisation: Optimisation) -> Figure | None:
    points = optimisation.power_curve
    if optimisation.gain.estimate <= 0:
        return None
    drawing, axes = chart("People per arm who finish", "Predicted power", percent="y")
    sizes = [point.people_per_arm for point in points]
    axes.plot(sizes, [point.power for point in points], label="At the predicted effect", **SERIES[0])
    axes.plot(sizes, [point.power_at_half for point in points], label="At half of it", **SERIES[1])
    axes.axhline(TARGET_POWER, linestyle=":", label=f"{WHOLE_PERCENT(TARGET_POWER)} power", **REFERENCE)
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    add_legend(drawing)
    note = (
        f"The chance that a study of the fitted policy against unchanged advice finds a difference in "
        f"{OUTCOME_NAMES[optimisation.objective]} at the 5% level, with {optimisation.trials_per_person} trials a "
        "person. It comes from simulating studies and applying this report's own test."
    )
    if optimisation.verdict != "gain":
        note += " There is no evidence that the effect is real."
    return Figure("Power of a validation study", note, drawing)


def study_sizes(optimisation: Optimisation, context: StudyContext) -> Table | str:
    plan = validation_plan(optimisation, context)
    if optimisation.verdict != "gain":
        return plan.reason
    rows: list[list[Cell]] = [
        [
            COUNT(row.people_per_arm),
            COUNT(row.to_recruit),
            *([] if context.cost_cents is None else [MONEY(row.cost_cents / 100)]),
            WHOLE_PERCENT(row.power),
            WHOLE_PERCENT(row.power_at_half),
            "Advised" if row == plan.advised else "" if row.affordable else "Over budget",
        ]
        for row in plan.rows
        if row == plan.advised or row.people_per_arm in SIZES_LISTED
    ]
    cost = [] if context.cost_cents is None else [f"Cost ({context.currency})" if context.currency else "Cost"]
    return Table(
        "Sizes of a validation study",
        f"Two arms, allowing for {WHOLE_PERCENT(expected_dropout(context))} dropout. {plan.reason}",
        ["People per arm", "To recruit in all", *cost, "Predicted power", "At half the effect", "Note"],
        rows,
    )
