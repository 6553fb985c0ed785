"""What every answer format must supply. A format reads and writes only its own columns of a trial's row."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, ClassVar, Literal, NamedTuple

from numpy.random import Generator

from analysis.simulation import Person
from studies.models import Item
from studies.protocol.questions.kinds import Form

# A trial's columns, as far as they are known.
Row = Mapping[str, Any]
Columns = dict[str, Any]
# The places of an item's options, from the first on the screen to the last.
Order = tuple[int, ...]
# The answer before the advice is 1, and the final answer is 2.
Which = Literal[1, 2]
# From the advice and the first answer to the advice as shown, all from -1 to 1.
Reshape = Callable[[float, float | None], float]


class Answer(NamedTuple):
    # Hundredths toward option 1, an option's place in its item, or an estimate.
    value: float
    # Of a choice, from 0 (a guess) to 1 (certain).
    confidence: float | None = None


class Pick(NamedTuple):
    """What advice points to, before a display puts it into words."""

    text: str
    # The option's place on the screen, or the estimate. None if the advice favours neither side.
    value: float | None
    # The probability that it is right, if the advice has one.
    sureness: float | None = None
    # Of an estimate, in words.
    interval: str = ""


class ReadAdvice(NamedTuple):
    """What a simulated person makes of the advice on the screen."""

    value: float | None
    sureness: float | None


class AnswerFormat(ABC):
    # In templates/survey.
    template: ClassVar[str]
    # The columns that later steps and the bonus read back.
    columns: ClassVar[tuple[str, ...]]
    # The columns of the first answer and the final one, without their numbers.
    answer_column: ClassVar[str]

    @abstractmethod
    def fits(self, item: Item) -> bool: ...

    @abstractmethod
    def stock_item(self, like: Item) -> Item | None:
        """A practice item that suits a study with items like this one."""

    @abstractmethod
    def draw_order(self, item: Item, numbers: Iterator[float]) -> Order: ...

    @abstractmethod
    def opening(self, item: Item, order: Order, advice: Any) -> Columns:
        """The columns that are known before any answer. `advice` is the item's own, or None."""

    @abstractmethod
    def neutral_advice(self) -> Any:
        """For the preview of a draft whose items have no advice yet."""

    @abstractmethod
    def read(self, form: Form, item: Item, row: Row) -> Answer:
        """Raises `Refused`. A final answer starts at the first one, so it may be sent untouched."""

    @abstractmethod
    def fill(self, item: Item, order: Order, answer: Answer) -> dict[str, Any]:
        """The form that `read` would take as this answer."""

    @abstractmethod
    def stored(self, item: Item, answer: Answer, which: Which) -> Columns: ...

    @abstractmethod
    def judge(self, row: Row) -> tuple[float | None, bool]:
        """The probability that the AI gives its own pick, and whether the first answer agrees with that pick."""

    @abstractmethod
    def advise(self, item: Item, row: Row, reshape: Reshape) -> Columns:
        """The columns of the advice as it is shown."""

    @abstractmethod
    def picks(self, item: Item, row: Row, column: str, most: int) -> list[Pick]:
        """The shown advice, likeliest first. Empty if none was shown."""

    @abstractmethod
    def widget(self, item: Item, row: Row, marked: bool) -> dict[str, Any]:
        """Values for the template. The advice may be among them only if it is `marked` beside the answer."""

    @abstractmethod
    def answer_in_words(self, item: Item, row: Row) -> str: ...

    @abstractmethod
    def verdict(self, item: Item, row: Row) -> str:
        """Feedback on the final answer."""

    @abstractmethod
    def tally(self, rows: Sequence[Row]) -> list[str]:
        """Feedback on a block."""

    @abstractmethod
    def is_right(self, row: Row) -> bool:
        """Whether the final answer would pass an attention check."""

    @abstractmethod
    def advice_was_right(self, row: Row) -> float | None:
        """1 or 0 for the shown advice, or a half at the midpoint. None if that cannot be said."""

    @abstractmethod
    def points(self, row: Row, which: Which, *, proper: bool) -> Fraction:
        """What an answer adds to the bonus. The most is 1."""

    @abstractmethod
    def scoring(self, *, proper: bool) -> str:
        """`points`, as participants are told it."""

    @abstractmethod
    def how_to_answer(self) -> str:
        """Markdown for the instructions."""

    @abstractmethod
    def about_marker(self) -> str:
        """What participants are told of the usual display."""

    @abstractmethod
    def importance_ends(self, item: Item, row: Row) -> tuple[str, str, int]:
        """What a bar to the left and one to the right mean, and the sign that turns importance to the right."""

    @abstractmethod
    def order_on(self, item: Item, html: str) -> Order:
        """The order of the options, as a simulated person reads it from a page."""

    @abstractmethod
    def simulate(self, person: Person, item: Item, order: Order, advice: ReadAdvice | None, rng: Generator) -> Answer:
        """With the same `rng`, the answer after advice follows from the one without it."""

    @abstractmethod
    def right_answer(self, item: Item) -> float:
        """The value of an answer that could not be better."""

    @abstractmethod
    def example_answer(self) -> Answer:
        """For the printout."""

    def has_answer(self, row: Row, which: Which) -> bool:
        return row.get(f"{self.answer_column}_{which}") is not None
