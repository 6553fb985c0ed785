"""The debrief. Leaving it completes the study."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Literal

from django.utils.translation import gettext as _
from markupsafe import Markup

from studies.protocol.compiled import Design
from studies.protocol.disclosures import Exposure, debrief_sentences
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
        shown_accuracy = "" if run.shown_accuracy is None else f"{run.shown_accuracy}%"
        return _screen(run.design, Exposure(arm=run.arm, shown_accuracy=shown_accuracy))

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        for arm in design.arms.values():
            exposure = Exposure(arm=arm, shown_accuracy=_("[this person's own percentage]"))
            yield _("Debrief, in the arm {}").format(arm.name), _screen(design, exposure)


def debrief_of(design: Design, exposure: Exposure) -> dict[str, Any]:
    """The values that the debrief shows. A run that ends early shows them on its last page."""
    sentences = debrief_sentences(design, exposure)
    return {"debrief": Markup(design.texts["debrief"]), "disclosures": sentences, "contact": design.study.contact}


def _screen(design: Design, exposure: Exposure) -> Screen:
    return Screen("debrief", _("About this study"), debrief_of(design, exposure))


PAGES = [Debrief]
