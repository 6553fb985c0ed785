"""Who switched from what to what."""

import numpy as np
import polars as pl

from analysis.report.exhibits import Cell, Table, table_of
from analysis.report.numbers import COUNT, PERCENT
from analysis.report.sources import Sources
from analysis.stats.intervals import share_estimate

MOST_OPTIONS = 10


def switches(sources: Sources) -> Table | None:
    scores, clusters = sources.everyone.scores, sources.everyone.clusters
    first, advice, agreed = (scores[name] for name in ("accuracy_before", "shown_accuracy", "agreement_before"))
    switched, agrees = scores["switch_rate"], scores["agreement_rate"]
    if sources.trials.format == "slider":
        first, advice = (np.sign(scores[name]) / 2 + 0.5 for name in ("confidence_before", "shown_confidence"))
    situations = {
        ("Wrong", "Right"): (first == 0) & (advice == 1),
        ("Wrong", "Wrong, and the same"): (first == 0) & (advice == 0) & (agreed == 1),
        ("Wrong", "Wrong, and different"): (first == 0) & (advice == 0) & (agreed == 0),
        ("Right", "Wrong"): (first == 1) & (advice == 0),
        ("Right", "Right"): (first == 1) & (advice == 1),
    }
    moves = 1 - switched, switched * agrees, switched * (1 - agrees), scores["accuracy_after"]
    rows: list[list[Cell]] = [
        [
            *names,
            COUNT(int(inside.sum())),
            *(PERCENT(*share_estimate(each[inside], clusters.where(inside))) for each in moves),
        ]
        for names, inside in situations.items()
        if inside.any()
    ]
    midpoint = " A first answer or advice at the midpoint is in no row." if sources.trials.format == "slider" else ""
    return table_of(
        "Who switched from what to what",
        f"Trials with advice between two answers, over all arms.{midpoint}",
        [
            "First answer",
            "Advice",
            "Trials",
            "Did not switch",
            "Switched to the advice",
            "Switched to another",
            "Ended right",
        ],
        rows,
        folded=sources.trials.format == "slider",
    )


def first_and_final_choices(sources: Sources) -> Table | None:
    """Only where the items share a few options."""
    if sources.trials.format != "choice":
        return None
    pairs = sources.trials.table.filter(pl.col("choice_1").is_not_null()).group_by("choice_1", "choice_2").len()
    options = sorted({*pairs["choice_1"], *pairs["choice_2"]})
    if not 2 <= len(options) <= MOST_OPTIONS:
        return None
    counts = {(first, final): count for first, final, count in pairs.iter_rows()}
    return Table(
        "First and final choices, by option",
        "Numbers of trials. Those on the diagonal did not switch.",
        ["First choice", *(f"To {option}" for option in options)],
        [[first, *(COUNT(counts.get((first, final), 0)) for final in options)] for first in options],
    )
