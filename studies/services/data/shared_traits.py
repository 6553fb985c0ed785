"""What the shareable data says about who people are: their demographics, and imported columns of that kind."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
from django.db.models import QuerySet

from analysis.data.ratings import RATING_COLUMN
from analysis.data.trials import is_part_of_design
from studies.models import Participant, Trial
from studies.services.data.coarsening import BAND_MEANINGS, IDENTIFYING, WHY_EMPTY, coarsened
from studies.services.data.codebook import DEMOGRAPHICS, RESERVED_NAMES, Column
from studies.services.data.trial_frames import TrialFrames, read_frame

PEOPLE_AT_A_TIME = 200
OWN_COLUMNS = [column for column in DEMOGRAPHICS if column.name in IDENTIFYING]


def _as_shared(column: Column) -> Column:
    """A demographic with the meaning that it has once it is coarsened. Any other column is unchanged."""
    if column not in OWN_COLUMNS:
        return column
    meaning = BAND_MEANINGS.get(column.name) or column.meaning.removesuffix(" Empty if not given.")
    return column._replace(meaning=f"{meaning} {WHY_EMPTY}")


@dataclass(frozen=True)
class SharedTraits:
    """`people` are those who hide each other. Anyone else's traits are left empty."""

    frames: TrialFrames
    people: QuerySet[Participant]

    @property
    def names(self) -> list[str]:
        return [*IDENTIFYING, *self._imported.columns[1:]]

    def described(self, column: Column) -> Column:
        if column.name in self._imported.columns[1:]:
            return column._replace(meaning=f"{column.meaning} {WHY_EMPTY}")
        return _as_shared(column)

    def applied_to(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with their people's coarsened traits in place of the exact ones. `key` names the person."""
        shared = rows.select("key").join(self._table, on="key", how="left", maintain_order="left")
        return rows.with_columns(shared[name] for name in self.names if name in rows.columns)

    @cached_property
    def _table(self) -> pl.DataFrame:
        # Tokens are random, secret and lasting, so every export of the same data withholds the same values.
        own = read_frame(self.people.order_by("token"), "pk", OWN_COLUMNS)
        return coarsened(own.join(self._imported, on="key", how="left", maintain_order="left"), self.names)

    @cached_property
    def _imported(self) -> pl.DataFrame:
        """`key`, and the shareable imported columns that never vary within a person and do not just repeat the arm."""
        names = [
            name
            for name, column in self.frames.imported_columns.items()
            if not (column.restricted or name in RESERVED_NAMES or is_part_of_design(name))
            and not RATING_COLUMN.fullmatch(name)
        ]
        keys = list(self.people.values_list("pk", flat=True)) if names else []
        stored, parts = self.frames.stored_columns(restricted=False), []
        for start in range(0, len(keys), PEOPLE_AT_A_TIME):
            people = Participant.objects.filter(pk__in=keys[start : start + PEOPLE_AT_A_TIME])
            trials = self.frames.read(Trial.objects.filter(participant__in=people), stored, people)
            names = [name for name in names if _follows(trials, name, "key")]
            parts.append(trials.select("key", "arm", *names).unique())
        if not parts:
            return pl.DataFrame(schema={"key": pl.Int64})
        found = pl.concat(part.select("key", "arm", *names) for part in parts)
        traits = sorted((found[name].n_unique(), name) for name in names if not _follows(found, name, "arm"))
        return found.select("key", *(found[name].replace("", None) for _, name in traits)).unique("key")


def _follows(rows: pl.DataFrame, name: str, other: str) -> bool:
    """Whether the other column's value settles this one's."""
    return pl.DataFrame([rows[other], rows[name]]).n_unique() == rows[other].n_unique()
