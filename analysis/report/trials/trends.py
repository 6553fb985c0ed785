"""How people changed over their trials."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis.report.exhibits import Cell, Figure, Table, table_of
from analysis.report.numbers import OUTCOME_NAMES, P_VALUE, SCOPES, capitalised, difference, listed
from analysis.report.sources import Sources
from analysis.report.style import SERIES, add_legend, chart, label
from analysis.report.text.comparison import is_clear
from analysis.report.trials.effects import as_drawn, gain_note, outcome_name
from analysis.stats import measures
from analysis.stats.arms import arm_name, in_quotes
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.intervals import Estimate
from analysis.stats.trends import PER_TRIALS, Trend

STRETCHES = 6


def trends_found(sources: Sources) -> str | None:
    """The gist of the table, which is folded."""
    trends = sources.findings.trends
    if not trends:
        return None
    clear: dict[tuple[str, str], list[str]] = {}
    for trend in trends:
        if is_clear(sources.comparison, trend):
            change = (OUTCOME_NAMES[trend.outcome], "rose" if (trend.estimate or 0) > 0 else "fell")
            clear.setdefault(change, []).append(trend.arm)
    arms = len(sources.arms)
    sentences = [
        f"{capitalised(name)} {way} over trials{'' if arms == 1 else _where(found, arms)}."
        for (name, way), found in clear.items()
    ]
    names = list(dict.fromkeys(OUTCOME_NAMES[trend.outcome] for trend in trends))
    apart = [
        each.outcome for each in trends if each.against_baseline and is_clear(sources.comparison, each.against_baseline)
    ]
    if not sentences:
        sentences = [
            f"{'No arm alone had a' if apart else 'There was no'} clear trend over trials in {listed(names, 'or')}."
        ]
    if apart:
        sentences.append(
            f"The arms' trends differed in {listed([OUTCOME_NAMES[each] for each in dict.fromkeys(apart)])}."
        )
    return " ".join(sentences + (["Trends are exploratory."] if clear or apart else []))


def _where(found: list[str], arms: int) -> str:
    if len(found) == arms:
        return " in every arm"
    return f" in {listed(list(map(in_quotes, found)))}" if len(found) < 4 else f" in {len(found)} of the {arms} arms"


def trends(sources: Sources) -> Table | None:
    scope = sources.comparison.primary_scope

    def row(trend: Trend) -> list[Cell]:
        gap = trend.against_baseline
        against = [difference(gap, scope), P_VALUE(gap.test(scope).p_holm)] if gap else [P_VALUE(None)] * 2
        own = [difference(trend, scope), P_VALUE(trend.test(scope).p_holm)]
        return [
            outcome_name(sources, trend.outcome),
            arm_name(trend.arm) if len(sources.arms) > 1 else "All",
            *own,
            *against,
        ]

    return table_of(
        "The trend over trials",
        f"The slope within people, with intervals and tests for new people on {SCOPES[scope]}. Holm's correction is "
        "over the arms. If everyone met the items in one order, a trend may be that of the items."
        + gain_note(each.outcome for each in sources.findings.trends),
        ["Outcome", "Arm", f"Change in {PER_TRIALS} trials", "Holm p", "Against the baseline", "Its Holm p"],
        list(map(row, sources.findings.trends)),
        folded=True,
    )


def over_trials(sources: Sources) -> Figure | None:
    outcome, earlier = sources.comparison.primary_outcome, sources.trials.earlier_trials
    followed = {trend.arm for trend in sources.findings.trends if trend.outcome == outcome}
    arms, score = [arm for arm in sources.arms if arm.arm in followed], OUTCOMES[outcome].score
    # Beyond this, only a few people with long sittings remain.
    usual = int(np.quantile(np.bincount(sources.trials.person), 0.75))
    if not 2 <= len(arms) <= len(SERIES) or usual < STRETCHES:
        return None
    unit = arms[0].number(score, Estimate(None)).unit.suffix.strip()
    drawing, axes = chart("Trial", capitalised(OUTCOME_NAMES[outcome]) + (unit and f" ({unit})"))
    for arm, look in zip(arms, SERIES, strict=False):
        when, values = earlier[arm.rows], arm.values(score)
        stretches = [when * STRETCHES // usual == number for number in range(STRETCHES)]
        means = {when[rows].mean() + 1: mean for rows in stretches if (mean := measures.mean(values[rows])) is not None}
        drawn = [as_drawn(arm.number(score, Estimate(mean))).value or 0 for mean in means.values()]
        axes.plot(list(means), drawn, label=f" {label(arm.name)}", **look)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    add_legend(drawing)
    note = f"Means over each of {STRETCHES} stretches of the sitting. The table of trends gives the intervals."
    return Figure("The primary outcome over trials", note, drawing)
