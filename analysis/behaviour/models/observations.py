"""Trials as a behaviour model sees them: without their labels, and turned so that the first answer is positive."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from analysis.data.trials import DEMOGRAPHIC_SCHEMA, Trials
from analysis.stats.measures import activated

CODES = {"sex": {"male": 0, "female": 1}, "programming": {"no": 0, "yes": 1}}


def tensor(values: NDArray[np.generic]) -> Tensor:
    return torch.from_numpy(values.astype(np.float32))


@dataclass(frozen=True)
class Situation:
    """A first answer and the advice shown with it. Each field has shape (trials,)."""

    direction: Tensor  # the side of the first answer; at the midpoint, that of the advice; else +1
    first: Tensor  # 0 to 1
    advice: Tensor  # positive where it agrees with the first answer

    @classmethod
    def of(cls, response_1: Tensor, shown: Tensor) -> Self:
        direction = torch.where(torch.where(response_1 != 0, response_1, shown) < 0, -1.0, 1.0)
        return cls(direction, response_1.abs(), direction * shown)


@dataclass(frozen=True)
class Observations:
    """One row for each trial, in input order."""

    person: NDArray[np.int64]
    previous: NDArray[np.int64]  # the row of the person's trial before this one, or -1
    demographics: Tensor  # (trials, 7), in the order of the paper's features 6 to 12, with NaN where missing
    response_1: Tensor
    shown: Tensor
    situation: Situation
    change: Tensor  # from the first answer to the second, positive in its direction
    activated: Tensor
    threshold: float

    @classmethod
    def of(cls, trials: Trials, threshold: float) -> Self:
        first, second, shown = trials["response_1"], trials["response_2"], tensor(trials["advice_shown"])
        situation = Situation.of(tensor(first), shown)
        coded = trials.table.with_columns(
            pl.col(name).replace_strict(codes, default=None) for name, codes in CODES.items()
        )
        return cls(
            person=trials.person,
            previous=_previous(trials),
            demographics=tensor(coded.select(pl.col(*DEMOGRAPHIC_SCHEMA).cast(pl.Float64)).to_numpy()),
            response_1=tensor(first),
            shown=shown,
            situation=situation,
            change=situation.direction * tensor(second - first),
            activated=torch.from_numpy(activated(first, second, threshold)),
            threshold=threshold,
        )


def _previous(trials: Trials) -> NDArray[np.int64]:
    """Order each person's trials by position, except that tasks which each count from the start follow the file."""
    task, position = pl.col("task"), pl.col("position")
    one_task_after_another = (task.rle_id().max() + 1 == task.n_unique()) & (position.n_unique() < pl.len())
    block = pl.when(one_task_after_another).then(task.rle_id()).otherwise(0).over("participant")
    ordered = trials.table.with_row_index().sort(block, "position", "index")
    earlier = pl.col("index").cast(pl.Int64).shift(fill_value=-1).over("participant")
    return ordered.select("index", previous=earlier).sort("index")["previous"].to_numpy().copy()
