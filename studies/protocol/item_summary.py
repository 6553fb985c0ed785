"""The label balance of a set of items, and the accuracy and calibration of their advice."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analysis.data.scale import probability
from analysis.stats.item_pool import items_needed, what_items_allow
from analysis.stats.measures import CALIBRATION_BINS, accuracy, calibration_bin, ece, mean
from studies.models import Item


@dataclass(frozen=True)
class ConfidenceBand:
    low: float
    high: float
    items: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class ItemSummary:
    labels: tuple[int, int]
    accuracy: float | None
    ece: float | None
    bands: list[ConfidenceBand]
    kept_back: int

    @property
    def count(self) -> int:
        return sum(self.labels)

    @property
    def allows(self) -> str:
        """What a pool of this size can show, in numbers."""
        return what_items_allow(self.count) if self.count else ""

    @property
    def is_large_enough(self) -> bool:
        return self.count >= items_needed()


def summarise_items(items: Iterable[Item]) -> ItemSummary:
    """Describe the items that trials show, which leaves out the practice item and those kept back."""
    pool = [item for item in items if not item.is_practice]
    scored = [item for item in pool if not item.is_kept_back]
    ones = sum(item.label == 1 for item in scored)
    advice, label = np.array([(item.advice, item.label) for item in scored if item.advice is not None]).reshape(-1, 2).T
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
    return ItemSummary((len(scored) - ones, ones), mean(right), ece(advice, label), bands, len(pool) - len(scored))
