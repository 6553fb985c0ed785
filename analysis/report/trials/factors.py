"""Main effects and interactions, where the arms cross factors."""

from collections.abc import Sequence
from typing import Any

from analysis.report.exhibits import Cell, Figure, Table
from analysis.report.numbers import OUTCOME_NAMES, SCOPES, Number, capitalised
from analysis.report.sources import Sources
from analysis.report.style import SERIES, add_legend, chart, label, whiskers
from analysis.report.text.comparison import contrast_name, term_name
from analysis.report.trials.effects import (
    as_drawn,
    gain_note,
    outcome_name,
    reading,
    test_cells,
    test_headings,
    wrapped,
)
from analysis.stats.comparing.factors import Crossing, FactorEffect
from analysis.stats.comparing.outcomes import OUTCOMES

MOST_SERIES = 10


def factor_effects(sources: Sources) -> Table | None:
    outcome = sources.comparison.primary_outcome
    if not (effects := sources.comparison.of_factors(outcome)):
        return None
    title = f"Main effects and interactions in {OUTCOME_NAMES[outcome]}"
    return Table(
        title,
        _note(sources, effects),
        ["Factors", "Contrast", *test_headings(sources)],
        [_row(sources, effect) for effect in effects],
    )


def all_factor_effects(sources: Sources) -> Table | None:
    if not (effects := sources.comparison.factor_effects):
        return None
    rows = [[outcome_name(sources, effect.outcome), *_row(sources, effect)] for effect in effects]
    title = "Every outcome: main effects and interactions"
    return Table(
        title,
        _note(sources, effects),
        ["Outcome", "Factors", "Contrast", *test_headings(sources, every_outcome=True)],
        rows,
        folded=True,
    )


def factor_means(sources: Sources) -> Figure | None:
    outcome = sources.comparison.primary_outcome
    crossing = sources.comparison.of_factors(outcome) and Crossing.of(sources.design, sources.comparison.baseline_arm)
    if not crossing:
        return None
    across = max(crossing.levels, key=lambda name: len(crossing.levels[name]))
    levels = crossing.levels[across]
    series: dict[str, dict[int, Number]] = {}
    for arm in (each for each in sources.arms if each.arm in crossing.arms):
        own = dict(crossing.arms[arm.arm or ""])
        place = levels.index(own.pop(across))
        series.setdefault(", ".join(own.values()), {})[place] = arm.mean(OUTCOMES[outcome].score)
    if len(series) > MOST_SERIES:
        return None
    unit = sources.everyone.mean(OUTCOMES[outcome].score).unit.suffix.strip()
    drawing, axes = chart(label(across), capitalised(OUTCOME_NAMES[outcome]) + (unit and f" ({unit})"))
    for number, (name, means) in enumerate(series.items()):
        drawn = {place: as_drawn(means[place]) for place in sorted(means) if means[place].value is not None}
        places = [place + 0.3 * (number - (len(series) - 1) / 2) / len(series) for place in drawn]
        look: dict[str, Any] = SERIES[number % len(SERIES)] | ({"mfc": "w"} if number >= len(SERIES) else {})
        values = [each.value or 0 for each in drawn.values()]
        # Matplotlib leaves a label out of the legend if it begins with an underscore.
        axes.errorbar(places, values, whiskers(list(drawn.values())), elinewidth=0.7, label=f" {label(name)}", **look)
    axes.set_xticks(range(len(levels)), list(map(wrapped, levels)))
    axes.set_xlim(-0.5, len(levels) - 0.5)
    add_legend(drawing)
    others = " and ".join(name for name in crossing.levels if name != across)
    note = (
        f"One line for each level of {others}. Lines that are not parallel suggest an interaction. The 95% intervals "
        "are of each mean, for new people on new items; differences are often known more precisely."
    )
    return Figure("The primary outcome in each arm", note, drawing)


def _row(sources: Sources, effect: FactorEffect) -> list[Cell]:
    return [term_name(effect), contrast_name(effect), *test_cells(sources, effect)]


def _note(sources: Sources, effects: Sequence[FactorEffect]) -> str:
    within = [each.within_people for each in effects]
    how = "All are within people. " if all(within) else "Those that vary within people are compared within them. "
    return (
        "A main effect is averaged over the other factors' levels. An interaction is how much one factor's effect "
        f"changes with another's level. {how if any(within) else ''}The first interval and test are for new people on "
        f"{SCOPES[sources.comparison.primary_scope]}. Holm's correction is over the contrasts of one factor or "
        f"interaction, and not across them.{gain_note(each.outcome for each in effects)} {reading(sources)}"
    )
