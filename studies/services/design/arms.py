"""Adding, changing and removing a study's arms."""

from typing import Any

from analysis.errors import InputError
from analysis.policies.kinds import Identity, Policy, parse_policy
from studies.models import Arm, Study
from studies.services.access import Visitor
from studies.services.changes import changing, validate


def add_arm(
    study: Study, name: str, policy: Policy | dict[str, Any] | None = None, user: Visitor | None = None, **fields: Any
) -> Arm:
    with changing(study, user, f"Added the arm {name}"):
        return save_arm(Arm(study=study, name=name, policy=policy or Identity(), **fields))


def update_arm(arm: Arm, user: Visitor | None = None, **changes: Any) -> Arm:
    with changing(arm.study, user, f"Changed the arm {arm}"):
        arm.refresh_from_db()
        for name, value in changes.items():
            setattr(arm, name, value)
        return save_arm(arm)


def save_arm(arm: Arm) -> Arm:
    arm.policy = parse_policy(arm.policy or {}).as_dict()
    if arm.is_baseline:
        arm.study.arms.update(is_baseline=False)
    validate(arm)
    arm.save()
    return arm


def remove_arm(arm: Arm, user: Visitor | None = None) -> None:
    with changing(arm.study, user, f"Removed the arm {arm}"):
        arm.participants.filter(is_preview=True).update(arm=None)
        arm.delete()


def choose_baseline(study: Study, name: str, user: Visitor | None = None) -> None:
    """For imported arms, which come with no baseline. A survey's baseline is part of its design."""
    with changing(study, user, f"Made {name} the baseline", design=False):
        arm = study.arms.filter(name=name, policy__isnull=True).first()
        if arm is None:
            raise InputError(f"The study has no imported arm called {name!r}.")
        study.arms.update(is_baseline=False)
        study.arms.filter(pk=arm.pk).update(is_baseline=True)
