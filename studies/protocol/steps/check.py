"""The comprehension check. A wrong answer leads back to the instructions, until the attempts run out."""

from collections.abc import Sequence
from html import unescape
from itertools import dropwhile, takewhile
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from studies.models.conditions import AdviceSource
from studies.models.participant import State
from studies.protocol.compiled import Arms, Design
from studies.protocol.questions.kinds import Choice, Form, Question, read_answers
from studies.protocol.questions.own import MAX_QUESTIONS, OwnQuestion, check_together
from studies.protocol.run import Run
from studies.protocol.step import ArmPage, Outcome, Page, Screen, SimulatedPerson, SimulatedReply
from studies.protocol.steps.reading import AboutAdvice, Instructions
from studies.protocol.wording.language import translate as _

REPEATED: dict[str, type[ArmPage]] = {"instructions": Instructions, "advice": AboutAdvice}


class Check(ArmPage):
    kind: Literal["check"] = "check"
    name: Literal["check"] = "check"
    # The name of the instructions page that a wrong answer leads to.
    retry_from: str
    # Whether to ask who the adviser is. It is not asked of someone who will have several.
    asks_source: bool = True
    # Every one must get its expected answer.
    questions: tuple[OwnQuestion, ...] = Field((), max_length=MAX_QUESTIONS)

    @model_validator(mode="after")
    def _has_right_answers(self) -> Self:
        check_together(self.questions)
        if not all(question.expected for question in self.questions):
            raise ValueError("Each comprehension question needs its right answer")
        if not (self.questions or self.asks_source):
            raise ValueError("The check needs a question. To do without one, remove its page")
        return self

    @property
    def label(self) -> str:
        return "Comprehension check"

    def check_place(self, earlier: Sequence[Page]) -> None:
        if not any(page.kind == "instructions" and page.name == self.retry_from for page in earlier):
            raise ValueError("retry_from must be the name of a page of instructions before the check")
        # Going back over the trials would ask for answers that are already stored.
        if any(page.is_task for page in earlier):
            raise ValueError("The check must come before the trials")
        repeated = dropwhile(lambda page: page.name != self.retry_from, earlier)
        if any(page.kind == "questions" for page in repeated):
            raise ValueError("A questionnaire of your own cannot come between the instructions and the check")

    def is_for(self, design: Design, arms: Arms) -> bool:
        return bool(self._asked(design, arms))

    def show(self, design: Design, arms: Arms) -> Screen:
        """The instructions are repeated, so that the check tests understanding and not memory."""
        earlier = takewhile(lambda page: page["kind"] != self.kind, design.study.protocol["pages"])
        pages = [REPEATED[page["kind"]].model_validate(page) for page in earlier if page["kind"] in REPEATED]
        shown = [page for page in pages if page.applies(design.study) and page.is_for(design, arms)]
        questions = [question for question, _right in self._asked(design, arms)]
        readings = [page.version(design, arms) for page in shown]
        return Screen("check", _("A quick check"), {"questions": questions, "readings": readings})

    def differs_by_arm(self, design: Design) -> bool:
        return (
            super().differs_by_arm(design) or len({_sources(design.arms_with(arm)) for arm in design.arms.values()}) > 1
        )

    def read(self, run: Run, form: Form) -> Outcome:
        study, attempts = run.design.study, run.check_attempts + 1
        counted = {"check_attempts": attempts}
        questions, right = zip(*self._asked(run.design, run.arms), strict=True)
        if tuple(read_answers(questions, form).values()) == right:
            return Outcome(participant=counted)
        if attempts < study.check_attempts:
            return Outcome(participant=counted, back_to=self.retry_from)
        return Outcome(participant=counted, ends_as=State.FAILED_CHECK.value)

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        design, text = simulated.design, unescape(html)
        told = next((arm for arm in design.arms.values() if design.briefing(arm).lead in text), None)
        asked = self._asked(design, design.arms_with(told))
        return SimulatedReply({name: value for each, right in asked for name, value in each.fill(right).items()})

    def _asked(self, design: Design, arms: Arms) -> list[tuple[Question, Any]]:
        """Each question with its right answer."""
        own: list[tuple[Question, Any]] = [(each.asked(), each.expected_answer) for each in self.questions]
        sources = _sources(arms)
        return [(_source_question(design), sources[0]), *own] if self.asks_source and len(sources) == 1 else own


def _sources(arms: Arms) -> tuple[str, ...]:
    return tuple(sorted({arm.source for arm in arms if arm.gives_advice})) or (AdviceSource.NONE.value,)


def _source_question(design: Design) -> Choice:
    has_expert = any(arm.source == AdviceSource.EXPERT for arm in design.arms.values())
    sources = {
        AdviceSource.AI.value: _("An AI"),
        AdviceSource.PEOPLE.value: _("Other people"),
        # People could take an expert for one of the researchers, so only one of the two is offered.
        **({AdviceSource.EXPERT.value: _("An expert")} if has_expert else {"researchers": _("The researchers")}),
        AdviceSource.NONE.value: _("Nobody: I answer on my own"),
    }
    return Choice("source", _("Who will advise you in this study?"), sources, required=True)


PAGES = [Check]
