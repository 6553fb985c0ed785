"""The pages that are only read. Each shows a text that staff can replace, beside sentences that they cannot."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from django.utils.translation import gettext as _
from markupsafe import Markup

from studies.models import Study
from studies.protocol.bonus import bonus_rule, pays_bonus
from studies.protocol.compiled import Design, adviser
from studies.protocol.run import Run
from studies.protocol.step import Page, Screen, SimplePage


class ReadingPage(SimplePage):
    """Its kind is also the key of its text, in `texts.TEXTS`."""

    def text_screen(self, design: Design, title: str, lead: str = "", points: Sequence[str] = ()) -> Screen:
        return Screen("text", title, {"text": Markup(design.texts[self.kind]), "lead": lead, "points": points})


class Instructions(ReadingPage):
    kind: Literal["instructions"] = "instructions"

    @property
    def label(self) -> str:
        return "Instructions"

    def show(self, design: Design) -> Screen:
        lead = "" if design.study.gives_advice else _("You will answer on your own. Nobody will advise you.")
        return self.text_screen(design, _("How it works"), lead)

    def screen(self, run: Run) -> Screen:
        return self._after_attempts(run.design, run.check_attempts)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield self.label, self.show(design)
        if any(page["kind"] == "check" for page in design.study.protocol["pages"]):
            yield _("Instructions, after a wrong answer to the check"), self._after_attempts(design, 1)

    def _after_attempts(self, design: Design, attempts: int) -> Screen:
        screen = self.show(design)
        if attempts:
            notice = _("That was not the right answer. Please read these pages again. Attempts left: {}.")
            screen.notice = notice.format(design.study.check_attempts - attempts)
        return screen

    def check_place(self, earlier: Sequence[Page]) -> None:
        if any(page.kind == "check" for page in earlier):
            raise ValueError("The instructions must come before the check")


class AboutAdvice(ReadingPage):
    required: ClassVar[bool] = True

    kind: Literal["advice"] = "advice"

    @property
    def label(self) -> str:
        return "About the advice"

    def applies(self, study: Study) -> bool:
        return study.gives_advice

    def show(self, design: Design) -> Screen:
        sentence = _("After each answer you will see advice from {}. It is right about {} of the time.")
        lead = sentence.format(adviser(design.study), f"{design.study.stated_accuracy}%")
        return self.text_screen(design, _("You will get advice"), lead)


class AboutBonus(ReadingPage):
    required: ClassVar[bool] = True

    kind: Literal["bonus"] = "bonus"

    @property
    def label(self) -> str:
        return "About the bonus"

    def applies(self, study: Study) -> bool:
        return pays_bonus(study)

    def show(self, design: Design) -> Screen:
        return self.text_screen(design, _("Your bonus"), points=bonus_rule(design.study))


class TrialsDone(ReadingPage):
    kind: Literal["done"] = "done"

    @property
    def label(self) -> str:
        return "Trials done"

    def show(self, design: Design) -> Screen:
        return self.text_screen(design, _("The main task is done"))

    def check_place(self, earlier: Sequence[Page]) -> None:
        if not any(page.is_task for page in earlier):
            raise ValueError(f"The page {self.name!r} must come after the trials")


PAGES = [Instructions, AboutAdvice, AboutBonus, TrialsDone]
