"""The pages that are only read. Each shows a text that staff can replace, beside sentences that they cannot."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

from markupsafe import Markup, escape

from studies.models import Study
from studies.protocol.bonus import bonus_rule, pays_bonus
from studies.protocol.compiled import Arms, Design
from studies.protocol.conditions.briefing import Briefing, beyond, shared
from studies.protocol.conditions.condition import Condition
from studies.protocol.run import Run
from studies.protocol.step import ArmPage, Page, Screen
from studies.protocol.wording.language import translate as _


def text_screen(title: str, html: str, lead: str = "", points: Sequence[str] = ()) -> Screen:
    return Screen("text", title, {"text": Markup(html), "lead": lead, "points": points})


def own_briefing(design: Design, arm: Condition, arms: Arms) -> tuple[str, str]:
    """The lead of one of a person's arms, and as HTML whatever else they have not been told of all their arms."""
    own = design.briefing(arm)
    return own.lead, _as_html(design, beyond(own, _common(design, arms)), arm)


def _common(design: Design, arms: Arms) -> Briefing:
    return shared([design.briefing(arm) for arm in arms if arm.gives_advice] or [design.briefing(arms[0])])


def _as_html(design: Design, told: Briefing, arm: Condition) -> str:
    return design.markdown("\n\n".join(told[1:]), (arm,))


class Instructions(ArmPage):
    kind: Literal["instructions"] = "instructions"

    @property
    def label(self) -> str:
        return "Instructions"

    def show(self, design: Design, arms: Arms) -> Screen:
        lead = "" if any(arm.gives_advice for arm in arms) else design.briefing(arms[0]).lead
        return text_screen(_("How it works"), design.text(self.kind, arms), lead)

    def screen(self, run: Run) -> Screen:
        return self._after_attempts(run.design, run.arms, run.check_attempts)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield from super().printed(design)
        if any(page["kind"] == "check" for page in design.study.protocol["pages"]):
            caption = "Instructions, after a wrong answer to the check"
            yield caption, self._after_attempts(design, design.arms_with(None), 1)

    def _after_attempts(self, design: Design, arms: Arms, attempts: int) -> Screen:
        screen = self.version(design, arms)
        if attempts:
            notice = _("That was not the right answer. Please read these pages again. Attempts left: {}.")
            screen.notice = notice.format(design.study.check_attempts - attempts)
        return screen

    def check_place(self, earlier: Sequence[Page]) -> None:
        if any(page.kind == "check" for page in earlier):
            raise ValueError("The instructions must come before the check")


class AboutAdvice(ArmPage):
    required: ClassVar[bool] = True

    kind: Literal["advice"] = "advice"

    @property
    def label(self) -> str:
        return "About the advice"

    def applies(self, study: Study) -> bool:
        return study.gives_advice

    def is_for(self, design: Design, arms: Arms) -> bool:
        return any(arm.gives_advice or arm.note for arm in arms)

    def show(self, design: Design, arms: Arms) -> Screen:
        common = _common(design, arms)
        if not any(arm.gives_advice for arm in arms):
            return text_screen(_("Before you start"), design.markdown(common.note, arms))
        html = design.text(self.kind, arms)
        html += _as_html(design, common._replace(how_shown="", final_answer=""), arms[0])
        versions = dict.fromkeys(own_briefing(design, arm, arms) for arm in arms)
        if len(versions) == 1:
            return text_screen(_("You will get advice"), html, common.lead)
        if design.allocation.vary == "by_block":
            lead = _("The advice will differ from one part to the next. We will tell you how, as each part begins.")
            return text_screen(_("You will get advice"), html, lead)
        lead = _("The advice will differ from one question to the next.")
        for own_lead, own_html in versions:
            html += f"<h2>{escape(_('On some questions'))}</h2><p>{escape(own_lead)}</p>{own_html}"
        return text_screen(_("You will get advice"), html, lead)


class AboutBonus(ArmPage):
    required: ClassVar[bool] = True

    kind: Literal["bonus"] = "bonus"

    @property
    def label(self) -> str:
        return "About the bonus"

    def applies(self, study: Study) -> bool:
        return pays_bonus(study)

    def show(self, design: Design, arms: Arms) -> Screen:
        blocks = [block for block in design.allocation.plan.blocks if not block.is_training]
        scored = [arm if block.gives_advice else arm.unadvised for block in blocks for arm in arms]
        return text_screen(_("Your bonus"), design.text(self.kind, arms), points=bonus_rule(design.study, scored))


class TrialsDone(ArmPage):
    kind: Literal["done"] = "done"

    @property
    def label(self) -> str:
        return "Trials done"

    def show(self, design: Design, arms: Arms) -> Screen:
        return text_screen(_("The main task is done"), design.text(self.kind, arms))


PAGES = [Instructions, AboutAdvice, AboutBonus, TrialsDone]
