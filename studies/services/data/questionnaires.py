"""The answers to a study's own questions, and the ratings that the analysis takes from them and from ours."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any, NamedTuple

import polars as pl
from django.db.models import Q, QuerySet

from studies.models import Feedback, PageAnswers, Participant, Study
from studies.protocol.questions.own import OwnQuestion
from studies.protocol.spec import Protocol
from studies.protocol.steps.own_questions import OwnQuestions

BUILT_IN_RATINGS = ("perceived_accuracy", "helpfulness", "trust")
PLACE = {"key": pl.Int64, "page": pl.String, "position": pl.Int64, "arm": pl.String}
ANSWER_TYPES = pl.Schema(PLACE | {"question": pl.String, "value": pl.Float64, "answer": pl.String})
SCORE_TYPES = pl.Schema(PLACE | {"scale": pl.String, "question": pl.String, "value": pl.Float64})
RATING_KEY = ("key", "arm", "scale", "question")

People = QuerySet[Participant]


class Rating(NamedTuple):
    scale: str
    question: str
    # Whether it belongs to no one arm.
    overall: bool


@dataclass(frozen=True)
class Questionnaires:
    """In each frame, `key` is the participant's primary key."""

    study: Study
    protocol: Protocol

    @cached_property
    def pages(self) -> dict[str, dict[str, OwnQuestion]]:
        """The questions of each page and of each block, by name. Attention checks are not among them."""
        asked = {page.name: page.questions for page in self.protocol.pages if isinstance(page, OwnQuestions)}
        asked |= {block.name: (block.question,) for block in self.protocol.blocks if block.question}
        named = {
            page: {each.name: each for each in questions if not each.expected} for page, questions in asked.items()
        }
        return {page: named[page] for page in self.protocol.names if named.get(page)}

    def visible(self, page: str, values: dict[str, Any], restricted: bool) -> Iterator[tuple[OwnQuestion, Any]]:
        for name, question in self.pages.get(page, {}).items():
            if name in values and (restricted or not question.is_restricted):
                yield question, values[name]

    def answers(self, people: People, restricted: bool) -> pl.DataFrame:
        """A row for each answer, and for each option that was ticked."""
        rows = [
            (*place, question.name, *cells)
            for *place, values in self._stored(people)
            for question, answer in self.visible(place[1], values, restricted)
            for cells in _cells(question, answer)
        ]
        return pl.DataFrame(rows, ANSWER_TYPES, orient="row")

    def scores(self, people: People) -> pl.DataFrame:
        rows = [
            (*place, scale, score)
            for *place, values in self._stored(people, Q(position=0))
            for scale, score in scale_scores(self.visible(place[1], values, restricted=False)).items()
        ]
        return pl.DataFrame(rows, PLACE | {"scale": pl.String, "score": pl.Float64}, orient="row")

    @cached_property
    def rated_blocks(self) -> dict[str, OwnQuestion]:
        """The blocks that give `trial_rating`: those that ask the first numeric question that any block does."""
        asked = {each.name: each.question for each in self.protocol.blocks if each.question and each.question.range}
        first = next(
            (asked[each.name] for each in self.protocol.blocks if each.name in asked and not each.is_training), None
        )
        return {
            name: each for name, each in asked.items() if first and (each.name, each.range) == (first.name, first.range)
        }

    def trial_ratings(self, people: People) -> pl.DataFrame:
        rated = self._scored(people, Q(position__gt=0, page__in=self.rated_blocks))
        return rated.select("key", "position", trial_rating="value")

    def ratings(self, people: People) -> pl.DataFrame:
        """Someone who was asked the same question twice about one arm has the mean of their answers."""
        own = self._scored(people, Q(position=0))
        names = [self._scale_name(*row) for row in own.select("scale", "page", pl.col("arm") == "").iter_rows()]
        own = own.with_columns(scale=pl.Series(names, dtype=pl.String)).select(*RATING_KEY, "value")
        every = pl.concat([own, self._built_in(people)])
        return every.group_by(RATING_KEY, maintain_order=True).agg(pl.col("value").mean())

    def given_ratings(self) -> list[Rating]:
        """Those that the study has answers to, in the protocol's order."""
        stored = PageAnswers.objects.filter(participant__study=self.study, position=0).values_list("page", "arm")
        about = {(page, not arm) for page, arm in stored.distinct()} if self.pages else set()
        own = [
            Rating(self._scale_name(each.scale or each.name, page, overall), each.name, overall)
            for page, questions in self.pages.items()
            for each in questions.values()
            for overall in (True, False)
            if each.range and (page, overall) in about
        ]
        given = Feedback.objects.filter(participant__study=self.study)
        built_in = [name for name in BUILT_IN_RATINGS if given.exclude(**{name: None}).exists()]
        return list(dict.fromkeys([*own, *(Rating(name, name, self._varies_within) for name in built_in)]))

    @property
    def _varies_within(self) -> bool:
        return self.protocol.conditions_vary != "between"

    @cached_property
    def _pages_asking(self) -> dict[str, set[str]]:
        pages: dict[str, set[str]] = defaultdict(set)
        for page in self.protocol.pages:
            for each in page.questions if isinstance(page, OwnQuestions) else ():
                pages[each.scale or each.name].add(page.name)
        return pages

    def _scale_name(self, scale: str, page: str, overall: bool) -> str:
        """A scale that follows each of a person's arms is one scale. Otherwise each page has its own."""
        is_one = len(self._pages_asking[scale]) == 1 or (self._varies_within and not overall)
        return scale if is_one and scale not in BUILT_IN_RATINGS else f"{scale} ({page})"

    def _stored(self, people: People, which: Q | None = None) -> list[tuple[Any, ...]]:
        if not self.pages:
            return []
        stored = PageAnswers.objects.filter(which or Q(), participant__in=people).order_by("participant", "pk")
        return list(stored.values_list("participant", "page", "position", "arm", "values"))

    def _scored(self, people: People, which: Q) -> pl.DataFrame:
        rows = [
            (*place, question.scale or question.name, question.name, question.score(answer))
            for *place, values in self._stored(people, which)
            for question, answer in self.visible(place[1], values, restricted=False)
            if question.range and answer is not None
        ]
        return pl.DataFrame(rows, SCORE_TYPES, orient="row")

    def _built_in(self, people: People) -> pl.DataFrame:
        given = Feedback.objects.filter(participant__in=people).order_by("pk")
        rows = [
            (key, "" if self._varies_within else arm or "", name, name, value)
            for key, arm, *values in given.values_list("pk", "participant__arm__name", *BUILT_IN_RATINGS)
            for name, value in zip(BUILT_IN_RATINGS, values, strict=True)
            if value is not None
        ]
        return pl.DataFrame(rows, {name: SCORE_TYPES[name] for name in (*RATING_KEY, "value")}, orient="row")


def scale_scores(answers: Iterable[tuple[OwnQuestion, Any]]) -> dict[str, float]:
    """Each scale's mean, over those of its questions that were answered."""
    scored = defaultdict(list)
    for question, answer in answers:
        if question.scale and answer is not None:
            scored[question.scale].append(question.score(answer))
    return {scale: fmean(values) for scale, values in scored.items()}


def _cells(question: OwnQuestion, answer: Any) -> list[tuple[float | None, str | None]]:
    """An answer as a number and as text."""
    if answer is None or answer == []:
        return [(None, None)]
    if question.kind == "likert":
        return [(answer, question.options[int(answer) - 1])]
    if question.range:
        return [(answer, None)]
    return [(None, text) for text in (answer if isinstance(answer, list) else [answer])]
