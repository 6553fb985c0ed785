"""A page of the lab's own questions, before, between or after the blocks."""

from collections.abc import Iterator, Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from studies.protocol.compiled import Design
from studies.protocol.questions.own import MAX_QUESTIONS, Label, Markdown, OwnQuestion, check_together
from studies.protocol.run import Assignment
from studies.protocol.step import Page, Screen, Step


class OwnQuestions(Page):
    kind: Literal["questions"] = "questions"
    title: Label = ""
    introduction: Markdown = ""
    questions: tuple[OwnQuestion, ...] = Field(min_length=1, max_length=MAX_QUESTIONS)

    @model_validator(mode="after")
    def _go_together(self) -> Self:
        check_together(self.questions)
        return self

    @property
    def label(self) -> str:
        return self.title or f"Questionnaire: {self.name}"

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        return []

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield from ()


PAGES = [OwnQuestions]
