"""A study's design, read once by each process and kept until `Study.revision` rises."""

from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import Literal

from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from analysis.policies.kinds import parse_policy
from studies.models import Item, Study
from studies.models.design import StimulusKind
from studies.protocol.compiled import Card, Design, LiveArm, adviser
from studies.protocol.money import money
from studies.protocol.pages import pages_of
from studies.protocol.texts import render_texts
from studies.services.participation.sql import execute, row_lock


def design_of(study: Study) -> Design:
    return design_at(study.pk, study.revision, study.created_at)


def find_design(column: Literal["id", "slug"], value: int | str, *, lock: bool = False) -> Design | None:
    """The design as it is now, for the price of reading its revision."""
    statement = f"SELECT id, revision, created_at FROM studies_study WHERE {column} = %s{row_lock() * lock}"
    row = execute(statement, [value]).fetchone()
    return design_at(*row) if row else None


def design_at(study_id: int, revision: int, created_at: datetime) -> Design:
    """The time of creation tells apart two studies with one id. SQLite gives it without its zone."""
    return _load(study_id, revision, created_at.replace(tzinfo=UTC))


@lru_cache(maxsize=32)
def _load(study_id: int, revision: int, created_at: datetime) -> Design:
    study = Study.objects.get(pk=study_id)
    arms = {
        arm.pk: LiveArm(arm.name, parse_policy(arm.policy), arm.weight, arm.noise)
        for arm in study.arms.all()
        if arm.policy
    }
    every_card = [_card(study, item) for item in study.items.all()]
    cards = [card for card in every_card if not card.item.is_practice]
    practice = next((card for card in every_card if card.item.is_practice), None)
    trials = min(study.trials_per_participant or len(cards), len(cards))
    pages = pages_of(study)
    structure = ([(card.key, card.item.label, card.advice) for card in every_card], arms, trials, pages)
    values = {
        "title": study.title,
        "contact": study.contact,
        "trials": str(trials),
        "minutes": str(study.expected_minutes),
        "pay": money(study.base_pay_cents, study.currency),
        "adviser": adviser(study),
        "accuracy": f"{study.stated_accuracy}%",
    }
    return Design(
        study=study,
        arms=arms,
        cards=cards,
        practice=practice or _card(study, _stock_practice_item()),
        images={card.key: card.item for card in every_card if card.image_url},
        trials=trials,
        pages=pages,
        texts=render_texts(study.texts, values),
        keeps_out=list(study.keeps_out.values_list("pk", flat=True)),
        key=sha256(repr(structure).encode()).hexdigest()[:32],
    )


def _card(study: Study, item: Item) -> Card:
    key = salted_hmac("survey item", f"{item.pk} {item.image.name}").hexdigest()[:20]
    image_url = reverse("survey:image", args=[study.slug, key]) if item.kind == StimulusKind.IMAGE else ""
    return Card(item, key, item.question or study.question, image_url)


def _stock_practice_item() -> Item:
    return Item(
        kind=StimulusKind.TEXT,
        question=_("Which is longer?"),
        text=_("One wait lasts a million seconds. Another lasts ten days."),
        option_0=_("Ten days"),
        option_1=_("A million seconds"),
        label=1,
        advice=0.5,
        is_practice=True,
    )
