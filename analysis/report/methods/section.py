"""A section of the Methods, and wording that the sections share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from analysis.records.context import StudyContext
from analysis.records.fieldwork import ExampleItem, Fieldwork, Passage
from analysis.report.numbers import listed
from analysis.stats.arms import in_quotes


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: Sequence[str]
    to_add: str = ""  # what HACAL cannot know, to complete "For the authors to add: ..."
    examples: Sequence[ExampleItem] = ()
    passages: Sequence[Passage] = ()


def of_each_study(context: StudyContext, sentences: Callable[[Fieldwork], Sequence[str]]) -> list[str]:
    """A paragraph for each study that HACAL ran. Where studies are pooled, each is named."""
    is_pooled = len(context.fieldwork) > 1 or context.has_imported_trials
    told = {each.study: " ".join(filter(None, sentences(each))) for each in context.fieldwork}
    return [f"Study {in_quotes(study)}: {words}" if is_pooled else words for study, words in told.items() if words]


def to_add(context: StudyContext, for_a_file: str, for_a_study: str = "") -> str:
    if not context.fieldwork:
        return for_a_file
    return (
        f"{for_a_study} For the imported trials: {for_a_file}".strip() if context.has_imported_trials else for_a_study
    )


def by_arm(words: Mapping[str, str], form: str = "{}") -> list[str]:
    """Arms with the same words share a sentence, which names them unless all do."""
    alike: dict[str, list[str]] = {}
    for arm, text in words.items():
        alike.setdefault(text, []).append(in_quotes(arm))
    return [
        form.format(text) if len(alike) == 1 else f"In {listed(arms)}: {form.format(text)}"
        for text, arms in alike.items()
        if text
    ]
