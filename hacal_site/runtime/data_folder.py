"""The folder that holds everything an installation stores outside a database server."""

import os
from pathlib import Path

from django.core.management.utils import get_random_secret_key
from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    folder = Path(os.environ.get("HACAL_DATA_DIR") or user_data_path("hacal")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def setup_lock() -> FileLock:
    """Web, worker and commands may all start at once on an empty folder."""
    return FileLock(data_folder() / "setup.lock")


def stored_secret_key() -> str:
    path = data_folder() / "secret_key"
    with setup_lock():
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(get_random_secret_key())
    return path.read_text()
