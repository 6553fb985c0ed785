"""The trial table in memory: what every measure, model and report starts from."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import Floats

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
    def person(self) -> NDArray[np.int64]:
        """Each trial's participant, numbered by first appearance, so that renaming people changes no result."""
        first_row = pl.col("index").min().over("participant")
        return self.table.with_row_index().select(first_row.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()

    @cached_property
    def participants(self) -> int:
        return self.table["participant"].n_unique()

    @cached_property
    def digest(self) -> str:
        """SHA-256 of everything that can change a result."""
        unnamed = self.table.with_columns(participant=self.person)
        # Without draws, a table keeps the hash that earlier releases recorded for it.
        unused = [name for name in DRAW_SCHEMA if not unnamed[name].fill_null(0).ne(0).any()]
        return hashlib.sha256(unnamed.drop(unused).write_csv().encode()).hexdigest()
