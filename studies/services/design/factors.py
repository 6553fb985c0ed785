"""Crossing factors to make a study's arms."""

from collections.abc import Iterable, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple

from django.db import transaction

from analysis.data.names import plain
from analysis.errors import InputError
from studies.models import Arm, Study
from studies.protocol.checks.conflicts import MAX_ARMS, MAX_FACTORS
from studies.services.access import Visitor
from studies.services.changes import lock_study, values_of
from studies.services.design.arms import changing_arms, save_arm
from studies.services.design.study_settings import ARM_FIELDS

# The fields of an arm that say what happens in it.
CONDITION_FIELDS = [name for name in ARM_FIELDS if name not in ("name", "weight", "is_baseline", "levels")]


class Factor(NamedTuple):
    name: str
    # By the level's name, the fields of `Arm` that it sets. The first level is the baseline's.
    levels: dict[str, dict[str, Any]]


def factors_of(arms: Iterable[Arm]) -> dict[str, list[str]]:
    """The names of each factor's levels, in the order of the arms."""
    factors: dict[str, dict[str, None]] = {}
    for arm in arms:
        for factor, level in arm.levels.items():
            factors.setdefault(factor, {})[level] = None
    return {factor: list(levels) for factor, levels in factors.items()}


def crossed_arms(base: Arm, factors: Sequence[Factor]) -> list[Arm]:
    """An unsaved arm for each combination of levels. Whatever no factor sets is as in `base`."""
    _check(factors)
    arms: list[Arm] = []
    for levels in product(*(factor.levels for factor in factors)):
        settings = values_of(base, CONDITION_FIELDS)
        for factor, level in zip(factors, levels, strict=True):
            settings |= factor.levels[level]
        named = {factor.name: level for factor, level in zip(factors, levels, strict=True)}
        arms.append(Arm(name=" / ".join(levels), levels=named, is_baseline=not arms, **settings))
    return arms


def _check(factors: Sequence[Factor]) -> None:
    if not 2 <= len(factors) <= MAX_FACTORS or any(len(factor.levels) < 2 for factor in factors):
        raise InputError(f"Cross from 2 to {MAX_FACTORS} factors, each with at least two levels.")
    if (count := prod(len(factor.levels) for factor in factors)) > MAX_ARMS:
        raise InputError(f"These levels would make {count} arms, and a study can have {MAX_ARMS}.")
    if len({plain(factor.name) for factor in factors}) < len(factors):
        raise InputError("Each factor needs a name of its own.")
    varied = [name for factor in factors for name in {name for level in factor.levels.values() for name in level}]
    if len(set(varied)) < len(varied):
        raise InputError("Two factors cannot vary the same setting.")
    for factor in factors:
        settings = list(factor.levels.values())
        if any(settings.count(level) > 1 for level in settings):
            raise InputError(f"Two levels of the factor {factor.name!r} have the same settings.")


def arm_settings(arms: Iterable[Arm]) -> list[dict[str, Any]]:
    return [values_of(arm, ARM_FIELDS) for arm in arms]


@transaction.atomic
def replace_arms(study: Study, arms: Sequence[Arm], user: Visitor | None) -> None:
    """A factor that the new arms lack no longer stays between people."""
    current = lock_study(study)
    if arm_settings(current.arms.all()) == arm_settings(arms):
        return
    factors = factors_of(arms)
    with changing_arms(study, user, f"Crossed {' and '.join(factors)} to make {len(arms)} arms"):
        study.participants.filter(is_preview=True).update(arm=None)
        study.arms.all().delete()
        for arm in arms:
            arm.study = study
            save_arm(arm)
        if between := current.protocol.get("between_factors"):
            kept = [factor for factor in between if factor in factors]
            Study.objects.filter(pk=study.pk).update(protocol=current.protocol | {"between_factors": kept})
