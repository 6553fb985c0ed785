"""The columns and groups that a study's items have, for arms and blocks to pick from."""

from dataclasses import dataclass
from typing import Self

from studies.models import Study
from studies.models.conditions import ADVICE_COLUMN


@dataclass(frozen=True)
class ItemContents:
    # The main column comes first.
    advice: list[str]
    explanations: list[str]
    groups: list[str]

    @classmethod
    def of(cls, study: Study) -> Self:
        advice, explanations, groups = {ADVICE_COLUMN}, set(), set()
        for other_advice, explained, group in study.items.values_list("other_advice", "explanations", "group"):
            advice.update(other_advice)
            explanations.update(explained)
            groups.add(group)
        return cls(sorted(advice), sorted(explanations), sorted(groups - {""}))
