"""What participants would see of one arm or one page, for the editors. The rows need not be saved."""

from collections.abc import Sequence
from itertools import islice
from typing import cast

from studies.models import Arm, Item, Study
from studies.protocol.sequence import protocol_of
from studies.protocol.step import Screen
from studies.protocol.steps.reading import AboutAdvice
from studies.protocol.steps.trials import TrialBlock
from studies.protocol.wording.language import speaking
from studies.services.participation.storage.design_cache import design_from

MOST_SCREENS = 8


def arm_screens(study: Study, arms: Sequence[Arm], arm: Arm, items: Sequence[Item]) -> list[tuple[str, Screen]]:
    """What the arm is told about the advice, and one trial of its last block with advice. `arm` is one of `arms`."""
    design = design_from(study, dict(enumerate(arms)), items)
    condition = design.arms[next(place for place, each in enumerate(arms) if each is arm)]
    protocol, met = protocol_of(design), design.arms_with(condition)
    told = next(page for page in protocol.pages if isinstance(page, AboutAdvice))
    block = max(reversed(protocol.blocks), key=lambda block: block.gives_advice)
    with speaking(study.language):
        sheets = [(told.label, told.version(design, met))] if told.is_for(design, met) else []
        return [*cast(TrialBlock, block).examples(design, condition), *sheets]


def page_screens(study: Study, arms: Sequence[Arm], name: str, items: Sequence[Item]) -> list[tuple[str, Screen]]:
    """The first few versions of one page of the study's protocol."""
    design = design_from(study, dict(enumerate(arms)), items)
    page = next(page for page in protocol_of(design).pages if page.name == name)
    with speaking(study.language):
        sheets = page.examples(design) if isinstance(page, TrialBlock) else page.printed(design)
        return list(islice(sheets, MOST_SCREENS))
