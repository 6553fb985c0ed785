"""A study's protocol, arms and items, ready to run."""

from dataclasses import dataclass

from django.utils.translation import gettext as _

from analysis.policies.kinds import Policy
from studies.models import Item, Study
from studies.models.study import AdviceSource


@dataclass(frozen=True)
class LiveArm:
    name: str
    policy: Policy
    weight: int
    noise: float


@dataclass(frozen=True)
class Card:
    """An item as the browser may know it: by a key that says nothing of its name, file or label."""

    item: Item
    key: str
    question: str
    image_url: str

    @property
    def advice(self) -> float:
        """Only a draft can lack advice, and its preview shows the midpoint."""
        return self.item.advice or 0.0


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    arms: dict[int, LiveArm]
    cards: list[Card]
    practice: Card
    images: dict[str, Item]
    trials: int
    pages: list[str]
    texts: dict[str, str]
    keeps_out: list[int]
    # Changes whenever a run begun earlier could not go on.
    key: str

    @property
    def can_run(self) -> bool:
        return bool(self.cards and self.arms)

    @property
    def answers_per_trial(self) -> int:
        return 2 if self.study.gives_advice else 1

    def page_after(self, page: str) -> str:
        return self.pages[self.pages.index(page) + 1]


def adviser(study: Study) -> str:
    return _("other people") if study.advice_source == AdviceSource.PEOPLE else _("an AI")
