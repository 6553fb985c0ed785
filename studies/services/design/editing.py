"""Making, changing and deleting studies."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError

from analysis.errors import InputError
from studies.models import Arm, Item, Membership, Role, Study, Trial
from studies.protocol.analysis_plan import parse_plan
from studies.protocol.spec import parse_protocol
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import (
    changing,
    conflicts_of,
    is_frozen,
    lock_study,
    record_change,
    refuse_conflicts,
    validate,
    values_of,
)
from studies.services.design.arms import save_arm, update_arm
from studies.services.design.links import set_links
from studies.services.design.rules import check_settings
from studies.services.design.starting_designs import DEFAULT_DESIGN, starting_design
from studies.services.design.study_settings import (
    ARM_FIELDS,
    COPIED_FIELDS,
    EDITABLE,
    FROZEN_FIELDS,
    ITEM_FIELDS,
    LINKS,
)
from studies.services.items.editing import delete_items
from studies.services.items.kept_back import KEPT_BACK_SETTINGS, choose_kept_back
from studies.services.items.norming import replace_advice_with_norms, takes_norms


@transaction.atomic
def create_study(
    slug: str, title: str, user: Visitor | None = None, *, design: str = DEFAULT_DESIGN, **fields: Any
) -> Study:
    """A draft of a starting design, which the user owns. `fields` override the design's settings."""
    start = starting_design(design)
    study = new_study(user, "Created the study", slug=slug, title=title, **start.settings | fields)
    for arm in start.arms:
        save_arm(Arm(study=study, **arm))
    refuse_conflicts(study)
    return study


def validate_study(study: Study, given: Iterable[str]) -> None:
    """`given` names the settings that are being set now."""
    parse_protocol(study.protocol)
    parse_plan(study.analysis_plan)
    validate(study)
    check_settings(values_of(study, given))


def new_study(user: Visitor | None, action: str, inherited: dict[str, Any] | None = None, **fields: Any) -> Study:
    study = Study(**(inherited or {}) | fields)
    validate_study(study, fields)
    study.save()
    if user and user.pk:
        Membership.objects.create(study=study, user_id=user.pk, role=Role.OWNER)
    log_action(study, user, action)
    return study


@transaction.atomic
def clone_study(study: Study, slug: str, user: Visitor | None, **changes: Any) -> Study:
    """A draft with the same design, items and arms. It has codes of its own, and is pooled with nothing.

    A clone of a norming study takes its advice from that study's answers.
    """
    source = lock_study(study)
    clone = new_study(user, f"Cloned from {source}", values_of(source, COPIED_FIELDS), slug=slug, **changes)
    clone.keeps_out.set(source.keeps_out.filter(kind=clone.kind))
    Arm.objects.bulk_create(Arm(study=clone, **arm) for arm in source.arms.values(*ARM_FIELDS))
    Item.objects.bulk_create(Item(study=clone, **item) for item in source.items.values("image", *ITEM_FIELDS))
    refuse_conflicts(clone, conflicts_of(source))
    if values_of(clone, KEPT_BACK_SETTINGS) != values_of(source, KEPT_BACK_SETTINGS):
        choose_kept_back(clone)
    if takes_norms(clone, source):
        replace_advice_with_norms(clone, source, user)
    return clone


@transaction.atomic
def update_study(study: Study, user: Visitor | None = None, **changes: Any) -> None:
    """Write the given fields and no others. `keeps_out` and `pooled_with` take lists of studies."""
    if fixed := changes.keys() - {setting.name for setting in EDITABLE}:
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
        validate_study(current, fields.keys() - {"texts"})
        check_settings({"texts": dict(current.texts.items() - stored.texts.items())})
        current.save(update_fields=fields)
        if fields.keys() & KEPT_BACK_SETTINGS:
            choose_kept_back(current)
        for name, chosen in links.items():
            set_links(current, name, chosen, user)


def plan_with(study: Study, changes: dict[str, Any]) -> dict[str, Any]:
    """The study's analysis plan with these parts replaced, ready to store."""
    return parse_plan(study.analysis_plan | changes).model_dump(mode="json", exclude_defaults=True)


@transaction.atomic
def update_plan(study: Study, user: Visitor | None = None, **changes: Any) -> None:
    """Write the given parts of the analysis plan, and no others."""
    update_study(study, user, analysis_plan=plan_with(lock_study(study), changes))


@transaction.atomic
def annotate_plan(study: Study, user: Visitor | None, **notes: str) -> None:
    """Set the `address` or `stated_departures` of the frozen plan. They are outside its document and its hash."""
    if notes and (registration := lock_study(study).registration):
        study.registrations.filter(pk=registration.pk).update(**notes)
        record_change(study, user, f"Changed the plan's {' and '.join(notes).replace('_', ' ')}")


@transaction.atomic
def stop_exploring(study: Study, user: Visitor | None) -> None:
    """Items are kept back to validate the policy that exploring finds, so they are shown again too."""
    for arm in study.arms.filter(explores=True):
        update_arm(arm, user, explores=False)
    update_study(study, user, kept_back_share=0)


@transaction.atomic
def delete_study(study: Study) -> None:
    """Delete a study with its previews and its visitors. Once someone has consented, it cannot be deleted."""
    if is_frozen(lock_study(study)):
        raise InputError("A study with participants cannot be deleted.")
    Trial.objects.filter(participant__study=study).delete()
    study.participants.all().delete()
    delete_items(study)
    try:
        study.delete()
    except ProtectedError:
        raise InputError("Another study depends on this one, so it cannot be deleted.") from None
