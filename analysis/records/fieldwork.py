"""How a study that HACAL ran was carried out, for the report's Methods. It holds nothing about one person."""

from datetime import date
from typing import Literal

from analysis.records.fitted import Record

# A mean or a count of fewer people than this could tell something about one of them.
FEWEST_TO_SUMMARISE = 5

Scored = Literal["first", "final", "both"]
Score = Literal["accuracy", "confidence", "brier", "error"]


class Bonus(Record):
    answers: Scored
    score: Score
    most: str
    rule: list[str]  # as people were told it, in English
    mean: str = ""  # earned


class Sitting(Record):
    """Minutes from arrival to the last page, among finishers."""

    people: int
    quartiles: tuple[float, float, float]


class Passage(Record):
    """Words that participants read."""

    title: str
    paragraphs: list[str]


class ExampleItem(Record):
    """The report's only stimulus. Pictures are JPEG files in base64."""

    question: str
    text: str = ""
    fields: list[tuple[str, str]] = []
    picture: str = ""
    options: list[str] = []
    right_answer: str
    advice: str = ""
    explanations: list[str] = []
    explanation_pictures: list[str] = []


class Materials(Record):
    kinds: dict[str, int]  # the items of scored trials, by the kind of stimulus
    kept_back: int
    are_generated: bool
    trials_each: int
    training_trials: int
    attention_trials: int
    example: ExampleItem | None


class Fieldwork(Record):
    """Amounts of money are in words, with their currency."""

    study: str
    language: str
    recruitment: Literal["prolific", "open_link", "other"]
    days: tuple[date, date] | None
    places: int
    kept_out_of: int  # earlier studies whose people could not take part
    standings: dict[str, int]  # everyone who arrived, by what became of them
    revoked: int
    excluded_by_staff: int
    pay: str
    course_credits: float
    expected_minutes: int
    bonus: Bonus | None
    sitting: Sitting | None
    sittings: dict[str, Sitting]  # by arm, where people keep one
    materials: Materials
    pages: list[str]
    assigned_after: str
    check_attempts: int | None
    briefings: dict[str, list[str]]  # by arm, in English, in parts
    passages: list[Passage]  # in the study's language
    practices: list[str]  # that need an ethics committee's approval
    debriefs: dict[str, str]  # by arm, in English: what was owned up to
