"""The results within each block, group of items, or value of a column that the user names."""

from collections.abc import Mapping

import numpy as np

from analysis.data.formats import DEMOGRAPHIC_SCHEMA
from analysis.data.scale import Integers
from analysis.data.trials import ITEM_GROUP, Trials
from analysis.errors import InputError
from analysis.records.context import Outcome
from analysis.records.fitted import Record
from analysis.stats.arms import Comparison, Effect, Pairs
from analysis.stats.comparing.design import Design, rows_by
from analysis.stats.comparing.effects import Sample
from analysis.stats.comparing.records import Difference, difference_fields
from analysis.stats.measures import Observed, observed_in

MOST_VALUES = 20
USUAL_COLUMNS = ("block", ITEM_GROUP)
KNOWN_COLUMNS = ("task", "item", "block", "timing", "display", "advice_requested", "label", *DEMOGRAPHIC_SCHEMA)
DIFFERENCE_OF_DIFFERENCES = np.array([1.0, -1.0, -1.0, 1.0])


class Part(Record):
    participants: int
    trials: int
    observed: Observed


class Arm(Part):
    arm: str


class Interaction(Difference):
    """An arm's effect in one subgroup, minus its effect in the first. Holm's correction is over all of these."""

    arm: str
    value: str


class Subgroup(Part):
    value: str
    arms: list[Arm]
    effects: list[Effect]  # in the primary outcome


class Subgroups(Record):
    column: str
    values_left_out: int  # the smallest, where there are too many
    groups: list[Subgroup]
    interactions: list[Interaction]


def subgroup_problem(trials: Trials, column: str | None) -> str | None:
    """Why the results cannot be given by this column, if they cannot."""
    table = trials.table
    if column is None or (column in table and column in (*KNOWN_COLUMNS, *trials.other_columns)):
        return None
    ours = [name for name in KNOWN_COLUMNS if name in table and table[name].n_unique() > 1]
    names = ", ".join(map(repr, [*trials.other_columns, *ours][:30]))
    return (
        f"There is no column {column!r} to report subgroups by. The columns that could be used are: {names or 'none'}."
    )


def check_subgroup(trials: Trials, column: str | None) -> None:
    if problem := subgroup_problem(trials, column):
        raise InputError(problem)


def arms_of(design: Design, rows: Mapping[str, Integers]) -> list[Arm]:
    return [Arm(arm=arm, **dict(_part(design, each))) for arm, each in rows.items() if len(each)]


def subgroup_rows(design: Design, column: str) -> dict[str, Integers]:
    """The rows of the commonest values. Blocks stand in the order that people met them."""
    rows = rows_by(design.trials.table[column])
    kept = set(sorted(rows, key=lambda value: -len(rows[value]))[:MOST_VALUES])
    values = [value for value in rows if value in kept]
    if column == "block":
        values.sort(key=lambda value: design.trials.earlier_trials[rows[value]].mean())
    return {value: rows[value] for value in values}


def subgroups(design: Design, comparison: Comparison) -> list[Subgroups]:
    table, by = design.trials.table, design.settings.by
    if by is not None and not subgroup_problem(design.trials, by):
        return [_subgroups(design, comparison, by)]
    usual = [name for name in USUAL_COLUMNS if name in table and table.height and (table[name] != table[name][0]).any()]
    return [_subgroups(design, comparison, column) for column in usual]


def _subgroups(design: Design, comparison: Comparison, column: str) -> Subgroups:
    groups, pairs = [], {}
    for value, rows in subgroup_rows(design, column).items():
        keep = np.zeros(len(design.trials), dtype=bool)
        keep[rows] = True
        pairs[value] = Pairs.among(design, keep, comparison.baseline_arm)
        effects = pairs[value].effects([comparison.primary_outcome]) if comparison.effects else []
        arms = arms_of(design, pairs[value].rows) if len(design.arms) > 1 else []
        groups.append(Subgroup(value=value, arms=arms, effects=effects, **dict(_part(design, rows))))
    return Subgroups(
        column=column,
        values_left_out=design.trials.table[column].n_unique() - len(groups),
        groups=groups,
        interactions=_interactions(design, comparison.primary_outcome, groups, pairs),
    )


def _interactions(
    design: Design, outcome: Outcome, groups: list[Subgroup], pairs: dict[str, Pairs]
) -> list[Interaction]:
    """An effect that is clear in one subgroup and not in another need not differ between them. This tests that."""
    tested = []
    for group in groups[1:]:
        for effect in group.effects:
            arms = effect.baseline_arm or "", effect.arm
            cells = [(arm, pairs[value].rows[arm]) for value in (groups[0].value, group.value) for arm in arms]
            if found := Sample.of(design, cells).compare(outcome, [DIFFERENCE_OF_DIFFERENCES])[0]:
                tested.append((effect.arm, group.value, found))
    family = difference_fields(outcome, [found for *_, found in tested])
    return [Interaction(arm=arm, value=value, **fields) for (arm, value, _), fields in zip(tested, family, strict=True)]


def _part(design: Design, rows: Integers) -> Part:
    return Part(
        participants=design.people_in(rows), trials=len(rows), observed=observed_in(design.scores.of_rows(rows))
    )
