"""Each process reads a study's design once, and keeps it until `Study.revision` rises."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal

from django.urls import reverse
from django.utils.crypto import salted_hmac

from studies.models import Arm, Item, Study
from studies.models.conditions import Explanation, explanation_kind
from studies.models.design import StimulusKind
from studies.protocol.compiled import Design, ShownItem, compile_design
from studies.protocol.spec import parse_protocol
from studies.services.participation.storage.sql import execute, row_lock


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
    arms = {arm.pk: arm for arm in study.arms.all()}
    return design_from(study, arms, list(study.items.all()), list(study.keeps_out.values_list("pk", flat=True)))


def design_from(study: Study, arms: dict[int, Arm], items: Sequence[Item], keeps_out: Sequence[int] = ()) -> Design:
    """Nothing is read or cached, so the rows need not be saved."""
    shown, images = [], {}

    def address(key: str, image: str) -> str:
        images[key] = image
        return reverse("survey:image", args=[study.slug, key])

    for item in items:
        key, name = _key(f"{item.pk} {item.image.name}"), item.image.name or ""
        # Whoever has the address of an image can fetch it, so one that is never shown gets none.
        image_url = address(key, name) if item.kind == StimulusKind.IMAGE and not item.is_kept_back else ""
        explanation_urls = {
            column: address(_key(f"{item.pk} {column} {image}"), image)
            for column, image in item.explanations.items()
            if explanation_kind(column) == Explanation.IMAGE and not item.is_kept_back
        }
        shown.append(ShownItem(item, key, item.question or study.question, image_url, explanation_urls))
    return compile_design(study, parse_protocol(study.protocol), arms, shown, images, list(keeps_out))


def _key(facts: str) -> str:
    return salted_hmac("survey item", facts).hexdigest()[:20]
