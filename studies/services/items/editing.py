"""Changing a study's items."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q

from analysis.errors import InputError
from studies.models import Item, Study
from studies.models.design import IS_GENERATED, ItemRole
from studies.services.access import Visitor
from studies.services.changes import changing, refuse_if_frozen
from studies.services.items.item_rules import check_item
from studies.services.items.kept_back import choose_kept_back, count_kept_back, kept_back_items
from studies.services.items.option_order import wording
from studies.services.items.stimuli import delete_unused, images_of, store_image
from studies.services.items.stimulus_zip import StimulusZip

MAX_ITEMS = 5_000
# What the debrief says of advice that came from a norming study, by answer format.
NORMED_SOURCES = {
    "slider": "the average answer of earlier participants",
    "choice": "the commonest answer of earlier participants",
    "estimate": "the median answer of earlier participants",
}


@dataclass
class UploadedItem:
    """An item that is not stored yet. An image is still in the zip, under `path`."""

    item: Item
    path: str = ""
    thumbnail: bytes = b""
    # By column.
    explanation_paths: dict[str, str] = field(default_factory=dict)


@contextmanager
def stored_images(uploads: list[UploadedItem], stimuli: StimulusZip | None) -> Iterator[None]:
    """Store the images before any lock is taken, as that is slow, and delete them if their items are not saved."""
    names: dict[str, str] = {}
    try:
        for uploaded in uploads:
            for path in (uploaded.path, *uploaded.explanation_paths.values()):
                if path and stimuli and path not in names:
                    names[path] = _stored(path, stimuli)
            if uploaded.path:
                uploaded.item.image = names[uploaded.path]
            uploaded.item.explanations |= {column: names[path] for column, path in uploaded.explanation_paths.items()}
        yield
    except BaseException:
        delete_unused(names.values())
        raise


def _stored(path: str, stimuli: StimulusZip) -> str:
    try:
        return store_image(stimuli.read(path))
    except InputError as error:
        raise InputError(f"{path} {error}") from None


def save_items(study: Study, uploads: list[UploadedItem]) -> None:
    for uploaded in uploads:
        uploaded.item.study = study
    Item.objects.bulk_create(uploaded.item for uploaded in uploads)


def replace_items(study: Study, uploads: list[UploadedItem], stimuli: StimulusZip | None, user: Visitor | None) -> None:
    refuse_if_frozen(study)
    with stored_images(uploads, stimuli), changing(study, user, f"Uploaded {len(uploads):,} items") as current:
        delete_items(study)
        save_items(study, uploads)
        choose_kept_back(current)
        Study.objects.filter(pk=study.pk, true_source__in=NORMED_SOURCES.values()).update(true_source="")


def has_generated_items(study: Study) -> bool:
    return study.items.exists() and not study.items.exclude(IS_GENERATED).exists()


def update_item(item: Item, user: Visitor | None, **changes: Any) -> None:
    with changing(item.study, user, f"Changed the item {item}") as current:
        item = Item.objects.get(pk=item.pk)
        for name, value in changes.items():
            setattr(item, name, value)
        if item.role != ItemRole.TEST:
            item.is_kept_back = False
        if item.is_practice:
            item.study.items.filter(role=ItemRole.PRACTICE).update(role=ItemRole.TEST)
        check_item(item)
        item.save()
        choose_kept_back(current)


def reword_option(study: Study, old: str, new: str, user: Visitor | None) -> int:
    """Change an option's wording on every item that has it, and return how many do."""
    twice = "An item would then have the same option twice."
    with changing(study, user, f"Reworded the option {old} as {new}"):
        if study.items.filter(Q(option_0=old, option_1=new) | Q(option_0=new, option_1=old)).exists():
            raise InputError(twice)
        choices = [item for item in study.items.only("study", "options") if old in item.options]
        for item in choices:
            item.options = [new if option == old else option for option in item.options]
            if len(set(map(wording, item.options))) < len(item.options):
                raise InputError(twice)
        Item.objects.bulk_update(choices, ["options"], batch_size=200)
        ends = (study.items.filter(**{side: old}).update(**{side: new}) for side in ("option_0", "option_1"))
        return len(choices) + sum(ends)


def remove_item(item: Item, user: Visitor | None) -> None:
    with changing(item.study, user, f"Removed the item {item}") as current:
        delete_items(item.study, pk=item.pk)
        choose_kept_back(current)


def use_kept_back_items(clone: Study, source: Study, user: Visitor | None) -> None:
    """Make a fresh clone of `source` show only the items that `source` kept back. Other roles' items stay."""
    with changing(clone, user, f"Kept only the items that {source} kept back"):
        if not count_kept_back(source):
            raise InputError(f"The study {source} has kept back no items.")
        delete_items(clone, ~Q(name__in=kept_back_items(source).values("name")), role=ItemRole.TEST)
        clone.items.update(is_kept_back=False)
        Study.objects.filter(pk=clone.pk).update(kept_back_share=0)


def delete_items(study: Study, *conditions: Q, **only: Any) -> None:
    items = study.items.filter(*conditions, **only)
    images = images_of(items)
    items.delete()
    transaction.on_commit(lambda: delete_unused(images), robust=True)
