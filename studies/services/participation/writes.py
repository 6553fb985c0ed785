"""The survey's writes. Each holds only while the person is still active and still at the step that was answered.

So a replay, a second tab or a withdrawal makes a write do nothing, and it raises `StaleStep`.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from django.db import connection, models
from django.utils import timezone

from studies.services.participation.runs import Run
from studies.services.participation.sql import execute, row_lock

AT_STEP = "token = %s AND step = %s AND seed = %s AND state = 'active'"

# What a written trial, `new`, does to its participant.
FOLLOW_TRIAL = """
UPDATE studies_participant SET
    step = step + 1,
    answers_left = answers_left - 1,
    page = CASE answers_left WHEN 1 THEN 'done' ELSE page END,
    trials_done = trials_done + CASE WHEN new.response_2 IS NULL THEN 0 ELSE 1 END,
    last_seen_at = COALESCE(new.response_2_at, new.response_1_at)
{source} WHERE studies_participant.id = new.participant_id AND answers_left > 0
"""


class StaleStep(Exception):
    """The step has been answered already, or the run has ended."""


def advance(run: Run, **changes: Any) -> Run:
    """Move on one step, with these changes to the participant's columns."""
    columns: dict[str, Any] = changes | {"step": run.step + 1, "last_seen_at": timezone.now()}
    _write(
        f"UPDATE studies_participant SET {_assignments(columns)} WHERE {AT_STEP}", [*columns.values(), *_at_step(run)]
    )
    return replace(run, **{name: value for name, value in columns.items() if hasattr(run, name)})


def store_answers(run: Run, model: type[models.Model], answers: dict[str, Any]) -> None:
    """Fill in part of the person's row of demographics or feedback. Doing so again does no harm."""
    blank = {field.name: field.get_default() for field in model._meta.fields if not field.primary_key}
    row = blank | answers
    updates = ", ".join(f"{name} = excluded.{name}" for name in answers)
    _write(
        f"INSERT INTO {model._meta.db_table} (participant_id, {', '.join(row)}) "
        f"SELECT id, {_marks(row)} {_held_participant()} ON CONFLICT (participant_id) DO UPDATE SET {updates}",
        [*row.values(), *_at_step(run)],
    )


def store_first_answer(run: Run, response: int, milliseconds: int | None) -> Run:
    slot, arm, advised = run.slot, run.arm, run.design.study.gives_advice
    shown = slot.advice_shown(arm, response) if advised else None
    row = {
        "position": run.position,
        "task": "",
        "arm": arm.name,
        "item": slot.card.item.name,
        "label": slot.card.item.label,
        "option_1_on_left": slot.option_1_on_left,
        "response_1": response,
        "advice": slot.card.advice if advised else None,
        "advice_noise": slot.noise(arm) if advised else 0.0,
        "advice_shown": shown,
        "response_1_at": timezone.now(),
        "response_1_ms": milliseconds,
    }
    _write_trial(
        "INSERT",
        f"INSERT INTO studies_trial (participant_id, started_at, {', '.join(row)}) "
        f"SELECT id, last_seen_at, {_marks(row)} {_held_participant()}",
        [*row.values(), *_at_step(run)],
    )
    return _after_trial_answer(run, response_1=response, advice_shown=shown)


def store_second_answer(run: Run, response: int, milliseconds: int | None) -> Run:
    row = {"response_2": response, "response_2_at": timezone.now(), "response_2_ms": milliseconds}
    _write_trial(
        "UPDATE OF response_2",
        f"UPDATE studies_trial SET {_assignments(row)} "
        f"WHERE task = '' AND position = %s AND participant_id = (SELECT id {_held_participant()})",
        [*row.values(), run.position, *_at_step(run)],
    )
    return _after_trial_answer(run)


def _after_trial_answer(run: Run, **changes: Any) -> Run:
    page = "done" if run.answers_left == 1 else run.page
    return replace(run, step=run.step + 1, answers_left=run.answers_left - 1, page=page, **changes)


def _write_trial(event: str, statement: str, values: list[Any]) -> None:
    """Write a trial and move its participant on, in one atomic statement."""
    if connection.vendor == "postgresql":
        statement = f"WITH new AS ({statement} RETURNING *) {FOLLOW_TRIAL.format(source='FROM new')}"
    else:
        # SQLite cannot write in a WITH clause. The trigger is temporary since a stored one would break migrations.
        with connection.cursor() as cursor:
            cursor.execute(
                f"CREATE TEMP TRIGGER IF NOT EXISTS [after {event}] AFTER {event} ON studies_trial "
                f"BEGIN {FOLLOW_TRIAL.format(source='')}; END"
            )
    _write(statement, values)


def _write(statement: str, values: list[Any]) -> None:
    if not execute(statement, values).rowcount:
        raise StaleStep


def _at_step(run: Run) -> tuple[str, int, int]:
    return run.token, run.step, run.seed


def _held_participant() -> str:
    """The lock makes a rival write wait, then fail its test."""
    return f"FROM studies_participant WHERE {AT_STEP}{row_lock()}"


def _assignments(columns: Collection[str]) -> str:
    return " = %s, ".join(columns) + " = %s"


def _marks(columns: Collection[str]) -> str:
    return ", ".join(["%s"] * len(columns))
