"""The `hacal` command. Commands on files run without Django, so they need no database and no data folder."""

import os
import sys

FILE_COMMANDS = {"describe", "analyse", "apply", "theory"}


def main() -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "help"
    if command in FILE_COMMANDS:
        from analysis.cli import main as run_on_files  # noqa: PLC0415

        sys.exit(run_on_files(sys.argv[1:]))
    from django.core.management import execute_from_command_line  # noqa: PLC0415

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hacal_site.settings")
    execute_from_command_line(["hacal", *sys.argv[1:]])
