"""The debrief. Leaving it completes the study."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from django.utils.translation import gettext as _
from markupsafe import Markup

from studies.protocol.compiled import Condition, Design
from studies.protocol.disclosures import debrief_sentences
from studies.protocol.run import Assignment, Run
from studies.protocol.step import Page, Screen, Step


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
        return _screen(run.design, run.arm)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        for arm in design.arms.values():
            yield _("Debrief, in the arm {}").format(arm.name), _screen(design, arm)


def debrief_of(design: Design, arm: Condition | None) -> dict[str, Any]:
    """The values that the debrief shows. A run that ends early shows them on its last page."""
    sentences = debrief_sentences(design, arm)
    return {"debrief": Markup(design.texts["debrief"]), "disclosures": sentences, "contact": design.study.contact}


def _screen(design: Design, arm: Condition) -> Screen:
    return Screen("debrief", _("About this study"), debrief_of(design, arm))


PAGES = [Debrief]
