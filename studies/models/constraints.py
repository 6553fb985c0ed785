"""Shorthand for the check constraints that many tables share."""

from collections.abc import Iterable

from django.db.models import CheckConstraint, Q


def within(field: str, low: float, high: float) -> CheckConstraint:
    return CheckConstraint(
        condition=Q(**{f"{field}__range": (low, high)}),
        name=f"%(class)s_{field}_range",
        violation_error_message=f"{field.replace('_', ' ').capitalize()} must be from {low} to {high}.",
    )


def one_of(field: str, values: Iterable[object]) -> CheckConstraint:
    return CheckConstraint(condition=Q(**{f"{field}__in": list(values)}), name=f"%(class)s_{field}_known")
