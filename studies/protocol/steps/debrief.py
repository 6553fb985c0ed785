"""The debrief. Leaving it completes the study."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from markupsafe import Markup

from studies.protocol.compiled import Design
from studies.protocol.conditions.condition import Condition
from studies.protocol.disclosures import Exposure, debrief_sentences
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.run import Assignment, Run
from studies.protocol.step import Page, Screen, Step, distinct
from studies.protocol.wording.language import translate as _


class Debrief(Page, Step):
    required: ClassVar[bool] = True
    needs_arm: ClassVar[bool] = True

    kind: Literal["debrief"] = "debrief"

    @property
    def label(self) -> str:
        return "Debrief"

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        return [self]

    def screen(self, run: Run) -> Screen:
        shown_accuracy = "" if run.shown_accuracy is None else percentage(run.shown_accuracy)
        return _screen(run.design, whole_exposure(run.design, run.assignment.arm, shown_accuracy))

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        own = _("[this person's own percentage]")
        sheets = [
            (self.label, arm.name, _screen(design, whole_exposure(design, arm, own))) for arm in design.arms.values()
        ]
        yield from distinct(sheets, len(design.arms))


def whole_exposure(design: Design, first: Condition | None, shown_accuracy: str = "") -> Exposure:
    """Of someone who has done all the trials."""
    arms = design.arms_with(first)
    return Exposure(arms, tuple(arm for arm in arms if arm.gives_advice), shown_accuracy)


def debrief_of(design: Design, exposure: Exposure) -> dict[str, Any]:
    """The values that the debrief shows. A run that ends early shows them on its last page."""
    sentences = debrief_sentences(design, exposure)
    return {"debrief": Markup(design.texts["debrief"]), "disclosures": sentences, "contact": design.study.contact}


def _screen(design: Design, exposure: Exposure) -> Screen:
    return Screen("debrief", _("About this study"), debrief_of(design, exposure))


PAGES = [Debrief]
