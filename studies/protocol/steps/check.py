"""The comprehension check. A wrong answer leads back to the instructions, until the attempts run out."""

from collections.abc import Sequence
from functools import cache
from itertools import dropwhile, takewhile
from typing import Literal, Self

from django.utils.translation import gettext as _
from pydantic import Field, model_validator

from studies.models.conditions import AdviceSource
from studies.models.participant import State
from studies.protocol.compiled import Design
from studies.protocol.questions.kinds import Choice, Form, read_answers
from studies.protocol.questions.own import MAX_QUESTIONS, OwnQuestion, check_together
from studies.protocol.run import Run
from studies.protocol.step import Outcome, Page, Screen, SimplePage, SimulatedPerson, SimulatedReply
from studies.protocol.steps.reading import AboutAdvice, Instructions, ReadingPage

REPEATED: dict[str, type[ReadingPage]] = {"instructions": Instructions, "advice": AboutAdvice}


class Check(SimplePage):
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

    def show(self, design: Design) -> Screen:
        """The instructions are repeated, so that the check tests understanding and not memory."""
        earlier = takewhile(lambda page: page["kind"] != self.kind, design.study.protocol["pages"])
        pages = [REPEATED[page["kind"]].model_validate(page) for page in earlier if page["kind"] in REPEATED]
        readings = [page.show(design) for page in pages if page.applies(design.study)]
        return Screen("check", _("A quick check"), {"question": _question(), "readings": readings})

    def read(self, run: Run, form: Form) -> Outcome:
        study, attempts = run.design.study, run.check_attempts + 1
        counted = {"check_attempts": attempts}
        if read_answers([_question()], form)["source"] == study.advice_source:
            return Outcome(participant=counted)
        if attempts < study.check_attempts:
            return Outcome(participant=counted, back_to=self.retry_from)
        return Outcome(participant=counted, ends_as=State.FAILED_CHECK.value)

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        return SimulatedReply(_question().fill(simulated.design.study.advice_source))


@cache
def _question() -> Choice:
    sources = {
        AdviceSource.AI.value: _("An AI"),
        AdviceSource.PEOPLE.value: _("Other people"),
        "researchers": _("The researchers"),
        AdviceSource.NONE.value: _("Nobody: I answer on my own"),
    }
    return Choice("source", _("Who will advise you in this study?"), sources, required=True)


PAGES = [Check]
