"""The label balance of a set of items, and the accuracy and calibration of their advice."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from analysis.data.scale import probability
from analysis.stats.item_pool import items_needed, what_items_allow
from analysis.stats.measures import CALIBRATION_BINS, accuracy, calibration_bin, ece, mean
from studies.models import Item
from studies.models.design import ItemRole


@dataclass(frozen=True)
class ConfidenceBand:
    low: float
    high: float
    items: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class ItemSummary:
    count: int
    # How many of the slider's items have each label.
    labels: tuple[int, int]
    accuracy: float | None
    ece: float | None
    bands: list[ConfidenceBand]
    kept_back: int
    # The mean absolute error of advice that is an estimate.
    error: float | None = None

    @property
    def allows(self) -> str:
        """What a pool of this size can show, in numbers."""
        return what_items_allow(self.count) if self.count else ""

    @property
    def is_large_enough(self) -> bool:
        return self.count >= items_needed()


def summarise_items(items: Iterable[Item], column: str = "") -> ItemSummary:
    """Describe the items that scored trials show, and their advice in one column."""
    pool = [item for item in items if item.role == ItemRole.TEST]
    scored = [item for item in pool if not item.is_kept_back]
    advised = [(advice, item) for item in scored if (advice := item.advice_in(column)) is not None]
    summary = ItemSummary(len(scored), (0, 0), None, None, [], len(pool) - len(scored))
    if any(item.truth is not None for item in scored):
        errors = [abs(advice["estimate"] - item.truth) for advice, item in advised if item.truth is not None]
        return replace(summary, error=mean(np.array(errors)))
    if any(item.options for item in scored):
        hits = [advice["option"] == item.label for advice, item in advised if item.options]
        return replace(summary, accuracy=mean(np.array(hits, dtype=float)))
    ones = sum(item.label == 1 for item in scored)
    advice, label = np.array([(advice, item.label) for advice, item in advised]).reshape(-1, 2).T
    right, confidence, bins = accuracy(advice, label), probability(np.abs(advice)), calibration_bin(advice)
    bands = [
        ConfidenceBand(
            low=float(probability(index / CALIBRATION_BINS)),
            high=float(probability((index + 1) / CALIBRATION_BINS)),
            items=int((bins == index).sum()),
            confidence=float(confidence[bins == index].mean()),
            accuracy=float(right[bins == index].mean()),
        )
        for index in np.unique(bins)
    ]
    return replace(
        summary, labels=(len(scored) - ones, ones), accuracy=mean(right), ece=ece(advice, label), bands=bands
    )
