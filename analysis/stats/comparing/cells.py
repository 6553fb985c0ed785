"""Trials gathered into cells, where a cell is one person in one group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers
from analysis.stats.intervals import Clusters

MOST_SHARES = 30


@dataclass(frozen=True)
class Cells:
    cell: Integers  # of each trial: its place in an array of this shape
    shape: tuple[int, int]  # people, groups
    clusters: Clusters
    kept: Integers | None = None  # which of the sample's trials these are; None for all

    def where(self, keep: NDArray[np.bool_]) -> Self:
        kept = np.flatnonzero(keep)
        return type(self)(self.cell.take(kept), self.shape, self.clusters.of_rows(kept), kept)

    def of(self, values: NDArray) -> NDArray:
        """These trials' values, from those of the whole sample."""
        return values if self.kept is None else values.take(self.kept)

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.cell, minlength=self.shape[0] * self.shape[1]).reshape(self.shape)

    @cached_property
    def item_counts(self) -> Integers:
        return np.bincount(self.clusters.item)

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
        item, counts = self.clusters.item, self.item_counts
        sums = np.bincount(item, self.residuals(values, self.means(values), within=False))
        return values - (sums * which[: len(counts)] / np.maximum(counts, 1)).take(item)

    def residuals(self, values: Floats, means: Floats, *, within: bool) -> Floats:
        """The values less their group's mean and, `within` people, less what is left of their person's."""
        sums, counts = np.nan_to_num(means) * self.counts, self.counts
        fitted = np.broadcast_to(sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1), self.shape)
        if within:
            own = (sums - fitted * counts).sum(axis=1) / np.maximum(counts.sum(axis=1), 1)
            fitted = fitted + own[:, None]
        return values - np.ravel(fitted).take(self.cell)
