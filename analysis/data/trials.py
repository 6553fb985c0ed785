"""The trial table in memory: what every measure, model and report starts from."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.formats import (
    CONDITION_SCHEMA,
    DEMOGRAPHIC_SCHEMA,
    DRAW_SCHEMA,
    ROLES,
    SCHEMAS,
    Format,
    Roles,
    format_of,
)
from analysis.data.ratings import NO_RATINGS, RATING_SCHEMA
from analysis.data.scale import Floats, Integers, hundredths

__all__ = ["DEMOGRAPHIC_SCHEMA", "DRAW_SCHEMA", "Format", "Trials"]

TRIAL_KEY = ("participant", "task", "position")
WHOLE_HUNDREDTHS = ("response_1", "advice_shown", "response_2")
EMPTY_IF_UNKNOWN = ("task", "arm", "item", "block", "timing", "display")
FACTOR_PREFIX = "factor_"
ITEM_GROUP = "item_group"
FEEDBACK = "feedback"
ROWS_HASHED_AT_ONCE = 50_000


@dataclass(frozen=True)
class Trials:
    """Checked trials, one row each, in input order. Participant, task and position identify a trial.

    `table` has the columns of one format (see `formats`), and then any others, as text. Those, and `EMPTY_IF_UNKNOWN`,
    are "" where unknown; anything else that is missing is null. The label or truth and the final answer are never
    missing. The first answer is null where none came before the advice. On the slider, values are in the option frame,
    answers and shown advice are whole hundredths in [-1, 1], and `advice_shown` is null where none was shown.

    `ratings` has a row for each numeric answer to a questionnaire, already reversed. Its `arm` is "" where the answer
    belongs to no one arm. `left_out` counts the rows of the source that are not here, by reason.
    """

    table: pl.DataFrame
    ratings: pl.DataFrame = field(default_factory=NO_RATINGS.clone)
    left_out: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(
        cls, table: pl.DataFrame, ratings: pl.DataFrame = NO_RATINGS, left_out: Mapping[str, int] | None = None
    ) -> Self:
        """Wrap sound rows, adding the columns of their format that they lack."""
        answer_format = format_of(table.columns)
        schema = SCHEMAS[answer_format]
        others = [name for name in table.columns if name not in schema]
        types = dict(schema) | dict.fromkeys(others, pl.String)
        defaults = dict.fromkeys((*EMPTY_IF_UNKNOWN, *others), "") | {"advice_noise": 0.0}

        # Columns that hold nothing share their memory, which is much of a large table's.
        @cache
        def unknown(default: object, dtype: pl.DataType) -> pl.Series:
            return pl.Series([default], dtype=dtype).new_from_index(0, table.height)

        def column(name: str, dtype: pl.DataType) -> pl.Series:
            if name not in table.columns or not table[name].count():
                return unknown(defaults.get(name), dtype).alias(name)
            values = table[name].cast(dtype)
            return values.fill_null(defaults[name]) if name in defaults and values.has_nulls() else values

        whole = pl.DataFrame([column(name, dtype) for name, dtype in pl.Schema(types).items()])
        if answer_format != "slider":
            whole = whole.with_columns(
                pl.col("advice_seen").fill_null(pl.col(ROLES[answer_format].advice).is_not_null())
            )
        return cls(whole, ratings.select(RATING_SCHEMA.names()).cast(RATING_SCHEMA), left_out or {})

    def __len__(self) -> int:
        return self.table.height

    def __getitem__(self, column: str) -> Floats:
        """A numeric column, shape (trials,), with NaN where it is missing."""
        return self.table[column].cast(pl.Float64).to_numpy()

    def where(self, keep: NDArray[np.bool_] | pl.Series | pl.Expr) -> Self:
        """Some of the trials, with the ratings that their people gave in their arms."""
        table, ratings = self.table.filter(keep), self.ratings
        if ratings.height:
            arms = table.select("participant", "arm").unique()
            arms = pl.concat([arms, arms.with_columns(arm=pl.lit(""))])
            ratings = ratings.join(arms, on=["participant", "arm"], how="semi", maintain_order="left")
        return replace(self, table=table, ratings=ratings)

    @property
    def format(self) -> Format:
        return format_of(self.table.columns)

    @property
    def roles(self) -> Roles:
        """The names of this format's columns for the truth, the first answer, the advice and the final answer."""
        return ROLES[self.format]

    @property
    def other_columns(self) -> list[str]:
        """The columns that are not ours. Any of them can be a subgroup."""
        schema = SCHEMAS[self.format]
        return [name for name in self.table.columns if name not in schema]

    @property
    def factors(self) -> dict[str, str]:
        """Each factor's name, with the column that holds its levels."""
        return {name.removeprefix(FACTOR_PREFIX): name for name in self.other_columns if name.startswith(FACTOR_PREFIX)}

    @property
    def advice_seen(self) -> NDArray[np.bool_]:
        """Whether advice was shown on each trial, in any format."""
        seen = self.table["advice_shown"].is_not_null() if self.format == "slider" else self.table["advice_seen"]
        return seen.to_numpy()

    @cached_property
    def person(self) -> Integers:
        return self._numbered(pl.col("participant"))

    @cached_property
    def task(self) -> Integers:
        return self._numbered(pl.col("task"))

    @cached_property
    def item(self) -> Integers:
        """A name marks one item, in whatever task. Trials with no name are one item if their task and advice agree.

        For choices and estimates, it is their task and the right answer.
        Both rules can only merge items, which widens intervals. Taking each trial for a new item would narrow them.
        """
        unnamed = pl.when(pl.col("item") == "")
        advice = pl.col("advice").round(2) + 0.0 if self.format == "slider" else pl.col(self.roles.truth)
        return self._numbered(pl.col("item"), unnamed.then("task"), unnamed.then(advice))

    @cached_property
    def person_and_item(self) -> Integers:
        return np.unique(self.person * self.items + self.item, return_inverse=True)[1]

    @cached_property
    def participants(self) -> int:
        return self.table["participant"].n_unique()

    @property
    def items(self) -> int:
        return int(self.item.max(initial=-1)) + 1

    @property
    def items_are_named(self) -> bool:
        return bool((self.table["item"] != "").all())

    @property
    def all_explored(self) -> bool:
        return len(self) > 0 and not self.table["person_draw"].has_nulls()

    @cached_property
    def order(self) -> Integers:
        """The rows person by person, each person's in the order that they happened.

        That is the order of `position`, except that tasks which each count from the start follow the rows.
        """
        task, position = pl.col("task"), pl.col("position")
        one_task_after_another = (task.rle_id().max() + 1 == task.n_unique()) & (position.n_unique() < pl.len())
        block = pl.when(one_task_after_another).then(task.rle_id()).otherwise(0).over("person")
        rows = self.table.select(task, position, person=self.person).with_row_index()
        return rows.sort("person", block, "position", "index")["index"].cast(pl.Int64).to_numpy()

    @cached_property
    def earlier_trials(self) -> Integers:
        """How many trials the person had done before each one."""
        counts, earlier = np.bincount(self.person), np.zeros(len(self), dtype=np.int64)
        earlier[self.order] = np.arange(len(self)) - np.repeat(counts.cumsum() - counts, counts)
        return earlier

    def earlier_mean(self, values: Floats) -> Floats:
        """The mean of the values on the person's earlier trials, and 0 on their first."""
        earlier, means = self.earlier_trials[self.order], np.zeros(len(self))
        totals = values[self.order].cumsum() - values[self.order]
        means[self.order] = (totals - totals[np.arange(len(self)) - earlier]) / np.maximum(earlier, 1)
        return means

    def usual_sittings(self) -> Self:
        """Without anyone's trials beyond twice the usual number, so that no one person decides a policy's gain."""
        keep = self.earlier_trials < 2 * np.quantile(np.bincount(self.person), 0.75)
        return self if keep.all() else self.where(keep)

    def _numbered(self, *keys: pl.Expr) -> Integers:
        """Groups of trials, numbered from 0 by first appearance, so that renaming them changes no result."""
        keyed = self.table.select(key.alias(f"key {place}") for place, key in enumerate(keys))
        first_row = pl.col("index").min().over(keyed.columns)
        return keyed.with_row_index().select(first_row.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of the trials, less people's names and the other columns that are no part of the design."""
        table = self.table.with_columns(participant=self.person)
        # A column that holds nothing is left out, so that a table keeps the hash that earlier releases recorded for it.
        unused = [name for name in DRAW_SCHEMA if not table[name].fill_null(0).ne(0).any()]
        design = sorted(name for name in self.other_columns if is_part_of_design(name))
        unused += [name for name in (*CONDITION_SCHEMA, *design) if not _holds_anything(table[name])]
        table = table.select(name for name in (*SCHEMAS[self.format], *design) if name not in unused)
        digest = hashlib.sha256(table.clear().write_csv().encode())
        for part in table.iter_slices(ROWS_HASHED_AT_ONCE):
            digest.update(part.write_csv(include_header=False).encode())
        return digest.hexdigest()


def is_part_of_design(column: str) -> bool:
    """Whether the analysis uses one of the other columns without being asked to."""
    return column in (ITEM_GROUP, FEEDBACK) or column.startswith(FACTOR_PREFIX)


def whole_hundredths(values: pl.Series) -> pl.Series:
    return pl.Series(values.name, hundredths(values.to_numpy()) / 100, nan_to_null=True)


def _holds_anything(values: pl.Series) -> bool:
    return bool((values != "").any()) if values.dtype == pl.String else values.null_count() < len(values)
