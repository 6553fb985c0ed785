"""Making and changing studies and their arms. Once people who count have entered, a design is frozen."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models, transaction

from analysis.errors import InputError
from analysis.policies.kinds import Identity, Policy, parse_policy
from studies.models import Arm, Item, Membership, Role, Study
from studies.models.study import Status
from studies.services.access import Visitor, studies_for
from studies.services.audit import log_action
from studies.services.changes import lock_study, record_change
from studies.services.checklist import obstacles

# What participants are told, asked or promised, and what the study set out to test.
FROZEN_FIELDS = [
    "question",
    "advice_source",
    "stated_accuracy",
    "trials_per_participant",
    "check_attempts",
    "texts",
    "primary_outcome",
    "recruitment",
    "currency",
    "bonus_rule",
    "bonus_max_cents",
    "bonus_threshold",
]
RUNNING_FIELDS = ["title", "contact", "true_source", "places", "idle_minutes", "base_pay_cents", "expected_minutes"]
CODE_FIELDS = ["code_completed", "code_no_consent", "code_failed_check", "code_full"]
ANALYSIS_FIELDS = ["analysis_settings", "retrain_every"]
LINKS = ["keeps_out", "pooled_with"]

COPIED_FIELDS = ["kind", *FROZEN_FIELDS, *RUNNING_FIELDS, *ANALYSIS_FIELDS]
ARM_FIELDS = ["name", "policy", "weight", "noise", "is_baseline"]
ITEM_FIELDS = ["name", "kind", "question", "text", "fields", "option_0", "option_1", "label", "advice", "is_practice"]


def is_frozen(study: Study) -> bool:
    return study.participants.counted().exists()


def values_of(row: models.Model, fields: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in fields}


def validate(row: models.Model, exclude: Sequence[str] = ()) -> None:
    try:
        row.full_clean(exclude)
    except ValidationError as error:
        causes = (
            message if field == "__all__" else f"{field.replace('_', ' ').capitalize()}: {message}"
            for field, messages in error.message_dict.items()
            for message in messages
        )
        raise InputError(" ".join(causes)) from None


def refuse_if_frozen(study: Study) -> None:
    if is_frozen(study):
        raise InputError("This study has participants, so its design is frozen. Clone it, and change the clone.")


@contextmanager
def changing(study: Study, user: Visitor | None, action: str, *, design: bool = True) -> Iterator[Study]:
    """Hold the study for one logged change. An open study must stay as ready for people as it was."""
    with transaction.atomic():
        current = lock_study(study)
        if design:
            refuse_if_frozen(current)
        is_open = current.status == Status.OPEN
        unmet_before = obstacles(current) if is_open else []
        yield current
        if is_open and len(unmet := obstacles(current)) > len(unmet_before):
            raise InputError(f"Pause the study first. While it is open, it needs: {'; '.join(unmet)}.")
        record_change(study, user, action)


@transaction.atomic
def create_study(slug: str, title: str, user: Visitor | None = None, **fields: Any) -> Study:
    """A draft with the paper's design, but for `fields`, and a baseline arm. The user owns it."""
    study = new_study(user, "Created the study", slug=slug, title=title, **fields)
    Arm.objects.create(study=study, name="baseline", is_baseline=True)
    return study


def new_study(user: Visitor | None, action: str, **fields: Any) -> Study:
    study = Study(**fields)
    validate(study)
    study.save()
    if user and user.pk:
        Membership.objects.create(study=study, user_id=user.pk, role=Role.OWNER)
    log_action(study, user, action)
    return study


@transaction.atomic
def clone_study(study: Study, slug: str, user: Visitor | None, **changes: Any) -> Study:
    """A draft with the same design, items and arms. It has codes of its own, and is pooled with nothing."""
    source = lock_study(study)
    clone = new_study(user, f"Cloned from {source}", slug=slug, **values_of(source, COPIED_FIELDS) | changes)
    clone.keeps_out.set(source.keeps_out.filter(kind=clone.kind))
    Arm.objects.bulk_create(Arm(study=clone, **arm) for arm in source.arms.values(*ARM_FIELDS))
    Item.objects.bulk_create(Item(study=clone, **item) for item in source.items.values("image", *ITEM_FIELDS))
    return clone


@transaction.atomic
def update_study(study: Study, user: Visitor | None = None, **changes: Any) -> None:
    """Write the given fields and no others. `keeps_out` and `pooled_with` take lists of studies."""
    if fixed := changes.keys() - {*FROZEN_FIELDS, *RUNNING_FIELDS, *CODE_FIELDS, *ANALYSIS_FIELDS, *LINKS}:
        raise InputError(f"These cannot be edited: {', '.join(sorted(fixed))}.")
    stored = lock_study(study)
    links = {name: changes.pop(name) for name in LINKS if name in changes}
    fields = {name: value for name, value in changes.items() if getattr(stored, name) != value}
    if not fields and not links:
        return
    names = ", ".join(name.removesuffix("_cents").replace("_", " ") for name in fields | links)
    with changing(study, user, f"Changed: {names}", design=not fields.keys().isdisjoint(FROZEN_FIELDS)) as current:
        for name, value in fields.items():
            setattr(current, name, value)
        validate(current)
        current.save(update_fields=fields)
        for name, chosen in links.items():
            _set_links(current, name, chosen, user)


def related_studies(study: Study, user: Visitor | None) -> models.QuerySet[Study]:
    """The studies that the user may pool with this one, keep out of it, or take advice from."""
    visible = studies_for(user) if user else Study.objects.all()
    return visible.filter(kind=study.kind).exclude(pk=study.pk).order_by("slug")


def _set_links(study: Study, name: str, chosen: Iterable[Study], user: Visitor | None) -> None:
    offered, wanted = set(related_studies(study, user)), set(chosen)
    links = getattr(study, name)
    if wanted - offered - set(links.all()):
        raise InputError(f"A {study.kind} study can be linked only to other {study.kind} studies that you belong to.")
    # A link that the user cannot see is not theirs to drop.
    links.remove(*offered - wanted)
    links.add(*wanted)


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
