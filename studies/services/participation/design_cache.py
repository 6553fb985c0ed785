"""Each process reads a study's design once, and keeps it until `Study.revision` rises."""

from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from django.urls import reverse
from django.utils.crypto import salted_hmac

from studies.models import Item, Study
from studies.models.design import StimulusKind
from studies.protocol.compiled import Design, ShownItem, compile_design
from studies.services.participation.sql import execute, row_lock


def design_of(study: Study) -> Design:
    return design_at(study.pk, study.revision, study.created_at)


def find_design(column: Literal["id", "slug"], value: int | str, *, lock: bool = False) -> Design | None:
    """The current design. Only the study's revision is read, unless it has changed."""
    statement = f"SELECT id, revision, created_at FROM studies_study WHERE {column} = %s{row_lock() * lock}"
    row = execute(statement, [value]).fetchone()
    return design_at(*row) if row else None


def design_at(study_id: int, revision: int, created_at: datetime) -> Design:
    # The time of creation tells apart two studies that had the same id. SQLite returns it without a time zone.
    return _load(study_id, revision, created_at.replace(tzinfo=UTC))


@lru_cache(maxsize=32)
def _load(study_id: int, revision: int, created_at: datetime) -> Design:
    study = Study.objects.get(pk=study_id)
    items = [_shown(study, item) for item in study.items.all()]
    return compile_design(study, list(study.arms.all()), items, list(study.keeps_out.values_list("pk", flat=True)))


def _shown(study: Study, item: Item) -> ShownItem:
    key = salted_hmac("survey item", f"{item.pk} {item.image.name}").hexdigest()[:20]
    image_url = reverse("survey:image", args=[study.slug, key]) if item.kind == StimulusKind.IMAGE else ""
    return ShownItem(item, key, item.question or study.question, image_url)
