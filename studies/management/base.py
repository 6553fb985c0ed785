from typing import Any

from django.core.management.base import BaseCommand, CommandError

from analysis.errors import InputError
from studies.models import Study


class Command(BaseCommand):
    """A command that answers bad input with its message, not a traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except (InputError, OSError) as error:
            raise CommandError(str(error)) from error


def study_named(slug: str) -> Study:
    try:
        return Study.objects.get(slug=slug)
    except Study.DoesNotExist:
        raise InputError(f"There is no study with the slug {slug!r}.") from None
