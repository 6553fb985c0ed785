"""SQLite's write-ahead log keeps old copies of every changed page, and so of erased answers, until it is emptied."""

import sqlite3
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

# Participants cannot save while a checkpoint waits for a reader, so it soon gives up.
WAIT_SECONDS = 0.05
RETRY_SECONDS = 10


def empty_wal(database: Path) -> None:
    """Does nothing while a long read, such as a backup, still needs the log, or while the disk is full."""
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(database, timeout=WAIT_SECONDS)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def keep_wal_empty(database: Path) -> None:
    """Finishes the erasures that could not empty the log at once, whichever process made them."""

    def repeat() -> None:
        while True:
            time.sleep(RETRY_SECONDS)
            empty_wal(database)

    threading.Thread(target=repeat, daemon=True).start()
