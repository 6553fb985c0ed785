"""What a table of trials would add to a study. This only reads, so it needs no lock."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from analysis.data.formats import ANSWER_SCHEMAS, DEMOGRAPHIC_SCHEMA, IDENTITY_SCHEMA, SCHEMAS, Format
from analysis.data.interpretation import CHOICE_SHOWN
from analysis.data.trials import TRIAL_KEY, Trials
from analysis.errors import InputError
from studies.models import Study, Trial
from studies.models.participant import ParticipantQuerySet
from studies.services.data import codebook
from studies.services.data.dataset import DEMOGRAPHIC_FIELDS
from studies.services.data.importing.other_columns import judge_columns
from studies.services.data.trial_frames import read_frame

NAMES_IN_A_QUERY = 900
KNOWN_SCHEMA: dict[str, Any] = {"name": pl.String, "key": pl.Int64, "trials_done": pl.Int64} | DEMOGRAPHIC_SCHEMA


@dataclass(frozen=True)
class ImportPlan:
    """In each table, `name` is the person's name in the file. `key` is their primary key, or null if they are new."""

    # The file's people that the study already had, when the plan was made. Anyone who has withdrawn has no key.
    known: pl.DataFrame
    # Everyone with something to store: their first `arm`, how many trials are `added`, and all their demographics.
    people: pl.DataFrame
    # Their other columns are gathered in `extra`, as JSON.
    trials: pl.DataFrame
    # See `judge_columns`.
    other_columns: dict[str, bool | None]
    left_out: Mapping[str, int]
    # How many of the table's trials the study already has.
    repeated: int


def plan_import(study: Study, given: Trials) -> ImportPlan:
    """Raises InputError if the table contradicts what is stored."""
    table, other_columns = _with_extra(given)
    names = table["participant"].unique()
    known = known_people(study, names)
    # People who withdrew stay withdrawn when their file is imported again.
    table = (
        table.rename({"participant": "name"})
        .join(known.filter(pl.col("key").is_null()), on="name", how="anti", maintain_order="left")
        .join(known.select("name", "key"), on="name", how="left", maintain_order="left")
    )
    people = _with_demographics(table, known)
    trials = _not_yet_stored(named_people(study, names), table, given.format)
    added = trials.group_by("name").len("added")
    people = people.join(added, on="name", how="left", maintain_order="left").with_columns(pl.col("added").fill_null(0))
    people = people.filter((pl.col("added") > 0) | pl.col("has_new_demographics"))
    return ImportPlan(known, people, trials, other_columns, given.left_out, table.height - trials.height)


def _with_extra(given: Trials) -> tuple[pl.DataFrame, dict[str, bool | None]]:
    table, ours = given.table, SCHEMAS[given.format].names()
    if CHOICE_SHOWN in table.columns and given.format == "choice":
        ours.append(CHOICE_SHOWN)
    # Our own survey keeps that rating with the person's other answers, so it has no column in a stored trial.
    table = table.with_columns(pl.col("trial_rating").cast(pl.String))
    judged = judge_columns(table, [*(name for name in table.columns if name not in ours), "trial_rating"])
    extra = pl.struct(list(judged)).struct.json_encode() if judged else pl.lit(None, pl.String)
    return table.select(*ours, extra=extra), judged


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


def _not_yet_stored(people: ParticipantQuerySet, table: pl.DataFrame, answer_format: Format) -> pl.DataFrame:
    if not table["key"].count():
        return table.drop("key")
    compared = [name for name in (*IDENTITY_SCHEMA, *ANSWER_SCHEMAS[answer_format]) if name != "options"]
    columns = [each for each in codebook.TRIAL_COLUMNS if each.is_in(answer_format) and each.name in compared]
    stored = read_frame(Trial.objects.filter(participant__in=people), "participant", columns)
    stored, table = stored.rename({"key": "participant"}), table.with_columns(participant="key")
    clashes = table.join(stored, on=TRIAL_KEY, how="semi").join(stored, on=compared, how="anti", nulls_equal=True)
    if clashes.height:
        clash = clashes.row(0, named=True)
        raise InputError(
            f"Participant {clash['name']!r} already has a different trial at position {clash['position']}. "
            "Give new people new ids and new trials new positions, or import into another study."
        )
    return table.join(stored, on=TRIAL_KEY, how="anti", maintain_order="left").drop("participant", "key")
