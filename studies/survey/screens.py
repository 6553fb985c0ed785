"""What each step shows. Only these values reach a template, so no label, raw advice or arm name can."""

from typing import Any

from markupsafe import Markup

from studies.models.study import AdviceSource
from studies.protocol import wording
from studies.protocol.compiled import Design, LiveArm
from studies.protocol.money import money
from studies.protocol.questions import questions_by_page
from studies.protocol.schedule import Slot, schedule
from studies.services.participation.runs import Run
from studies.survey.rendering import Screen
from studies.survey.rendering import translate as _


def step_screen(run: Run) -> Screen:
    """The screen of an active run."""
    design = run.design
    if run.page == "trials":
        answered = (run.response_1, run.advice_shown) if run.is_advised else None
        return trial_screen(design, run.slot, run.position, answered, _image_after(run, run.position))
    if run.page == "practice":
        slot, first = Slot(design.practice), run.practice_answer
        answered = None if first is None else (first, slot.advice_shown(run.arm, first))
        return trial_screen(design, slot, 0, answered, _image_after(run, 0))
    if run.page == "debrief":
        return debrief_screen(design, run.arm)
    screen = page_screen(design, run.page)
    if run.page == "instructions" and run.check_attempts:
        notice = _("That was not the right answer. Please read these pages again. Attempts left: {}.")
        screen.notice = notice.format(design.study.check_attempts - run.check_attempts)
    return screen


def page_screen(design: Design, page: str) -> Screen:
    """A page that is the same for everyone."""
    study = design.study
    title = {
        "welcome": study.title,
        "consent": _("Do you agree to take part?"),
        "instructions": _("How it works"),
        "advice": _("You will get advice"),
        "bonus": _("Your bonus"),
        "check": _("A quick check"),
        "belief": _("Before you start"),
        "done": _("The main task is done"),
        "ratings": _("About the advice"),
        "about_you": _("About you"),
        "problems": _("Did anything go wrong?"),
    }[page]
    if questions := questions_by_page(study.advice_source).get(page):
        return Screen("questions", title, {"questions": questions})
    context: dict[str, Any] = {"text": Markup(design.texts[page]), "lead": "", "points": []}
    if page in ("welcome", "consent"):
        return Screen(page, title, context | {"facts": _facts(design), "contact": study.contact})
    if page == "advice":
        context["lead"] = wording.stated_source(study)
    elif page == "bonus":
        context["points"] = wording.bonus_rule(study)
    elif page == "instructions" and not study.gives_advice:
        context["lead"] = _("You will answer on your own. Nobody will advise you.")
    return Screen("text", title, context)


def trial_screen(
    design: Design, slot: Slot, position: int, answered: tuple[int, int] | None = None, next_image: str = ""
) -> Screen:
    """Position 0 is the practice. `answered` is the first answer and the advice as shown, in the option frame."""
    card, item = slot.card, slot.card.item
    first, advice = map(slot.mirrored, answered) if answered else (0, None)
    left, right = slot.sides
    context = {
        "key": card.key,
        "question": card.question,
        "kind": item.kind,
        "image": card.image_url,
        "text": item.text,
        "fields": item.fields,
        "left": left,
        "right": right,
        "first": first,
        "advice": advice,
        "from_ai": design.study.advice_source == AdviceSource.AI,
        "position": position,
        "trials": design.trials,
        "next_image": next_image,
    }
    title = _("Question {} of {}").format(position, design.trials) if position else _("Practice question")
    return Screen("trial", title, context)


def debrief_screen(design: Design, arm: LiveArm | None) -> Screen:
    return Screen("debrief", _("About this study"), debrief_of(design, arm))


def debrief_of(design: Design, arm: LiveArm | None) -> dict[str, Any]:
    disclosures = wording.disclosures(design, arm)
    return {"debrief": Markup(design.texts["debrief"]), "disclosures": disclosures, "contact": design.study.contact}


def withdrawal_screen(*, keeps_pay: bool) -> Screen:
    return Screen("withdraw", _("Withdraw from this study?"), {"keeps_pay": keeps_pay})


def outdated_screen() -> Screen:
    return Screen("outdated", _("The study has changed"))


def _image_after(run: Run, position: int) -> str:
    return schedule(run.design, run.seed)[position].card.image_url if position < run.design.trials else ""


def _facts(design: Design) -> list[tuple[str, str]]:
    study = design.study
    facts = [(_("Time"), _("About {} min").format(study.expected_minutes))]
    if study.base_pay_cents:
        facts.append((_("Pay"), money(study.base_pay_cents, study.currency)))
    if "bonus" in design.pages:
        facts.append((_("Bonus"), _("Up to {}").format(money(study.bonus_max_cents, study.currency))))
    return facts
