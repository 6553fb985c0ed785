"""Adding, changing and removing a study's arms."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from analysis.errors import InputError
from analysis.policies.kinds import Identity, Policy, parse_policy
from studies.models import Arm, Study
from studies.services.access import Visitor
from studies.services.changes import changing, validate
from studies.services.items.kept_back import choose_kept_back

MAX_LEVEL_NAME = 60


@contextmanager
def changing_arms(study: Study, user: Visitor | None, action: str) -> Iterator[None]:
    """The arms decide which groups of items are shown, and so which can be kept back."""
    with changing(study, user, action) as current:
        yield
        choose_kept_back(current)


def add_arm(
    study: Study, name: str, policy: Policy | dict[str, Any] | None = None, user: Visitor | None = None, **fields: Any
) -> Arm:
    with changing_arms(study, user, f"Added the arm {name}"):
        return save_arm(Arm(study=study, name=name, policy=policy or Identity(), **fields))


def update_arm(arm: Arm, user: Visitor | None = None, **changes: Any) -> Arm:
    with changing_arms(arm.study, user, f"Changed the arm {arm}"):
        arm.refresh_from_db()
        for name, value in changes.items():
            setattr(arm, name, value)
        return save_arm(arm)


def check_arm(arm: Arm, exclude: Sequence[str] = ()) -> None:
    validate(arm, exclude)
    if not all(0 < len(name.strip()) <= MAX_LEVEL_NAME for pair in arm.levels.items() for name in pair):
        raise InputError(f"Each factor and level needs a name of up to {MAX_LEVEL_NAME} characters.")


def save_arm(arm: Arm) -> Arm:
    arm.policy = parse_policy(arm.policy or {}).as_dict()
    if arm.is_baseline:
        arm.study.arms.update(is_baseline=False)
    check_arm(arm)
    arm.save()
    return arm


def remove_arm(arm: Arm, user: Visitor | None = None) -> None:
    with changing_arms(arm.study, user, f"Removed the arm {arm}"):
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
