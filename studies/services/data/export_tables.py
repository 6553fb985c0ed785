"""A study's data as tables, a few people at a time, so that memory stays flat and no transaction stays open."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from studies.models import Participant, Study, Trial
from studies.models.design import ItemRole
from studies.services.data import codebook
from studies.services.data.codebook import Column, allowed
from studies.services.data.dataset import from_hundredths

TRIALS_AT_A_TIME = 10_000
PEOPLE_AT_A_TIME = 500

Part = tuple[str, pl.DataFrame]


def exported_trials(study: Study) -> QuerySet[Trial]:
    """A norming study's trials end at the first answer."""
    return Trial.objects.finished() if study.gives_advice else Trial.objects.all()


def exported_people(study: Study, restricted: bool) -> QuerySet[Participant]:
    if restricted:
        return study.participants.counted().filter(consent_revoked=False)
    return study.participants.analysed().filter(Exists(exported_trials(study).filter(participant=OuterRef("pk"))))


@dataclass(frozen=True)
class Export:
    study: Study
    trials: QuerySet[Trial]
    restricted: bool = False
    fresh_ids: bool = False

    def parts(self) -> Iterator[Part]:
        """Named pieces of each table. Every table starts with an empty piece, so that it has a header."""
        for name, columns in codebook.tables(self.restricted).items():
            yield name, pl.DataFrame(schema={column.name: column.dtype for column in columns})
        yield "items", _frame(self.study.items.filter(role=ItemRole.TEST), "pk", codebook.ITEM_COLUMNS).drop("key")
        for keys in self._batches():
            yield from self._parts_for(keys)
        yield "codebook", codebook.codebook(self.restricted)

    def _batches(self) -> Iterator[list[int]]:
        people = list(exported_people(self.study, self.restricted).order_by("pk").values_list("pk", "trials_done"))
        if self.fresh_ids:
            # Shuffle, since the order of arrival could be matched against Prolific's records.
            secrets.SystemRandom().shuffle(people)
        load = accumulate(max(trials, TRIALS_AT_A_TIME // PEOPLE_AT_A_TIME) for _, trials in people)
        for _, batch in groupby(zip(people, load, strict=True), key=lambda pair: pair[1] // TRIALS_AT_A_TIME):
            yield [key for (key, _), _ in batch]

    def _parts_for(self, keys: list[int]) -> Iterator[Part]:
        columns = allowed(codebook.TRIAL_COLUMNS, self.restricted)
        trials = _frame(self.trials.filter(participant__in=keys), "participant", columns).sort("task", "position")
        trials = from_hundredths(trials)
        # Read the people after their trials, so that someone who withdraws during a long export is left out.
        people = self._people(keys)
        rows = people.drop("arm").join(trials, on="key", maintain_order="left_right")
        names = [column.name for column in codebook.tables(self.restricted)["trials"]]
        if self.restricted:
            excluded = rows.filter(pl.col("exclusion_reason") != "").select(names)
            yield "excluded_trials", excluded.rename({"participant": "excluded_participant"})
            rows = rows.filter(exclusion_reason="")
        yield "trials", rows.select(names)
        yield "participants", people.drop("key")

    def _people(self, keys: list[int]) -> pl.DataFrame:
        present = exported_people(self.study, self.restricted).filter(pk__in=keys).order_by("pk")
        people = _frame(present, "pk", codebook.tables(self.restricted)["participants"])
        if not self.fresh_ids:
            return people
        fresh = pl.Series([f"s-{secrets.token_hex(8)}" for _ in range(people.height)], dtype=pl.String)
        return people.with_columns(participant=fresh).sort("participant")


def _frame(rows: QuerySet[Any], key: str, columns: list[Column]) -> pl.DataFrame:
    values = rows.values_list(key, *(column.source or column.name for column in columns))
    schema = {"key": pl.Int64} | {column.name: column.dtype for column in columns}
    frame = pl.DataFrame(list(values), schema=schema, orient="row")
    return frame.with_columns(pl.col(codebook.TIME).dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ"))
