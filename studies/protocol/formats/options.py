"""What the slider and the choice share: their answers are options, of which one is right."""

from collections.abc import Sequence

from studies.models import Item
from studies.models.design import ItemRole, StimulusKind
from studies.protocol.formats.base import AnswerFormat, Row
from studies.protocol.wording.direction import isolated
from studies.protocol.wording.language import translate as _


class OptionsFormat(AnswerFormat):
    def verdict(self, item: Item, row: Row) -> str:
        if self.is_right(row):
            return _("You were right: the answer is {}.").format(isolated(item.right_answer))
        return _("You did not get this one: the answer is {}.").format(isolated(item.right_answer))

    def tally(self, rows: Sequence[Row]) -> list[str]:
        yours = _("Your final answer was right on {right} of {all} questions.")
        lines = [yours.format(right=sum(map(self.is_right, rows)), all=len(rows))]
        if advised := [right for row in rows if (right := self.advice_was_right(row)) is not None]:
            theirs = _("The advice was right on {right} of the {all} questions where you saw it.")
            lines.append(theirs.format(right=advised.count(1), all=len(advised)))
        return lines


def stock_question() -> tuple[Item, list[str]]:
    """A practice item without its options and advice, and then its wrong option and its right one."""
    item = Item(
        kind=StimulusKind.TEXT,
        question=_("Which is longer?"),
        text=_("One wait lasts a million seconds. Another lasts ten days."),
        label=1,
        role=ItemRole.PRACTICE,
    )
    return item, [_("Ten days"), _("A million seconds")]
