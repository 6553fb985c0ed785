"""Runs a Django command, with the embedded database brought up to date first."""

import os

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line, get_commands
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from hacal_site.runtime.data_folder import setup_lock
from hacal_site.runtime.orphans import PARENT_VARIABLE, exit_with_parent

LEAVE_DATABASE_ALONE = {"check", "makemigrations", "migrate", "showmigrations", "squashmigrations", "restore", "backup"}


def run_on_site(arguments: list[str]) -> None:
    if parent_id := os.environ.pop(PARENT_VARIABLE, None):
        exit_with_parent(int(parent_id))
    django.setup()
    needs_database = arguments[0] in get_commands().keys() - LEAVE_DATABASE_ALONE and "--help" not in arguments
    if settings.EMBEDDED_DATABASE and needs_database:
        migrate_embedded_database()
    execute_from_command_line(["hacal", *arguments])


def needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate_embedded_database() -> None:
    with setup_lock():
        if needs_migrating():
            call_command("migrate", verbosity=0)
    # The command may fork, and a SQLite connection must not cross a fork.
    connection.close()
