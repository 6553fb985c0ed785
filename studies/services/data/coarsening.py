"""Demographics made coarse enough that they single nobody out. This is k-anonymity, by bands and suppression."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl

FEWEST_ALIKE = 5
# In the order of their claim to be kept. The two about AI are opinions, which nobody could look up.
IDENTIFYING = ("sex", "age", "education", "programming", "socioeconomic_status")
# Where each band begins, and the number that stands for it. The columns stay numbers on their own scales.
BANDS: dict[str, dict[int, float | None]] = {
    "age": {0: 15, 18: 25, 30: 35, 40: 45, 50: 55, 60: 65, 70: 75},
    "education": {1: None, 2: 4, 6: 6},
    "socioeconomic_status": {1: 3, 5: 5.5, 7: 8},
}
BAND_MEANINGS = {
    "age": "A band of years: 15 is under 18, 25 is 18 to 29, 35 is 30 to 39, and so on to 75, which is 70 or over.",
    "education": "A band: 4 is no degree, and 6 is a degree of any kind.",
    "socioeconomic_status": "A band of the ladder, where 10 is best off: 3 is 1 to 4, 5.5 is 5 or 6, 8 is 7 to 10.",
}
WHY_EMPTY = (
    f"Empty if not given, or if withheld so that at least {FEWEST_ALIKE} people share each combination of such columns."
)


def coarsened(people: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """Each combination of these columns is then shared by `FEWEST_ALIKE` people, or by all if there are fewer.

    An empty cell counts as a value, so nobody stands out by what is withheld. The order of the rows decides who gives
    up a common value to keep a rare one company, so it must not be known to whoever reads the result.
    """
    people = people.with_columns(_banded(name) for name in columns if name in BANDS)
    groups = [list(range(people.height))]
    for name in columns:
        values, kept = people[name].to_list(), [None] * people.height
        parts = [part for group in groups for part in _divided(group, values).items()]
        for value, rows in parts:
            for row in rows:
                kept[row] = value
        people = people.with_columns(pl.Series(name, kept, people[name].dtype))
        groups = [sorted(rows) for _, rows in parts]
    return people


def _banded(name: str) -> pl.Expr:
    band = pl.lit(None, pl.Float64)
    for start, value in BANDS[name].items():
        band = pl.when(pl.col(name) >= start).then(pl.lit(value, pl.Float64)).otherwise(band)
    return band.alias(name)


def _divided(group: list[int], values: list[Any]) -> dict[Any, list[int]]:
    """Some people who look alike so far, by the value of the next column that each will be given."""
    holders = defaultdict(list)
    for row in group:
        holders[values[row]].append(row)
    parts = {value: rows for value, rows in holders.items() if value is not None and len(rows) >= FEWEST_ALIKE}
    empty = [row for row in group if values[row] not in parts]
    if empty and parts and (lacking := FEWEST_ALIKE - len(empty)) > 0:
        commonest, rarest = (pick(parts, key=lambda value: len(parts[value])) for pick in (max, min))
        if len(parts[commonest]) - lacking >= FEWEST_ALIKE:
            empty += [parts[commonest].pop() for _ in range(lacking)]
        else:
            empty += parts.pop(rarest)
    return parts | {None: empty} if empty else parts
