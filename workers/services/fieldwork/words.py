"""What participants were told, taken from the pages that they saw."""

import html
import re
from collections.abc import Iterator
from itertools import takewhile

from django.utils.html import strip_tags

from analysis.records.fieldwork import Passage
from studies.protocol.compiled import Design
from studies.protocol.disclosures import debrief_sentences
from studies.protocol.sequence import pages_of
from studies.protocol.step import Screen
from studies.protocol.steps.debrief import whole_exposure
from studies.protocol.steps.trials import TrialBlock
from studies.protocol.wording.language import speaking
from studies.services.design.secret_settings import without_secrets

# The pages that are read or that ask questions. The screens of a trial show a stimulus, and so are not quoted.
QUOTED = ("text", "questions", "check", "debrief")


def briefings(design: Design) -> dict[str, list[str]]:
    """The sentences that follow from each arm. The lab's own note is among the passages."""
    # These two reach people through placeholders, which a lab's own text need not keep.
    text = design.study.texts.get("advice")
    dropped = {name: "" for name in ("how_shown", "final_answer") if text and f"{{{name}}}" not in text}
    told = {arm: design.briefing(arm)._replace(note="", **dropped) for arm in design.arms.values()}
    return {arm.name: _plain(design.markdown("\n\n".join(parts), (arm,))) for arm, parts in told.items()}


def debriefs(design: Design) -> dict[str, str]:
    exposures = {arm.name: whole_exposure(design, arm, "[the person's own percentage]") for arm in design.arms.values()}
    return {name: " ".join(debrief_sentences(design, exposure)) for name, exposure in exposures.items()}


def passages(design: Design) -> list[Passage]:
    with speaking(design.study.language):
        screens = [(caption, screen) for caption, screen in _screens(design) if screen.template in QUOTED]
        return [
            Passage(title=caption, paragraphs=[without_secrets(each, design.study) for each in _words(screen) if each])
            for caption, screen in screens
        ]


def _screens(design: Design) -> Iterator[tuple[str, Screen]]:
    for page in pages_of(design.study):
        if isinstance(page, TrialBlock):
            yield from page.examples(design)
            if page.question:
                yield f"{page.label}, after each trial", Screen("questions", "", {"questions": [page.question.asked()]})
        else:
            # The instructions are printed once more with a notice, for those who fail the check.
            yield from takewhile(lambda sheet: not sheet[1].notice, page.printed(design))


def _words(screen: Screen) -> Iterator[str]:
    shown = screen.context
    yield shown.get("lead", "")
    for name in ("introduction", "text", "debrief"):
        yield from _plain(shown.get(name, ""))
    yield from shown.get("points", ())
    yield from shown.get("disclosures", ())
    for question in shown.get("questions", ()):
        yield f"{question.heading} {question.label}".strip()


def _plain(markup: str) -> list[str]:
    """The paragraphs of rendered Markdown."""
    blocks = re.split(r"</(?:p|li|tr|pre|h\d)>", markup)
    return [text for block in blocks if (text := " ".join(html.unescape(strip_tags(block)).split()))]
