"""Storing a step. The participant's row and the answer change together, or neither does.

Every write requires that the participant is still active and still at the step that was answered. After a replay, an
answer in another tab or a withdrawal, it changes nothing and raises `StaleStep`.
"""

import json
from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils import timezone

from studies.protocol.run import Answers, NewTrial, OwnAnswers, Run, TrialUpdate, Write
from studies.services.participation.storage.sql import execute, is_postgresql

AT_STEP = "token = %s AND step = %s AND seed = %s AND state = 'active'"


class StaleStep(Exception):
    """The step has been answered already, or the run has ended."""


def advance(run: Run, changes: dict[str, Any], write: Write | None = None) -> Run:
    """Count one more step, change these columns of the participant's row, and store `write`. Returns the new state."""
    columns = changes | {"step": run.step + 1, "last_seen_at": timezone.now()}
    move = f"UPDATE studies_participant SET {_assignments(columns)} WHERE {AT_STEP}"
    move_values = [*columns.values(), run.token, run.step, run.seed]
    if write is None:
        _require_row(move, move_values)
    elif is_postgresql():
        # One statement is one round trip, and needs no transaction around it.
        statement, values = _statement(write)
        _require_row(f"WITH moved AS ({move} RETURNING id) {statement}", move_values + values)
    else:
        # SQLite cannot write inside a WITH clause.
        statement, values = _statement(write)
        with transaction.atomic():
            _require_row(move, move_values)
            execute(f"WITH moved(id) AS (SELECT %s) {statement}", [run.id, *values])
    return run.after(columns, write)


def _statement(write: Write) -> tuple[str, list[Any]]:
    """SQL that takes the participant's id from the table `moved`, which is empty if the step was stale."""
    match write:
        case NewTrial(columns):
            return _insert("studies_trial", columns), list(columns.values())
        case TrialUpdate(position, columns):
            which = "task = '' AND position = %s AND participant_id = (SELECT id FROM moved)"
            return f"UPDATE studies_trial SET {_assignments(columns)} WHERE {which}", [*columns.values(), position]
        case OwnAnswers(page, position, arm, values):
            return _insert("studies_pageanswers", ("page", "position", "arm", "answers")), [
                page,
                position,
                arm,
                json.dumps(values),
            ]
        case Answers(model, columns):
            row = {field.name: field.get_default() for field in model._meta.fields if not field.primary_key} | columns
            updates = ", ".join(f"{name} = excluded.{name}" for name in columns)
            # SQLite needs a WHERE clause to tell ON CONFLICT from the ON of a join.
            upsert = f"WHERE true ON CONFLICT (participant_id) DO UPDATE SET {updates}"
            return f"{_insert(model._meta.db_table, row)} {upsert}", list(row.values())


def _insert(table: str, columns: Collection[str]) -> str:
    return f"INSERT INTO {table} (participant_id, {', '.join(columns)}) SELECT id{', %s' * len(columns)} FROM moved"


def _assignments(columns: Collection[str]) -> str:
    return " = %s, ".join(columns) + " = %s"


def _require_row(statement: str, values: list[Any]) -> None:
    if not execute(statement, values).rowcount:
        raise StaleStep
