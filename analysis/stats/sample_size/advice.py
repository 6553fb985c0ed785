"""From the power of each planned contrast to the people and items that a study needs."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from analysis.records.plan import PlannedContrast
from analysis.stats.power import MORE_PEOPLE
from analysis.stats.sample_size.assumptions import Assumptions
from analysis.stats.sample_size.forecast import ContrastForecast
from analysis.stats.sample_size.layout import Layout

# With fewer, a few people decide the result, and the approximations here fail.
FEWEST_PEOPLE, FEWEST_IN_A_COHORT = 20, 5
MOST_PEOPLE, MOST_ITEMS = 10_000, 5_000
ITEM_STEP = 10


@dataclass(frozen=True)
class Planner:
    """Counts of people are places: those who finish, in all arms together."""

    layout: Layout
    assumed: Assumptions
    contrasts: Sequence[PlannedContrast]
    target: float = 0.8
    excluded: float = 0  # the share of those who finish

    @cached_property
    def forecasts(self) -> list[ContrastForecast]:
        families = Counter(contrast.family for contrast in self.contrasts)
        return [ContrastForecast(self.layout, self.assumed, each, families[each.family]) for each in self.contrasts]

    def with_items(self, items: int) -> "Planner":
        return replace(self, layout=self.layout.with_items(items))

    def powers(self, places: int) -> list[float]:
        return [forecast.power(places * (1 - self.excluded)) for forecast in self.forecasts]

    def power(self, places: int) -> float:
        """Of the contrast that has least."""
        return min(self.powers(places))

    @cached_property
    def sizes(self) -> range:
        """Those that fill every arm in proportion to its weight."""
        weights = [cohort.weight for cohort in self.layout.cohorts]
        step = sum(weights) // math.gcd(*weights)
        fewest = step * math.ceil(max(FEWEST_PEOPLE, FEWEST_IN_A_COHORT * sum(weights) / min(weights)) / step)
        return range(fewest, max(MOST_PEOPLE, fewest) + 1, step)

    @cached_property
    def places(self) -> int | None:
        """The fewest that give every contrast the power. None if no study of a sensible size does."""
        needed = [each for each in self.places_by_contrast if each]
        return max(needed) if len(needed) == len(self.contrasts) else None

    @cached_property
    def places_by_contrast(self) -> list[int | None]:
        def needed(forecast: ContrastForecast) -> int | None:
            found = bisect_left(self.sizes, self.target, key=lambda size: forecast.power(size * (1 - self.excluded)))
            return self.sizes[found] if found < len(self.sizes) else None

        return list(map(needed, self.forecasts))

    @property
    def counts_items(self) -> bool:
        return self.layout.scope == "new-items" or self.assumed.of_change

    @cached_property
    def with_enough_items(self) -> "Planner | None":
        """The same study on the fewest items that need at most twice the people that any number would.

        None if the items at hand are that many, or if no number is enough.
        """
        fewest = self.with_items(max(MOST_ITEMS, self.layout.items)).places if self.counts_items else None
        if fewest is None or self.power(allowed := min(MORE_PEOPLE * fewest, self.sizes[-1])) >= self.target:
            return None
        counts = range(ITEM_STEP * (self.layout.items // ITEM_STEP + 1), MOST_ITEMS + 1, ITEM_STEP)
        found = bisect_left(counts, self.target, key=lambda items: self.with_items(items).power(allowed))
        return self.with_items(counts[found]) if found < len(counts) else None

    def table(self, places_now: int) -> tuple[list[int], dict[int, list[float]]]:
        """Some numbers of items, and for each of some numbers of places the least power on each."""
        more, at_hand = self.with_enough_items, self.layout.items
        enough = more.layout.items if more else 2 * at_hand
        counts = [at_hand, enough, 2 * enough] if self.counts_items else [at_hand]
        centre = self.places or (more and more.places) or places_now
        step = self.sizes.step
        around = {max(step * round(centre * times / step), self.sizes[0]) for times in (0.5, 0.75, 1.5, 2)}
        sizes = sorted({*around, centre, places_now, *([more.places] if more and more.places else [])})
        planners = list(map(self.with_items, counts))
        return counts, {size: [each.power(size) for each in planners] for size in sizes}
