"""Plain SQL for the survey's frequent statements. The ORM would take longer to build one than all else in a request."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

import psycopg
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper


@cache
def row_lock() -> str:
    """Ends a SELECT. It is weak enough to let foreign keys be checked meanwhile. SQLite has one writer at a time."""
    return " FOR NO KEY UPDATE" if connections[DEFAULT_DB_ALIAS].features.has_select_for_update else ""


def execute(statement: str, values: Sequence[Any]) -> CursorWrapper:
    database = connections[DEFAULT_DB_ALIAS]
    if database.vendor == "postgresql":
        database.close_if_health_check_failed()
        database.ensure_connection()
        # Django's own cursor sends each statement as new text. This one lets the server parse and plan it once.
        wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
        cursor = wrap(psycopg.Cursor(database.connection))  # type: ignore[arg-type]
    else:
        cursor = database.cursor()
        values = [database.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in values]
    cursor.execute(statement, values)
    return cursor
