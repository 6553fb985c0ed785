"""Plain SQL for the survey's frequent statements. Building one with the ORM costs more than the rest of a request."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper


@cache
def is_postgresql() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "postgresql"


def row_lock() -> str:
    """The end of a SELECT that locks its row, yet lets foreign keys to it be checked. SQLite has a single writer."""
    return " FOR NO KEY UPDATE" if is_postgresql() else ""


def execute(statement: str, values: Sequence[Any]) -> CursorWrapper:
    database = connections[DEFAULT_DB_ALIAS]
    if is_postgresql():
        database.close_if_health_check_failed()
        database.ensure_connection()
    # Django's own cursor never prepares a statement. Psycopg's does, so that the server plans it only once. A
    # `prepare_threshold` of None rules that out, as PgBouncer in transaction mode requires.
    if is_postgresql() and database.connection.prepare_threshold is not None:
        wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
        cursor = wrap(psycopg.Cursor(database.connection))  # type: ignore[arg-type]
    else:
        cursor = database.cursor()
        values = [database.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
    cursor.execute(statement, values)
    return cursor
