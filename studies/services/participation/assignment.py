"""Random assignment to arms, balanced over those who have finished or are still active."""

import math
import secrets
from typing import Any

from django.db import transaction
from django.db.models import Count

from studies.services.participation.places import hold_places, place_holders
from studies.services.participation.runs import Run
from studies.services.participation.writes import advance


def draw_arm(weights: dict[int, int], counts: dict[int, int]) -> int:
    """Permuted blocks: draw one of the empty seats in the earliest block that has any."""
    unit = math.gcd(*weights.values())
    seats = {arm: weight // unit for arm, weight in weights.items()}
    block = 1 + min(counts.get(arm, 0) // size for arm, size in seats.items())
    return secrets.choice([arm for arm, size in seats.items() for _ in range(block * size - counts.get(arm, 0))])


def assign_arm(run: Run, **changes: Any) -> Run:
    """Give the person their arm and their order of trials, and move them on with `changes`."""
    design = run.design
    weights = {pk: arm.weight for pk, arm in design.arms.items()}
    changes |= {"seed": secrets.randbits(63), "answers_left": design.trials * design.answers_per_trial}
    if run.is_preview or len(weights) == 1:
        return advance(run, arm_id=run.arm_id or draw_arm(weights, {}), **changes)
    counts = place_holders(design.study).values_list("arm").annotate(Count("pk"))
    with transaction.atomic():
        hold_places(design.study)
        return advance(run, arm_id=draw_arm(weights, dict(counts)), **changes)
