"""Saving and replacing a PostgreSQL database, with its own client programs."""

import os
import subprocess
from pathlib import Path

from django.db import connection

from analysis.errors import InputError

MEMBER = "database.sql"


def dump(path: Path) -> None:
    """Write a consistent snapshot. The site can go on writing meanwhile."""
    _run("pg_dump", "--no-owner", "--no-privileges", f"--file={path}")


def in_use() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )
        return cursor.fetchone() is not None


def set_aside(path: Path) -> None:
    path.touch(mode=0o600)
    dump(path)


def load(path: Path) -> None:
    """Replace every table in one transaction, so that a failure changes nothing."""
    tables = map(connection.ops.quote_name, connection.introspection.table_names())
    drops = [f"--command=DROP TABLE {table} CASCADE" for table in tables]
    _run("psql", "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", *drops, f"--file={path}")


def _run(program: str, *options: str) -> None:
    (_, *arguments), secrets = connection.client.settings_to_cmd_args_env(connection.settings_dict, options)
    time_limit = {"PGCONNECT_TIMEOUT": str(connection.settings_dict["OPTIONS"]["connect_timeout"])}
    env = os.environ | time_limit | (secrets or {})
    done = subprocess.run([program, *arguments], env=env, capture_output=True, text=True)
    if done.returncode:
        raise InputError(f"{program} failed. {done.stderr.strip()[-1000:]}")
