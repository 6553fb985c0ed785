"""What a table of trials would add to a study. This only reads, so it needs no lock."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from analysis.data.trials import DEMOGRAPHIC_SCHEMA, TRIAL_KEY, TRIAL_SCHEMA
from analysis.errors import InputError
from studies.models import Study, Trial
from studies.models.participant import ParticipantQuerySet
from studies.services.data.dataset import DEMOGRAPHIC_FIELDS, trial_frame

NAMES_IN_A_QUERY = 900
KNOWN_SCHEMA: dict[str, Any] = {"name": pl.String, "key": pl.Int64, "trials_done": pl.Int64} | DEMOGRAPHIC_SCHEMA


@dataclass(frozen=True)
class ImportPlan:
    """In each table, `name` is the person's name in the file. `key` is their primary key, or null if they are new."""

    # The file's people that the study already had, when the plan was made. Anyone who has withdrawn has no key.
    known: pl.DataFrame
    # Everyone with something to store: their first `arm`, how many trials are `added`, and all their demographics.
    people: pl.DataFrame
    trials: pl.DataFrame


def plan_import(study: Study, table: pl.DataFrame) -> ImportPlan:
    """Raises InputError if the table contradicts what is stored."""
    names = table["participant"].unique()
    known = known_people(study, names)
    # People who withdrew stay withdrawn when their file is imported again.
    table = (
        table.rename({"participant": "name"})
        .join(known.filter(pl.col("key").is_null()), on="name", how="anti", maintain_order="left")
        .join(known.select("name", "key"), on="name", how="left", maintain_order="left")
    )
    people = _with_demographics(table, known)
    trials = _not_yet_stored(named_people(study, names), table)
    added = trials.group_by("name").len("added")
    people = people.join(added, on="name", how="left", maintain_order="left").with_columns(pl.col("added").fill_null(0))
    return ImportPlan(known, people.filter((pl.col("added") > 0) | pl.col("has_new_demographics")), trials)


def named_people(study: Study, names: pl.Series) -> ParticipantQuerySet:
    """Only the people that the table names, to keep a small upload cheap. If it names very many, everyone."""
    people = study.participants.counted()
    return people.filter(platform_id__in=names.to_list()) if len(names) <= NAMES_IN_A_QUERY else people


def known_people(study: Study, names: pl.Series) -> pl.DataFrame:
    people = named_people(study, names)
    rows = people.order_by("pk").values_list("platform_id", "pk", "trials_done", *DEMOGRAPHIC_FIELDS)
    known = pl.DataFrame(list(rows), KNOWN_SCHEMA, orient="row").filter(pl.col("name").is_in(names.implode()))
    consenting = pl.col("key").is_in(list(people.consenting().values_list("pk", flat=True)))
    return known.with_columns(key=pl.when(consenting).then("key"))


def _with_demographics(table: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """A row for each person, with what the table and the study say of them between them."""
    fields = list(DEMOGRAPHIC_SCHEMA)
    stored = known.select("name", pl.col(fields).name.prefix("stored_"))
    given = table.select("name", "key", "arm", *fields).join(stored, on="name", how="left", maintain_order="left")
    for field in fields:
        first = pl.coalesce(f"stored_{field}", pl.col(field).drop_nulls().first().over("name"))
        if (clashes := given.filter(pl.col(field) != first)).height:
            name = clashes["name"][0]
            raise InputError(f"Participant {name!r} has two values of {field}. A study keeps one a person.")
    is_new = pl.any_horizontal(pl.col(field).is_not_null() & pl.col(f"stored_{field}").is_null() for field in fields)
    return (
        given.with_columns(*(pl.coalesce(field, f"stored_{field}") for field in fields), has_new_demographics=is_new)
        .group_by("name", maintain_order=True)
        .agg(pl.col("key", "arm", *fields).drop_nulls().first(), pl.col("has_new_demographics").any())
    )


def _not_yet_stored(people: ParticipantQuerySet, table: pl.DataFrame) -> pl.DataFrame:
    stored = trial_frame(Trial.objects.filter(participant__in=people))
    table = table.with_columns(participant="key")
    clashes = table.join(stored, on=TRIAL_KEY, how="semi").join(stored, on=list(TRIAL_SCHEMA), how="anti")
    if clashes.height:
        clash = clashes.row(0, named=True)
        raise InputError(
            f"Participant {clash['name']!r} already has a different trial at position {clash['position']}. "
            "Give new people new ids and new trials new positions, or import into another study."
        )
    return table.join(stored, on=TRIAL_KEY, how="anti", maintain_order="left").drop("participant", "key")
