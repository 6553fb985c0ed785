"""What every kind of page and step must supply. The kinds themselves are in `steps/`, one to a module."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from django.db import models

from analysis.simulation import Person
from studies.models import Study
from studies.protocol.compiled import Design
from studies.protocol.questions.kinds import Form
from studies.protocol.questions.own import Name, Stored
from studies.protocol.run import Assignment, Run


@dataclass(slots=True)
class Screen:
    """A template in templates/survey and its values. Nothing else reaches the browser."""

    template: str
    title: str
    context: dict[str, Any] = field(default_factory=dict)
    notice: str = ""
    status: int = 200


class NewTrial(NamedTuple):
    columns: dict[str, Any]


class TrialUpdate(NamedTuple):
    position: int
    columns: dict[str, Any]


class Answers(NamedTuple):
    """Some columns of a table that has one row for each participant."""

    model: type[models.Model]
    columns: dict[str, Any]


Write = NewTrial | TrialUpdate | Answers


@dataclass(slots=True)
class Outcome:
    """What an answer does. By default it stores nothing and leads to the next step."""

    write: Write | None = None
    # Columns of the participant's own row.
    participant: dict[str, Any] = field(default_factory=dict)
    # The name of an earlier page to return to.
    back_to: str = ""
    # The participant's final state, if the answer ends their run early.
    ends_as: str = ""


@dataclass
class SimulatedPerson:
    design: Design
    person: Person
    seed: list[int]


@dataclass(frozen=True)
class TrialAnswer:
    """A trial's answer as it should be stored: `column` is response_1 or response_2, and `value` is in hundredths."""

    item: str
    column: str
    value: int


class SimulatedReply(NamedTuple):
    form: dict[str, Any]
    trial_answer: TrialAnswer | None = None


class Step(ABC):
    """One screen, and the answer to it."""

    @abstractmethod
    def screen(self, run: Run) -> Screen: ...

    def read(self, run: Run, form: Form) -> Outcome:
        """Decide what the submitted form does, or raise `Refused`. This stores nothing itself."""
        return Outcome()


class Page(Stored, ABC):
    """One entry of a stored protocol. It is a single step, or a block of them such as the trials."""

    # Whether every protocol must have one page of this kind.
    required: ClassVar[bool] = False
    # Whether it must come after the assignment to an arm.
    needs_arm: ClassVar[bool] = False
    # Whether it is the work that people are paid for. Whoever is past it keeps their pay.
    is_task: ClassVar[bool] = False

    kind: str
    # Stored in `Participant.page`.
    name: Name

    @property
    @abstractmethod
    def label(self) -> str:
        """What staff call the page, in the monitor and the printout."""

    def applies(self, study: Study) -> bool:
        """Whether a study with these settings shows the page."""
        return True

    def check_place(self, earlier: Sequence["Page"]) -> None:
        """Raise `ValueError` if the page cannot follow these pages."""

    @abstractmethod
    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]: ...

    @abstractmethod
    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        """Each version of the page that the printout shows, with its caption."""

    def simulate(self, simulated: SimulatedPerson, html: str) -> SimulatedReply:
        """What a simulated person sends back, having read one of the page's steps."""
        return SimulatedReply({})


class SimplePage(Page, Step):
    """A page of one step, which looks the same to everyone."""

    @abstractmethod
    def show(self, design: Design) -> Screen: ...

    def screen(self, run: Run) -> Screen:
        return self.show(run.design)

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        return [self]

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        yield self.label, self.show(design)
