"""The consent form."""

from typing import Any, ClassVar, Literal

from django.utils import timezone
from markupsafe import Markup

from studies.models.participant import State
from studies.protocol.bonus import pays_bonus
from studies.protocol.compiled import Design
from studies.protocol.questions.kinds import Form, Refused
from studies.protocol.questions.typed_numbers import written
from studies.protocol.run import Run
from studies.protocol.step import Outcome, Screen, SimplePage, SimulatedPerson, SimulatedReply
from studies.protocol.wording.language import translate as _
from studies.protocol.wording.money import money


class Consent(SimplePage):
    required: ClassVar[bool] = True

    kind: Literal["consent"] = "consent"
    name: Literal["consent"] = "consent"

    @property
    def label(self) -> str:
        return "Consent"

    def show(self, design: Design) -> Screen:
        # The template then says what is recorded, whatever staff have made of the text.
        context = terms(design, "consent") | {"tells_of_activity": design.study.records_activity}
        return Screen("consent", _("Do you agree to take part?"), context)

    def screen(self, run: Run) -> Screen:
        screen = self.show(run.design)
        if run.is_preview:
            screen.notice = _("This is a test run. Any pay that these pages mention does not apply to you.")
        return screen

    def read(self, run: Run, form: Form) -> Outcome:
        if form.get("consent") == "yes":
            return Outcome(participant={"consented_at": timezone.now()})
        if form.get("consent") == "no":
            return Outcome(ends_as=State.DECLINED.value)
        raise Refused({"consent": _("Please choose whether to take part.")})

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return SimulatedReply({"consent": "yes"})


def terms(design: Design, text: str) -> dict[str, Any]:
    """One of the study's texts with its time, pay and contact. The welcome page shows these too."""
    study = design.study
    facts = [(_("Time"), _("About {} min").format(study.expected_minutes))]
    if study.course_credits:
        facts.append((_("Course credit"), written(float(study.course_credits))))
    if study.base_pay_cents:
        facts.append((_("Pay"), money(study.base_pay_cents, study.currency)))
    if pays_bonus(study):
        facts.append((_("Bonus"), _("Up to {}").format(money(study.bonus_max_cents, study.currency))))
    return {"text": Markup(design.texts[text]), "facts": facts, "contact": study.contact}


PAGES = [Consent]
