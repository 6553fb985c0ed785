"""A study's settings, arms, items and texts, read once and made ready for its steps to use."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from django.utils.translation import gettext as _

from analysis.policies.kinds import Policy, parse_policy
from studies.models import Arm, Item, Study
from studies.models.conditions import AdviceSource
from studies.models.design import ItemRole, StimulusKind
from studies.protocol.bonus import pays_bonus
from studies.protocol.money import money
from studies.protocol.texts import render_texts


@dataclass(frozen=True, eq=False)
class Condition:
    """What an arm does to the people in it, with its policy parsed."""

    name: str
    policy: Policy
    weight: int
    noise: float
    explores: bool

    @classmethod
    def of(cls, arm: Arm) -> Self:
        assert arm.policy is not None, "An arm of imported trials cannot be run."
        return cls(arm.name, parse_policy(arm.policy), arm.weight, arm.noise, arm.explores)


@dataclass(frozen=True)
class ShownItem:
    """An item in the survey. The browser knows it only by `key`, which gives away no name, file or label."""

    item: Item
    key: str
    question: str
    image_url: str = ""

    @property
    def advice(self) -> float:
        """Only a draft can lack advice, and its preview then shows the midpoint."""
        return self.item.advice or 0.0


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    # By the arm's primary key.
    arms: dict[int, Condition]
    # The pool that trials are drawn from, by name and in a fixed order.
    items: dict[str, ShownItem]
    practice: ShownItem
    # By `ShownItem.key`.
    images: dict[str, Item]
    trials: int
    texts: dict[str, str]
    keeps_out: list[int]
    # Changes whenever a run that began earlier could not go on.
    key: str

    @property
    def can_run(self) -> bool:
        return bool(self.items and self.arms)

    @property
    def deals_items(self) -> bool:
        """Whether each person sees only part of the pool."""
        return self.trials < len(self.items)


def compile_design(study: Study, arms: Sequence[Arm], items: Sequence[ShownItem], keeps_out: list[int]) -> Design:
    items = [shown for shown in items if not shown.item.is_kept_back]
    conditions = {arm.pk: Condition.of(arm) for arm in arms if arm.policy}
    pool = {shown.item.name: shown for shown in items if not shown.item.is_practice}
    trials = trials_each(study, len(pool))
    item_facts = [(shown.key, shown.item.name, shown.item.label, shown.advice) for shown in items]
    structure = (study.protocol, study.gives_advice, pays_bonus(study), conditions, item_facts, list(pool), trials)
    placeholders = {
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
        arms=conditions,
        items=pool,
        practice=next((shown for shown in items if shown.item.is_practice), None) or _stock_practice(),
        images={shown.key: shown.item for shown in items if shown.image_url},
        trials=trials,
        texts=render_texts(study.texts, placeholders),
        keeps_out=keeps_out,
        key=sha256(repr(structure).encode()).hexdigest()[:32],
    )


def trials_each(study: Study, pool: int) -> int:
    """How many trials a person does. Nobody sees an item twice, so a small pool lowers the number."""
    return min(study.trials_per_participant or pool, pool)


def adviser(study: Study) -> str:
    return _("other people") if study.advice_source == AdviceSource.PEOPLE else _("an AI")


def _stock_practice() -> ShownItem:
    item = Item(
        kind=StimulusKind.TEXT,
        text=_("One wait lasts a million seconds. Another lasts ten days."),
        option_0=_("Ten days"),
        option_1=_("A million seconds"),
        label=1,
        advice=0.5,
        role=ItemRole.PRACTICE,
    )
    return ShownItem(item, "practice", _("Which is longer?"))
