"""Trials as a behaviour model sees them: without their labels, and turned so that the first answer is positive."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis.data.scale import Floats
from analysis.data.trials import DEMOGRAPHIC_SCHEMA, Trials
from analysis.records.fitted import Randomised
from analysis.stats.measures import activated
from analysis.stats.randomisation import departures

CODES = {"sex": {"male": 0, "female": 1}, "programming": {"no": 0, "yes": 1}}
# Histories are worked out trial by trial, so a very long one starts afresh after this many.
LONGEST_HISTORY = 2000


def tensor(values: NDArray[np.generic]) -> Tensor:
    return torch.from_numpy(values.astype(np.float32))


@dataclass(frozen=True)
class Situation:
    """A first answer and the advice shown with it. Each field has shape (trials,)."""

    direction: Tensor  # the side of the first answer; at the midpoint, that of the advice; else +1
    first: Tensor  # 0 to 1
    advice: Tensor  # positive where it agrees with the first answer
    exposure: Tensor  # (trials, columns): see `exposure`, with the raw advice signed like `advice`

    @classmethod
    def of(cls, response_1: Tensor, shown: Tensor, exposure: Tensor | None = None) -> Self:
        direction = torch.where(torch.where(response_1 != 0, response_1, shown) < 0, -1.0, 1.0)
        exposure = torch.zeros(len(shown), 0) if exposure is None else exposure
        signed = torch.cat([direction[:, None] * exposure[:, :1], exposure[:, 1:]], 1)
        return cls(direction, response_1.abs(), direction * shown, signed)

    def of_rows(self, rows: Tensor) -> Self:
        return type(self)(self.direction[rows], self.first[rows], self.advice[rows], self.exposure[rows])


def exposure(trials: Trials, shown: Floats, randomised: Randomised, past: Floats | None = None) -> Tensor:
    """The inputs that only randomised confidence can tell apart from the shown advice, shape (trials, columns).

    They are the raw advice, the departure from it, and the mean departure on the person's earlier trials, which is
    what a person gets used to. `past` replaces that mean.
    """
    if randomised == "no":
        return torch.zeros(len(trials), 0)
    now = departures(trials, shown)
    columns = [trials["advice"], now]
    if randomised == "between_people":
        columns.append(trials.earlier_mean(now) if past is None else past)
    return tensor(np.column_stack(columns))


@dataclass(frozen=True)
class Observations:
    """One row for each trial, in input order."""

    person: NDArray[np.int64]
    unit: NDArray[np.int64]  # what is resampled and held out: the person, or a stretch of their trials
    previous: NDArray[np.int64]  # the row of the person's trial before this one, or -1
    demographics: Tensor  # (trials, 7), in the order of the paper's features 6 to 12, with NaN where missing
    response_1: Tensor
    shown: Tensor
    situation: Situation
    change: Tensor  # from the first answer to the second, positive in its direction
    activated: Tensor

    @classmethod
    def of(cls, trials: Trials, threshold: float, unit: NDArray[np.int64] | None = None) -> Self:
        first, second, shown = trials["response_1"], trials["response_2"], tensor(trials["advice_shown"])
        situation = Situation.of(tensor(first), shown)
        coded = trials.table.with_columns(
            pl.col(name).replace_strict(codes, default=None) for name, codes in CODES.items()
        )
        return cls(
            person=trials.person,
            unit=trials.person if unit is None else unit,
            previous=_previous(trials),
            demographics=tensor(coded.select(pl.col(*DEMOGRAPHIC_SCHEMA).cast(pl.Float64)).to_numpy()),
            response_1=tensor(first),
            shown=shown,
            situation=situation,
            change=situation.direction * tensor(second - first),
            activated=torch.from_numpy(activated(first, second, threshold)),
        )

    @classmethod
    def for_policy(cls, trials: Trials, threshold: float, randomised: Randomised) -> Self:
        """With the exposure to what was randomised."""
        seen = cls.of(trials, threshold)
        situation = Situation.of(seen.response_1, seen.shown, exposure(trials, trials["advice_shown"], randomised))
        return replace(seen, situation=situation)

    def where(self, keep: NDArray[np.bool_]) -> Self:
        """Some of the trials. Whoever has a trial among them must have all their earlier ones there too."""
        if keep.all():
            return self
        rows, previous = torch.from_numpy(np.flatnonzero(keep)), self.previous[keep]
        return replace(
            self,
            person=self.person[keep],
            unit=self.unit[keep],
            previous=np.where(previous < 0, -1, (keep.cumsum() - 1)[previous]),
            situation=self.situation.of_rows(rows),
            **{name: values[rows] for name, values in vars(self).items() if isinstance(values, Tensor)},
        )


def _previous(trials: Trials) -> NDArray[np.int64]:
    previous = np.full(len(trials), -1)
    previous[trials.order[1:]] = trials.order[:-1]
    return np.where(trials.earlier_trials % LONGEST_HISTORY > 0, previous, -1)
