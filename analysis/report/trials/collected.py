"""What else a study collects: people's ratings of the advice, their times, and how each item fared."""

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.records.fieldwork import FEWEST_TO_SUMMARISE
from analysis.report.exhibits import Cell, Table, table_of
from analysis.report.numbers import COUNT, WHOLE_PERCENT, Number, Unit
from analysis.report.sources import Group, Sources
from analysis.stats.intervals import Estimate

RATING, TIME = Unit(2), Unit(1)
RATINGS = {"trust": "Trust", "helpfulness": "Helpfulness", "perceived_accuracy": "Perceived accuracy"}
MOST_ITEMS_SHOWN = 100
# With fewer, an item's row would give away one person's answer.
FEWEST_ON_AN_ITEM = 3
OF_ITEMS = {
    "advice_accuracy": "Advice right",
    "accuracy_before": "Accuracy before",
    "accuracy_after": "Accuracy after",
    "switch_rate": "Switch rate",
    "agreement_rate": "Agreement",
}
OF_ESTIMATED_ITEMS = {
    "advice_error": "Error of advice",
    "error_before": "Error before",
    "error_after": "Error after",
    "weight_of_advice": "Weight of advice",
}


def advice_ratings(sources: Sources) -> Table | None:
    scales = {each.scale: each for each in sources.findings.scales if each.scale in RATINGS}
    # Someone who met several arms rated them all at once.
    groups = sources.with_total(sources.arms) if any(each.arms for each in scales.values()) else [sources.everyone]

    def rating(name: str, group: Group) -> Number:
        scores = [scales[name].overall] if len(group) == len(sources.trials) else scales[name].arms
        score = next((each for each in scores if each.arm in (None, group.arm)), None)
        return RATING(score.mean, score.low, score.high) if score else RATING(None)

    if not (names := [name for name in RATINGS if name in scales]):
        return None
    rows: list[list[Cell]] = [
        [group.name, *(rating(name, group) for name in names), _belief(group), group.mean("shown_accuracy")]
        for group in groups
    ]
    return table_of(
        "What people thought of the advice",
        "Means over people, with intervals for new people on these items. HACAL asks each rating after the trials, "
        "from 0 (not at all, or never right) to 1 (completely, or always right). Prior belief is asked before them, "
        "from \N{MINUS SIGN}1 (the average person would do better) to 1 (the adviser would).",
        ["Arm", *(RATINGS[name] for name in names), "Prior belief", "Accuracy of the shown advice"],
        rows,
    )


def _belief(group: Group) -> Number:
    beliefs = _by_person(group, group.scores.column("ai_belief"))
    return RATING(float(beliefs.mean()) if len(beliefs) >= FEWEST_TO_SUMMARISE else None)


def _by_person(group: Group, values: Floats) -> Floats:
    """One value for each person who has any."""
    known = ~np.isnan(values)
    return values[known][np.unique(group.clusters.person[known], return_index=True)[1]]


def times(sources: Sources) -> Table | None:
    # A pool of studies has sittings of several lengths, and simulated people take no real time.
    context = sources.context
    study = context.fieldwork[0] if len(context.fieldwork) == 1 and not context.simulated else None
    if not (study or sources.findings.observed.seconds):
        return None

    def row(group: Group) -> list[Cell]:
        cells: list[Cell] = [group.name]
        for column in ("response_1_ms", "response_2_ms"):
            seconds = group.scores.column(column) / 1000
            seconds = seconds[~np.isnan(seconds)]
            cells += _middle(np.quantile(seconds, [0.25, 0.5, 0.75]).tolist() if len(seconds) else None)
        is_all = len(group) == len(sources.trials)
        sitting = study and (study.sitting if is_all else study.sittings.get(group.arm or ""))
        return cells + _middle(list(sitting.quartiles) if sitting else None)

    parts = ("First answer (s)", "Final answer (s)", "Whole sitting (min)")
    return table_of(
        "How long people took",
        "Medians, each with its interquartile range (IQR). A finisher's sitting runs from arrival to the last page.",
        ["Arm", *(heading for part in parts for heading in (part, f"{part}, IQR"))],
        list(map(row, sources.with_total(sources.arms))),
    )


def _middle(quartiles: list[float] | None) -> list[Cell]:
    return [TIME(quartiles[1]), TIME(quartiles[2] - quartiles[0])] if quartiles else [TIME(None)] * 2


def items(sources: Sources) -> Table | None:
    trials, everyone = sources.trials, sources.everyone
    if not sources.design.items_are_named:
        return None
    is_estimate = trials.format == "estimate"
    scores = OF_ESTIMATED_ITEMS if is_estimate else OF_ITEMS
    scores = {score: name for score, name in scores.items() if everyone.scores.defines(score)}
    values = {name: pl.Series(everyone.values(score), nan_to_null=True) for score, name in scores.items()}
    of_people = [name for score, name in scores.items() if not score.startswith("advice")]
    whole = (
        pl.DataFrame({"Item": trials.table["item"], "person": trials.person, **values})
        .group_by("Item")
        .agg(pl.col("person").n_unique().alias("People"), pl.len().alias("Trials"), pl.col(list(values)).mean())
        .with_columns(
            pl.when(pl.col("People") >= FEWEST_ON_AN_ITEM).then(pl.col(name)).alias(name) for name in of_people
        )
        .sort(
            "Error after" if is_estimate else "Accuracy after", "Item", descending=[is_estimate, False], nulls_last=True
        )
    )

    def cell(score: str, mean: float | None) -> Number:
        return everyone.number(score, Estimate(mean)) if is_estimate else WHOLE_PERCENT(mean)

    rows: list[list[Cell]] = [
        [name, COUNT(people), COUNT(count), *map(cell, scores, means)]
        for name, people, count, *means in whole.head(MOST_ITEMS_SHOWN).rows()
    ]
    note = (
        "Means over all arms, with the items on which people ended worst first. Answers are not given for an item "
        f"that fewer than {FEWEST_ON_AN_ITEM} people met."
    )
    if whole.height > len(rows):
        note += f" These are the first {len(rows)} of {whole.height:,} items; the CSV file has them all."
    return Table("Each item", note, whole.columns, rows, folded=True, whole=whole)
