"""The folder that holds everything an installation stores outside a database server."""

import os
from contextlib import suppress
from pathlib import Path

from django.core.management.utils import get_random_secret_key
from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("HACAL_DATA_DIR") or user_data_path("hacal")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def private_database(path: Path) -> Path:
    """Make a SQLite file readable by its owner alone, since a folder that was made beforehand may be open to all."""
    path.touch(mode=0o600)
    # SQLite gives a new log the permissions of the database, but leaves those of an old one.
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
        with suppress(FileNotFoundError):
            file.chmod(0o600)
    return path


def setup_lock() -> FileLock:
    """Guards the first set-up, since several processes may start at once on an empty folder."""
    return FileLock(data_folder() / "setup.lock")


def stored_secret_key() -> str:
    path = data_folder() / "secret_key"
    with setup_lock():
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(get_random_secret_key())
    return path.read_text()
