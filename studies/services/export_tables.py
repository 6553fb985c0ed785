"""A study's data as tables, a few people at a time, so that memory stays flat and no transaction stays open."""

import secrets
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from studies.models import Participant, Study, Trial
from studies.services import codebook
from studies.services.codebook import Column, allowed
from studies.services.dataset import STORED_IN_HUNDREDTHS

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


def export_parts(study: Study, restricted: bool) -> Iterator[Part]:
    """Named pieces of each table. Every table starts with an empty piece, so that it has a header."""
    for name, columns in codebook.tables(restricted).items():
        yield name, pl.DataFrame(schema={column.name: column.dtype for column in columns})
    yield "items", _frame(study.items.filter(is_practice=False), "pk", codebook.ITEM_COLUMNS).drop("key")
    for keys in _batches(study, restricted):
        yield from _parts_for(study, keys, restricted)
    yield "codebook", codebook.codebook(restricted)


def _batches(study: Study, restricted: bool) -> Iterator[list[int]]:
    people = list(exported_people(study, restricted).order_by("pk").values_list("pk", "trials_done"))
    if not restricted:
        # The order of arrival could be matched against Prolific's records.
        secrets.SystemRandom().shuffle(people)
    load = accumulate(max(trials, TRIALS_AT_A_TIME // PEOPLE_AT_A_TIME) for _, trials in people)
    for _, batch in groupby(zip(people, load, strict=True), key=lambda pair: pair[1] // TRIALS_AT_A_TIME):
        yield [key for (key, _), _ in batch]


def _parts_for(study: Study, keys: list[int], restricted: bool) -> Iterator[Part]:
    trial_columns = allowed(codebook.TRIAL_COLUMNS, restricted)
    trials = _frame(exported_trials(study).filter(participant__in=keys), "participant", trial_columns)
    trials = trials.with_columns((pl.col(STORED_IN_HUNDREDTHS) / 100).round(2))
    # Asked again, and after the trials, so that someone who withdraws during a long export is left out.
    present = exported_people(study, restricted).filter(pk__in=keys)
    columns = [codebook.PARTICIPANT._replace(source="pseudonym"), *allowed(codebook.PARTICIPANT_COLUMNS, restricted)]
    people = _frame(present, "pk", columns).sort("key")
    if not restricted:
        fresh = pl.Series([f"s-{secrets.token_hex(8)}" for _ in range(people.height)], dtype=pl.String)
        people = people.with_columns(participant=fresh).sort("participant")
    rows = people.drop("arm").join(trials.sort("task", "position"), on="key", maintain_order="left_right")
    names = [column.name for column in codebook.tables(restricted)["trials"]]
    if restricted:
        yield "excluded_trials", rows.filter(pl.col("exclusion_reason") != "").select(names)
        rows = rows.filter(exclusion_reason="")
    yield "trials", rows.select(names)
    yield "participants", people.drop("key")


def _frame(rows: QuerySet[Any], key: str, columns: list[Column]) -> pl.DataFrame:
    values = rows.values_list(key, *(column.source or column.name for column in columns))
    schema = {"key": pl.Int64} | {column.name: column.dtype for column in columns}
    return pl.DataFrame(list(values), schema=schema, orient="row")
