"""Saving and replacing the embedded database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from django.db import connection

from hacal_site.runtime.data_folder import private_database

MEMBER = "database.sqlite3"


def dump(path: Path) -> None:
    """Write a consistent snapshot. The site can go on writing meanwhile."""
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(path)])


def in_use() -> bool:
    connection.close()
    try:
        with closing(sqlite3.connect(connection.settings_dict["NAME"], timeout=0)) as database:
            # Any other connection, even an idle one, prevents an exclusive lock.
            database.executescript("PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK")
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False


def set_aside(path: Path) -> None:
    """Move the files instead of dumping them, since they may be too damaged to read."""
    connection.close()
    for suffix in ("", "-wal", "-shm"):
        file = Path(f"{connection.settings_dict['NAME']}{suffix}")
        if file.exists():
            file.rename(f"{path}{suffix}")


def load(path: Path) -> None:
    connection.close()
    database = private_database(Path(connection.settings_dict["NAME"]))
    with closing(sqlite3.connect(path)) as saved, closing(sqlite3.connect(database)) as live:
        saved.backup(live)
