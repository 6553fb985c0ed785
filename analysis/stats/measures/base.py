"""The scores that every answer format has."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers
from analysis.data.trials import Trials
from analysis.settings import Settings

# A time of zero has no logarithm.
SHORTEST_MS = 100


class Calibration(NamedTuple):
    """`known` marks the trials that have a confidence. The other arrays hold those trials alone."""

    known: NDArray[np.bool_]
    gaps: Floats  # the stated probability less the outcome
    bins: Integers
    outcome: Floats


@dataclass(frozen=True)
class Scores:
    """The scores of some trials. `scores[name]` has shape (trials,), with NaN where that score is not defined.

    Each score is a method of that name, worked out when it is asked for, so that a large table needs little memory.
    """

    trials: Trials
    settings: Settings
    rows: Integers | None = None  # None for all
    flipped: bool = False  # score the answers as if each label had gone another way
    _whole: dict[str, Floats] = field(default_factory=dict, repr=False)  # shared by all parts of the trials
    _own: dict[str, Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.trials if self.rows is None else self.rows)

    def __getitem__(self, name: str) -> Floats:
        return getattr(self, name)() if hasattr(self, name) else self.undefined

    @property
    def undefined(self) -> Floats:
        return np.broadcast_to(np.nan, len(self))

    def of_rows(self, rows: Integers) -> Self:
        """`rows` number the whole table's trials."""
        return replace(self, rows=rows, _own={})

    def if_flipped(self) -> Self:
        return replace(self, flipped=True)

    def defines(self, name: str) -> bool:
        """Whether any of these trials has the score. The first few usually tell, which spares scoring them all."""
        first_few = np.arange(min(len(self), 100)) if self.rows is None else self.rows[:100]
        return any(not np.isnan(part[name]).all() for part in (self.of_rows(first_few), self))

    def holds(self, column: str) -> bool:
        return self.trials.table[column].null_count() < len(self.trials)

    def column(self, name: str, make: Callable[[], pl.Expr | Floats] | None = None) -> Floats:
        """A column of the table, or one that `make` works out over all of it."""
        if name not in self._whole:
            made = make() if make else self.trials[name]
            if isinstance(made, pl.Expr):
                made = self.trials.table.select(made.cast(pl.Float64)).to_series().to_numpy()
            self._whole[name] = made
        if name not in self._own:
            self._own[name] = self._whole[name] if self.rows is None else self._whole[name].take(self.rows)
        return self._own[name]

    def calibration(self, of: str, *, of_label: bool = False) -> Calibration | None:
        """`of` is "advice", "shown", "before" or "after". None where those state no confidence."""
        return None

    def advice_rate(self) -> Floats:
        return self.column("advice was seen", lambda: self.trials.advice_seen.astype(float))

    def request_rate(self) -> Floats:
        return self.column("advice_requested") if self.holds("advice_requested") else self.undefined

    def withheld_rate(self) -> Floats:
        """Of the trials on which advice was due, in an arm that gave any."""
        if self.trials.advice_seen.all():
            return np.broadcast_to(0.0, len(self))
        seen = pl.lit(pl.Series(self.trials.advice_seen))
        gives_advice = (
            pl.when(pl.col("timing") == "").then(seen.any().over("arm")).otherwise(pl.col("timing") != "never")
        )
        return self.column(
            "withheld", lambda: pl.when(gives_advice & pl.col("advice_requested").fill_null(True)).then(~seen)
        )

    def log_seconds(self) -> Floats:
        """Times are skewed, and one coffee break would decide a plain mean."""
        if not (self.holds("response_1_ms") or self.holds("response_2_ms")):
            return self.undefined
        times = pl.col("response_1_ms"), pl.col("response_2_ms")
        seconds = pl.sum_horizontal(times).clip(SHORTEST_MS) / 1000
        return self.column("log seconds", lambda: pl.when(pl.coalesce(times).is_not_null()).then(seconds.log()))

    def trial_rating(self) -> Floats:
        return self.column("trial_rating") if self.holds("trial_rating") else self.undefined


class OptionScores(Scores):
    """What the slider and choices share, since an answer in either is right or wrong.

    Agreement and reliance are measured against the advice as shown. Where none was shown, they are measured against
    the AI's unseen advice, which gives the level that people reach on their own.
    """

    def _met_advice_is_right(self) -> Floats:
        """1 or 0, and NaN where there is no advice or it takes no side."""
        raise NotImplementedError

    def over_reliance(self) -> Floats:
        return only(self["agreement_rate"], self._met_advice_is_right() == 0)

    def under_reliance(self) -> Floats:
        return only(1 - self["agreement_rate"], self._met_advice_is_right() == 1)

    def synergy(self) -> Floats:
        """Final accuracy, less that of whichever is better alone: the people, or the advice that they saw."""
        people, advice = self["accuracy_before"], self["shown_accuracy"]
        lead = np.nansum(people - advice)
        return only(self["accuracy_after"] - (people if lead >= 0 else advice), ~np.isnan(people + advice))


def only(values: Floats | NDArray[np.bool_], where: NDArray[np.bool_]) -> Floats:
    """The values, with NaN elsewhere."""
    with np.errstate(invalid="ignore"):
        # 0 / 0 is NaN. On a large table this is several times as quick as np.where.
        return np.add(values, np.divide(0.0, where))
