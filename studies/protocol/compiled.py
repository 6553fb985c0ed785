"""A study's settings, arms, items and texts, read once and made ready for its steps to use."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from studies.models import Arm, Item, Study
from studies.protocol.allocation import Allocation
from studies.protocol.bonus import pays_bonus
from studies.protocol.conditions.briefing import Briefing, about_feedback, adviser, briefing, shared
from studies.protocol.conditions.condition import Condition
from studies.protocol.formats.base import AnswerFormat
from studies.protocol.formats.by_name import format_of
from studies.protocol.plan import Plan
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.wording.language import speaking
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.money import money
from studies.protocol.wording.texts import TEXTS, render_markdown

Arms = tuple[Condition, ...]


@dataclass(frozen=True)
class ShownItem:
    """An item in the survey. The browser knows it only by `key`, which gives away no name, file or label."""

    item: Item
    key: str
    question: str
    image_url: str = ""
    # The address of each image that explains advice, by its column. None can be worked out from `key`.
    explanation_urls: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Design:
    study: Study
    format: AnswerFormat
    allocation: Allocation
    # By the arm's primary key.
    arms: dict[int, Condition]
    # Every item that a block may show, by name and in a fixed order.
    items: dict[str, ShownItem]
    practice: ShownItem | None
    # The name of each stored image, by the key in its address.
    images: dict[str, str]
    keeps_out: list[int]
    # Changes whenever a run that began earlier could not go on.
    key: str

    @cached_property
    def can_run(self) -> bool:
        return all(self.allocation.sizes.values())

    @cached_property
    def trials(self) -> int:
        """How many questions a person is asked in all the blocks, with training and attention checks."""
        blocks = self.allocation.plan.blocks
        checks = min(sum(block.attention_trials for block in blocks), len(self.allocation.attention_items))
        return sum(map(self.allocation.trials_in, blocks)) + checks

    @cached_property
    def deals_items(self) -> bool:
        """Whether it matters which items a person gets, or in which block or arm they get each."""
        allocation = self.allocation
        return any(
            len(allocation.slots(arm)) > 1
            or sum(allocation.sizes.values()) < sum(map(len, allocation.pools(arm).values()))
            for arm in allocation.arms
        )

    @cached_property
    def texts(self) -> dict[str, str]:
        """For the pages that people of any arm may see."""
        return {key: self.text(key, self.arms_with(None) if key == "finished" else self._all_arms) for key in TEXTS}

    @property
    def _all_arms(self) -> Arms:
        return tuple(self.arms.values()) or self.arms_with(None)

    def arms_with(self, first: Condition | None) -> Arms:
        """The arms that someone meets. People are told the same until they have an arm, so any will do before then."""
        first = first or next(iter(self.arms.values()), None)
        return tuple(self.allocation.arms_with(first)) if first else (Condition.of(Arm(), self.study),)

    def briefing(self, arm: Condition) -> Briefing:
        with speaking(self.study.language):
            return briefing(arm, self.format.about_marker())

    def text(self, key: str, arms: Arms) -> str:
        """One of `TEXTS` as safe HTML, for someone who meets these arms."""
        return self.markdown(self.study.texts.get(key) or TEXTS[key].default(self.study.language), arms)

    def markdown(self, text: str, arms: Arms) -> str:
        with speaking(self.study.language):
            return render_markdown(text, *self._placeholders(arms))

    def _placeholders(self, arms: Arms) -> tuple[dict[str, str], dict[str, str]]:
        study, advising = self.study, [arm for arm in arms if arm.gives_advice]
        common = shared([self.briefing(arm) for arm in advising or arms])
        timings = {block.feedback_in(arm, study) for block in self.allocation.plan.blocks for arm in arms}
        sentences = {
            "how_to_answer": self.format.how_to_answer(),
            "feedback": about_feedback(timings),
            "how_shown": common.how_shown,
            "final_answer": common.final_answer,
        }
        accuracies = [arm.stated_accuracy for arm in advising if arm.stated_accuracy] or [study.stated_accuracy]
        values = {
            "title": study.title,
            "contact": study.contact,
            "trials": str(self.trials),
            "minutes": str(study.expected_minutes),
            "pay": money(study.base_pay_cents, study.currency),
            "adviser": _either(adviser(arm.source) for arm in advising or arms),
            "accuracy": _either(map(percentage, accuracies)),
        }
        return sentences, values


def compile_design(
    study: Study,
    plan: Plan,
    arms: Mapping[int, Arm],
    items: Sequence[ShownItem],
    images: dict[str, str],
    keeps_out: list[int],
) -> Design:
    answer_format = format_of(study)
    items = [shown for shown in items if not shown.item.is_kept_back and answer_format.fits(shown.item)]
    conditions = {key: Condition.of(arm, study) for key, arm in arms.items() if arm.policy}
    pool = {shown.item.name: shown for shown in items if not shown.item.is_practice}
    allocation = Allocation(study, plan, list(conditions.values()), [shown.item for shown in pool.values()])
    practice = next((shown for shown in items if shown.item.is_practice), None)
    with speaking(study.language):
        if practice is None and (stock := answer_format.stock_item(items[0].item if items else Item())):
            practice = ShownItem(stock, "practice", stock.question)
    facts = [(shown.key, *(getattr(shown.item, name) for name in _ITEM_FACTS)) for shown in items]
    structure = (study.protocol, study.gives_advice, pays_bonus(study), conditions, facts, allocation.sizes)
    key = sha256(repr(structure).encode()).hexdigest()[:32]
    return Design(study, answer_format, allocation, conditions, pool, practice, images, keeps_out, key)


_ITEM_FACTS = ("name", "role", "group", "options", "label", "truth", "advice", "other_advice")


def _either(phrases: Iterable[str]) -> str:
    return _(" or ").join(dict.fromkeys(phrases))
