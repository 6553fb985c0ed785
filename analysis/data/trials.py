"""The trial table in memory: what every measure, model and report starts from."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers

TRIAL_SCHEMA = {
    "participant": pl.String,
    "task": pl.String,
    "arm": pl.String,
    "item": pl.String,
    "position": pl.Int64,
    "label": pl.Int64,
    "response_1": pl.Float64,
    "advice": pl.Float64,
    "advice_shown": pl.Float64,
    "response_2": pl.Float64,
}
DEMOGRAPHIC_SCHEMA = {
    "ai_belief": pl.Float64,
    "age": pl.Float64,
    "sex": pl.String,
    "programming": pl.String,
    "socioeconomic_status": pl.Float64,
    "ai_presence": pl.Float64,
    "education": pl.Float64,
}
# What was drawn at random for a trial. The noise is 0 where there was none, and the draws are null unless it explored.
DRAW_SCHEMA = {"advice_noise": pl.Float64, "person_draw": pl.Float64, "trial_draw": pl.Float64}
SCHEMA = pl.Schema(TRIAL_SCHEMA | DEMOGRAPHIC_SCHEMA | DRAW_SCHEMA)
TRIAL_KEY = ("participant", "task", "position")
WHOLE_HUNDREDTHS = ("response_1", "advice_shown", "response_2")


@dataclass(frozen=True)
class Trials:
    """Checked trials in the option frame, one row each, in input order.

    Answers and shown advice are whole hundredths in [-1, 1]. `task`, `arm` and `item` are "" where unknown, and a
    missing demographic is null. Participant, task and position identify a trial.
    """

    table: pl.DataFrame

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        """Wrap sound rows, adding the descriptive columns that they lack."""
        absent = {name: pl.lit(None) for name in SCHEMA if name not in table.columns}
        whole = table.with_columns(**absent).select(SCHEMA.names()).cast(SCHEMA)
        return cls(whole.with_columns(pl.col("task", "arm", "item").fill_null(""), pl.col("advice_noise").fill_null(0)))

    def __len__(self) -> int:
        return self.table.height

    def __getitem__(self, column: str) -> Floats:
        """A numeric column, shape (trials,), with NaN where it is missing."""
        return self.table[column].cast(pl.Float64).to_numpy()

    def where(self, keep: NDArray[np.bool_]) -> Self:
        return type(self)(self.table.filter(keep))

    @cached_property
    def person(self) -> Integers:
        return self._numbered(pl.col("participant"))

    @cached_property
    def task(self) -> Integers:
        return self._numbered(pl.col("task"))

    @cached_property
    def item(self) -> Integers:
        """A name marks one item, in whatever task. Trials with no name are one item if their task and advice agree.

        Both rules can only merge items, which widens intervals. Taking each trial for a new item would narrow them.
        """
        unnamed = pl.when(pl.col("item") == "")
        return self._numbered(pl.col("item"), unnamed.then("task"), unnamed.then(pl.col("advice").round(2) + 0.0))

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
        """SHA-256 of everything that can change a result."""
        unnamed = self.table.with_columns(participant=self.person)
        # Without draws, a table keeps the hash that earlier releases recorded for it.
        unused = [name for name in DRAW_SCHEMA if not unnamed[name].fill_null(0).ne(0).any()]
        return hashlib.sha256(unnamed.drop(unused).write_csv().encode()).hexdigest()
