"""Trials gathered into cells, where a cell is one person in one group."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers
from analysis.stats.intervals import Clusters, Error

MOST_SHARES = 30
FEW_ITEMS = 8


@dataclass(frozen=True)
class Cells:
    cell: Integers  # of each trial: its place in an array of this shape
    group: Integers
    shape: tuple[int, int]  # people, groups
    clusters: Clusters
    kept: Integers | None = None  # which of the sample's trials these are; None for all

    def where(self, keep: NDArray[np.bool_]) -> Self:
        kept = np.flatnonzero(keep)
        return type(self)(self.cell.take(kept), self.group.take(kept), self.shape, self.clusters.of_rows(kept), kept)

    def of(self, values: NDArray) -> NDArray:
        """These trials' values, from those of the whole sample."""
        return values if self.kept is None else values.take(self.kept)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.cell, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @cached_property
    def item_counts(self) -> Integers:
        """Shape (items, groups)."""
        item, groups = self.clusters.item, self.shape[1]
        return np.bincount(item * groups + self.group, minlength=(item.max() + 1) * groups).reshape(-1, groups)

    def effective_items(self, contrast: Floats) -> Floats:
        """Kish's count of the items in each group that the contrast uses."""
        counts = self.item_counts[:, contrast != 0].astype(float)
        return counts.sum(axis=0) ** 2 / np.square(counts).sum(axis=0)

    def over_both(self, over_people: Error, influence: Floats, items: float) -> Error:
        """The error for new people on new items."""
        error = self.clusters.adding_items(over_people, influence, items)
        # A handful of items often look alike by luck, and Satterthwaite's rule would then credit them with certainty.
        return Error(error.variance, min(error.freedom, max(items - 1, 1))) if items < FEW_ITEMS else error

    def means(self, values: Floats) -> Floats:
        """Shape (people, groups), with NaN for an empty cell."""
        sums = np.bincount(self.cell, values, self.counts.size).reshape(self.shape)
        return sums / np.where(self.counts, self.counts, np.nan)

    def shares(self, codes: Integers) -> list[Floats]:
        """Each cell's share of trials with each of the commonest codes, in the order of the codes."""
        counts = np.bincount(codes)
        commonest = np.sort(np.argsort(-counts, kind="stable")[:MOST_SHARES])
        return [self.means((codes == code).astype(float)) for code in commonest if counts[code]]

    def less_item_means(self, values: Floats, which: NDArray[np.bool_] | None) -> Floats:
        """Takes out how far these items' values lie from their group's mean."""
        if which is None or not which.any():
            return values
        item, counts = self.clusters.item, self.item_counts.sum(axis=1)
        sums = np.bincount(item, self.residuals(values, self.means(values), within=False))
        return values - (sums * which[: len(counts)] / np.maximum(counts, 1)).take(item)

    def less_carry_over(self, values: Floats, previous: Integers) -> Floats:
        """Takes out the effect of the previous trial's arm, which is -1 on a first trial. It is learnt within cells.

        Each person's share in the error of that effect is put into their values, so that a test over people counts it.
        """
        shape = (*self.shape, int(previous.max()) + 2)
        place = self.cell * shape[2] + previous + 1
        counts, sums = (np.bincount(place, each, math.prod(shape)).reshape(shape)[..., 1:] for each in (None, values))
        shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)

        def within_cells(totals: NDArray) -> Floats:
            """Totals by previous arm, less those that each cell's own mean would give. Summed for each person."""
            return (totals - shares * totals.sum(axis=2, keepdims=True)).sum(axis=1)

        moments = np.diag(counts.sum(axis=(0, 1))) - np.tensordot(counts, shares, ((0, 1), (0, 1)))
        spreads, directions = np.linalg.eigh(moments)
        # Where arms simply alternate, nothing varies within a cell, and nothing is taken out.
        inverse = directions[:, spreads > 0.5] / spreads[spreads > 0.5] @ directions[:, spreads > 0.5].T
        effects = inverse @ within_cells(sums).sum(axis=0)
        errors = within_cells(sums - counts * effects) @ inverse @ shares.sum(axis=0).T
        return values - np.append(effects, 0)[previous] - errors.ravel().take(self.cell)

    def residuals(self, values: Floats, means: Floats, *, within: bool) -> Floats:
        """The values less their group's mean and, `within` people, less what is left of their person's."""
        sums, counts = np.nan_to_num(means) * self.counts, self.counts
        fitted = np.broadcast_to(sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1), self.shape)
        if within:
            own = (sums - fitted * counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
            fitted = fitted + own[:, None]
        return values - np.ravel(fitted).take(self.cell)
