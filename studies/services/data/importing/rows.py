"""Writing an import's rows in plain SQL, since building a model for each costs many times as much.

Each function prepares its statements before it enters `turn`, so that the database is held only while they run.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

import polars as pl
from django.db import connection
from django.db.models import Max, Model

from analysis.data.formats import DEMOGRAPHIC_SCHEMA, format_of
from analysis.data.trials import WHOLE_HUNDREDTHS
from studies.models import Demographics, Participant, Study, Trial
from studies.models.participant import State
from studies.services.data import codebook

# SQLite allows 32,766.
VALUES_IN_A_STATEMENT = 30_000
NULL_IF_UNKNOWN = ("block", "timing", "display", "advice_choice_shown")

Turn = Callable[[], AbstractContextManager[None]]
Statement = tuple[str, list[Any]]


def store_people(study: Study, people: pl.DataFrame, arms: dict[str, int], turn: Turn) -> pl.Series:
    """Add those of an `ImportPlan`'s people who have no key, and return everyone's."""
    new = people.filter(pl.col("key").is_null())
    own = {
        "platform_id": new["name"].to_list(),
        "arm_id": [arms.get(name) for name in new["arm"]],
        "trials_done": new["added"].to_list(),
    }
    statements = _inserts(Participant, _with_defaults(study, own, new.height))
    with turn():
        last = study.participants.aggregate(last=Max("pk"))["last"] or 0
        _run(statements)
        added = dict(study.participants.filter(pk__gt=last, is_imported=True).values_list("platform_id", "pk"))
        people = people.with_columns(
            pl.coalesce("key", pl.col("name").replace_strict(added, default=None, return_dtype=pl.Int64))
        )
        described = people.filter("has_new_demographics").select(*DEMOGRAPHIC_SCHEMA, participant_id="key")
        replacing = ", ".join(f"{name} = excluded.{name}" for name in DEMOGRAPHIC_SCHEMA)
        _run(
            _inserts(
                Demographics,
                described.to_dict(as_series=False),
                f"ON CONFLICT (participant_id) DO UPDATE SET {replacing}",
            )
        )
    return people["key"]


def store_trial_rows(table: pl.DataFrame, turn: Turn) -> None:
    rows = _as_stored(table)
    if connection.vendor == "postgresql":
        sql = f"COPY {_target(Trial, rows.columns)} FROM STDIN (FORMAT csv)"
        with turn(), connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(sql) as copy:
            copy.write(rows.write_csv(include_header=False, quote_style="non_numeric"))
        return
    statements = _inserts(Trial, rows.to_dict(as_series=False))
    with turn():
        _run(statements)


def _with_defaults(study: Study, own: dict[str, list[Any]], count: int) -> dict[str, list[Any]]:
    """A column for each of a participant's fields. A unique one, such as the token, is drawn for each person."""
    usual, columns = Participant(study=study, is_imported=True, state=State.COMPLETED), {}
    for field in Participant._meta.concrete_fields:
        if field.primary_key or field.has_db_default() or field.attname in own:
            continue
        if field.unique and field.has_default():
            columns[field.attname] = [field.get_default() for _ in range(count)]
        else:
            columns[field.attname] = [field.get_db_prep_save(field.pre_save(usual, True), connection)] * count
    return columns | own


def _as_stored(table: pl.DataFrame) -> pl.DataFrame:
    """The columns of the trials' table in the database, less those that are null throughout."""
    answer_format = format_of(table.columns)
    fields = {each.name: each.source or each.name for each in codebook.TRIAL_COLUMNS if each.is_in(answer_format)}
    fields = {"participant": "participant_id", "advice_noise": "advice_noise", "extra": "extra"} | fields
    rows = table.select(name for name in fields if name in table.columns)
    rows = rows.with_columns((pl.col(name) * 100).round().cast(pl.Int64) for name in WHOLE_HUNDREDTHS if name in fields)
    rows = rows.with_columns(pl.col(name).replace("", None) for name in NULL_IF_UNKNOWN if name in rows.columns)
    return rows.select(pl.col(values.name).alias(fields[values.name]) for values in rows if values.count())


def _inserts(model: type[Model], columns: dict[str, list[Any]], ending: str = "") -> list[Statement]:
    """Many rows to a statement, since a busy process makes each statement wait its turn to run Python."""
    values, width = list(chain.from_iterable(zip(*columns.values(), strict=True))), len(columns)
    size, row = VALUES_IN_A_STATEMENT // width * width, f"({', '.join(['%s'] * width)})"
    parts = (values[start : start + size] for start in range(0, len(values), size))
    target = _target(model, list(columns))
    return [(f"INSERT INTO {target} VALUES {', '.join([row] * (len(part) // width))} {ending}", part) for part in parts]


def _target(model: type[Model], columns: Sequence[str]) -> str:
    return f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"


def _run(statements: list[Statement]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(*statement)
