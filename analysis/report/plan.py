"""The plan of a study that would test the fitted policy on people."""

from matplotlib.ticker import NullLocator, StrMethodFormatter

from analysis.records.context import StudyContext
from analysis.records.fitted import Optimisation
from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import COUNT, OUTCOME_NAMES, WHOLE_PERCENT, Unit
from analysis.report.style import LINES, REFERENCE, add_legend, chart
from analysis.stats.power import ITEM_COUNTS, SIZES, TARGET_POWER, Forecast, Terms, plan_study

MONEY = Unit(2)


def power_curve(optimisation: Optimisation) -> Figure | None:
    if optimisation.gain.estimate <= 0 or optimisation.variation is None:
        return None
    forecast = Forecast(optimisation.gain, optimisation.variation, optimisation.trials_per_person)
    drawing, axes = chart("People per arm who finish", "Chance of confirming the gain", percent="y")
    for items, look in zip(reversed(ITEM_COUNTS), LINES, strict=False):
        axes.plot(SIZES, [forecast.power(size, items) for size in SIZES], label=f"{items:,} new items", **look)
    axes.axhline(TARGET_POWER, linestyle=":", **REFERENCE)
    axes.set(xscale="log", ylim=(0, 1.03))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    add_legend(drawing)
    note = (
        f"The chance that a study of the fitted policy against unchanged advice finds a gain in "
        f"{OUTCOME_NAMES[optimisation.objective]} at the 5% level, with {optimisation.trials_per_person} trials a "
        "person. It is averaged over the uncertainty of the predicted gain. Where a curve levels off, more people "
        f"cannot make up for too few items. The dotted line is {WHOLE_PERCENT(TARGET_POWER)}."
    )
    return Figure("Power of a validation study", note, drawing)


def study_sizes(optimisation: Optimisation, context: StudyContext) -> Table | str:
    terms = Terms.of(context)
    plan = plan_study(optimisation, terms)
    if optimisation.verdict == "no_evidence" and not plan.advised:
        return plan.reason
    rows: list[list[Cell]] = [
        [
            COUNT(row.people_per_arm),
            COUNT(row.to_recruit),
            *([] if context.cost_cents is None else [MONEY(row.cost_cents / 100)]),
            *map(WHOLE_PERCENT, row.powers.values()),
            "Advised" if row == plan.advised else "" if row.affordable else "Over budget",
        ]
        for row in plan.rows
    ]
    cost = [] if context.cost_cents is None else [f"Cost ({context.currency})" if context.currency else "Cost"]
    powers = [f"Power on {items:,} items" for items in plan.item_counts]
    caveat = " The powers take new people to be like these few." if optimisation.these_people_only else ""
    return Table(
        "Sizes of a validation study",
        f"Two arms, allowing for {WHOLE_PERCENT(terms.dropout)} dropout. {plan.reason}{caveat}",
        ["People per arm", "To recruit in all", *cost, *powers, "Note"],
        rows,
    )
