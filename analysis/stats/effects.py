"""The effect of one arm against another: for new people on these items, and for new people on new items."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.records.context import Outcome
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.intervals import Clusters, Error, less_item_means
from analysis.stats.permutation import PERMUTATIONS, permutation_test

OUTCOMES: tuple[Outcome, ...] = ("log-loss", "accuracy", "confidence", "activation")


@dataclass(frozen=True)
class Test:
    """The interval is None where the data cannot bound it."""

    low: float | None
    high: float | None
    p_value: float


@dataclass(frozen=True)
class ArmDifference:
    estimate: float | None
    new_items: Test
    these_items: Test


def outcome_scores(trials: Trials, settings: Settings, label: Floats) -> Floats:
    """OUTCOMES of the final answers, of the first answers and of the raw advice. Shape (3, trials, outcomes)."""
    first, second, advice = (trials[name] for name in ("response_1", "response_2", "advice"))
    moving = (measures.activated(first, second, settings.activation_threshold), abs(first), abs(advice - first))
    return np.array(
        [
            [
                measures.log_loss(answer, label),
                measures.accuracy(answer, label, settings.midpoint),
                measures.correct_confidence(answer, label),
                moves,
            ]
            for answer, moves in zip((second, first, advice), moving, strict=True)
        ]
    ).transpose(0, 2, 1)


def adjusted(after: Floats, covariates: Floats) -> Floats:
    """Each outcome, less what its own covariates predict. `covariates` has shape (covariates, trials, outcomes)."""
    centred = covariates - covariates.mean(axis=1, keepdims=True)
    fits = [terms @ np.linalg.lstsq(terms, outcome)[0] for terms, outcome in zip(centred.T, after.T, strict=True)]
    return after - np.column_stack(fits)


def per_person(values: Floats, trials: Trials) -> Floats:
    counts = np.bincount(trials.person)
    return np.column_stack([np.bincount(trials.person, each) / counts for each in values.T])


def compare(
    trials: Trials, in_arm: NDArray[np.bool_], settings: Settings, permutations: int = PERMUTATIONS
) -> list[ArmDifference]:
    """The trials in the arm less the others, in each of OUTCOMES. Each person is in one arm, and counts once."""
    covariates = 3 if _advice_is_shared(trials, in_arm) else 2
    actual, flipped = (outcome_scores(trials, settings, label) for label in (trials["label"], 1 - trials["label"]))
    scores, if_flipped = (adjusted(each[0], each[1:covariates]) for each in (actual, flipped))
    treated = np.bincount(trials.person, in_arm) > 0
    tasks = per_person(trials.task[:, None] == np.arange(trials.task.max() + 1), trials)
    found = permutation_test(
        per_person(scores, trials),
        per_person(actual[1], trials),
        treated,
        controls=tasks,
        permutations=permutations,
        seed=settings.seed,
    )

    weights = np.where(in_arm, 1 / treated.sum(), -1 / (~treated).sum()) / np.bincount(trials.person)[trials.person]
    # What is left is how each item's own effect differs from the mean effect, and noise.
    residuals = less_item_means(scores - np.outer(in_arm, np.nan_to_num(found.estimate)), trials.item, trials.task)
    clusters, differences = Clusters.of(trials), []
    for column, estimate in enumerate(found.estimate.tolist()):
        low, high, p_value = (float(each[column]) for each in (found.low, found.high, found.p_value))
        if math.isnan(low):
            unbounded = Test(None, None, p_value)
            differences.append(ArmDifference(None if math.isnan(estimate) else estimate, unbounded, unbounded))
            continue
        over_people = Error(float(found.error[column]) ** 2, len(treated) - 2)
        error = clusters.adding_items(over_people, weights * residuals[:, column])
        readings = [(estimate, error), clusters.with_unlucky_items(1, estimate, weights @ if_flipped[:, column], error)]
        these_items = Test(low, high, p_value)
        differences.append(ArmDifference(estimate, _widened(these_items, readings), these_items))
    return differences


def _widened(test: Test, readings: list[tuple[float, Error]]) -> Test:
    """The test that also covers each of these estimates with its error."""
    assert test.low is not None and test.high is not None
    low = min(test.low, *(centre - error.margin for centre, error in readings))
    high = max(test.high, *(centre + error.margin for centre, error in readings))
    if math.isinf(low) or readings[0][0] * readings[1][0] < 0:
        p_value = 1.0
    else:
        p_value = max(test.p_value, *(error.p_value(centre) for centre, error in readings))
    return Test(None, None, p_value) if math.isinf(low) else Test(low, high, p_value)


def _advice_is_shared(trials: Trials, in_arm: NDArray[np.bool_]) -> bool:
    """Whether the arms drew on one pool of items, with the same advice on each.

    Only then is it luck how good a person's advice was, and right to adjust for it. Otherwise it may be the treatment.
    """
    items = pl.DataFrame({"item": trials.item, "advice": trials["advice"], "arm": in_arm}).group_by("item")
    each = items.agg(pl.col("advice", "arm").n_unique(), pl.len())
    on_shared_items = each.filter(arm=2)["len"].sum() >= 0.75 * len(trials)
    return trials.items_are_named and on_shared_items and each["advice"].max() == 1
