"""What every kind of page and step must supply. The kinds themselves are in `steps/`, one to a module."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

from numpy.random import Generator

from analysis.simulation import Person, Situation
from studies.models import Study
from studies.protocol.compiled import Arms, Design
from studies.protocol.conditions.condition import Condition
from studies.protocol.questions.kinds import Form
from studies.protocol.questions.own import Name, Stored
from studies.protocol.run import Assignment, Run, Write
from studies.protocol.wording.language import Language, speaking, spoken


@dataclass(slots=True)
class Screen:
    """A template in templates/survey and its values. Nothing else reaches the browser."""

    template: str
    title: str
    context: dict[str, Any] = field(default_factory=dict)
    notice: str = ""
    status: int = 200
    language: Language = field(default_factory=spoken)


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
    skips_next: bool = False


@dataclass
class SimulatedPerson:
    design: Design
    person: Person
    seed: list[int]
    # For everything but the answers to trials.
    rng: Generator
    # How the advice last came.
    situation: Situation = field(default_factory=Situation)


@dataclass(frozen=True)
class TrialAnswer:
    """A trial's answer as it should be stored."""

    item: str
    column: str
    value: float | str


class SimulatedReply(NamedTuple):
    form: dict[str, Any]
    trial_answer: TrialAnswer | None = None
    # How long to wait before sending it.
    wait_seconds: float = 0


class Step(ABC):
    """One screen, and the answer to it."""

    @property
    def caption(self) -> str:
        """What the printout calls it."""
        return ""

    @property
    def reads(self) -> range:
        """The positions of the stored trials that must be in `Run.trials`."""
        return range(0)

    @property
    def advised_in(self) -> Condition | None:
        """The arm whose advice it may show."""
        return None

    @property
    def after_task(self) -> bool:
        """Whether it is part of the last block, but comes after all that block's answers."""
        return False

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

    def differs_by_arm(self, design: Design) -> bool:
        """Whether people must have their arm before they reach it."""
        return self.needs_arm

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


class ArmPage(Page, Step):
    """A page of one step, which follows the person's arm or, where conditions vary within a person, all their arms."""

    @abstractmethod
    def show(self, design: Design, arms: Arms) -> Screen: ...

    def is_for(self, design: Design, arms: Arms) -> bool:
        return True

    def version(self, design: Design, arms: Arms) -> Screen:
        return replace(_versions(design, self, arms))

    def screen(self, run: Run) -> Screen:
        return self.version(run.design, run.arms)

    def steps(self, design: Design, assignment: Assignment) -> Sequence[Step]:
        return [self] if self.is_for(design, design.arms_with(assignment.arm)) else []

    def differs_by_arm(self, design: Design) -> bool:
        screens = [screen for _arm, screen in self._by_arm(design)]
        return any(screen != screens[0] for screen in screens)

    def printed(self, design: Design) -> Iterator[tuple[str, Screen]]:
        sheets = [(self.label, arm, screen) for arm, screen in self._by_arm(design) if screen]
        yield from distinct(sheets, len(design.arms))

    def _by_arm(self, design: Design) -> Iterator[tuple[str, Screen | None]]:
        for first in list(design.arms.values()) or design.arms_with(None):
            arms = design.arms_with(first if design.arms else None)
            yield first.name, self.version(design, arms) if self.is_for(design, arms) else None


@lru_cache(maxsize=512)
def _versions(design: Design, page: ArmPage, arms: Arms) -> Screen:
    """Rendering Markdown costs as much as several answers, so each version of a page is made once."""
    with speaking(design.study.language):
        return page.show(design, arms)


def distinct(sheets: Sequence[tuple[str, str, Screen]], arms: int) -> Iterator[tuple[str, Screen]]:
    """From captions, arms and screens to each screen once. Its caption names its arms, unless they all have it."""
    for place, (caption, _arm, screen) in enumerate(sheets):
        if all(screen != earlier for *_, earlier in sheets[:place]):
            names = list(dict.fromkeys(arm for _caption, arm, same in sheets if same == screen))
            yield (
                caption if len(names) >= arms else f"{caption}, in the arm{'s' * (len(names) > 1)} {', '.join(names)}",
                screen,
            )
