"""Which items of pooled studies are the same item. The analysis can tell items apart only by their names."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import polars as pl
from django.core.files.storage import default_storage

from analysis.data.trials import Trials
from studies.models import Item, Study
from studies.services.items.option_order import content_of


@dataclass(frozen=True)
class _Version:
    """One study's item of a certain name. An imported study has trials, but no stored item."""

    item: Item | None
    labels_and_advice: set[tuple[object, object]]

    def matches(self, other: "_Version") -> bool:
        if self.item is None or other.item is None:
            return not self.labels_and_advice.isdisjoint(other.labels_and_advice)
        return fingerprint(self.item) == fingerprint(other.item)


def with_pooled_item_names(pool: dict[Study, Trials]) -> dict[Study, pl.DataFrame]:
    """Where an item differs from its namesake in an earlier study of the pool, add its own study to its name."""
    taken = {name for trials in pool.values() for name in trials.table["item"].unique()}
    known: dict[str, list[tuple[str, _Version]]] = defaultdict(list)
    renamed = {}
    for study, trials in pool.items():
        names = {}
        for name, version in _versions(study, trials).items():
            pooled_name = next((given for given, other in known[name] if version.matches(other)), None)
            if pooled_name is None:
                pooled_name = name
                while known[name] and pooled_name in taken:
                    pooled_name += f" ({study.slug})"
                taken.add(pooled_name)
                known[name].append((pooled_name, version))
            names[name] = pooled_name
        renamed[study] = trials.table.with_columns(pl.col("item").replace(names))
    return renamed


def _versions(study: Study, trials: Trials) -> dict[str, _Version]:
    items = {item.name: item for item in study.items.all()}
    seen = defaultdict(set)
    rows = trials.table.select("item", trials.roles.truth, trials.roles.advice).filter(pl.col("item") != "")
    rows = rows.with_columns(pl.col(pl.Float64).round(6))
    for name, label, advice in rows.unique(maintain_order=True).iter_rows():
        seen[name].add((label, advice))
    return {name: _Version(items.get(name), pairs) for name, pairs in seen.items()}


def fingerprint(item: Item) -> str:
    """Equal for two copies of one item, whatever their names. An image is compared by its content."""
    content = [sorted(part) if isinstance(part, set) else part for part in content_of(item)]
    return repr([*content, item.image.name and _digest(item.image.name)])


@lru_cache(maxsize=20_000)
def _digest(name: str) -> str:
    """A stored image never changes, so it is read only once."""
    try:
        with default_storage.open(name) as image:
            return hashlib.sha256(image.read()).hexdigest()
    except FileNotFoundError:
        return name
