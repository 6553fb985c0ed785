"""The texts that staff can replace, in `Study.texts`. Sentences that follow from the design cannot be edited."""

import re
from dataclasses import dataclass

from django.utils.html import escape
from markdown_it import MarkdownIt

from studies.protocol.wording.language import LANGUAGES, translatable

# No images, since nothing may be loaded from another host.
MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = {
    "title": "the study's title",
    "contact": "who runs the study",
    "trials": "the number of trials per participant",
    "minutes": "the expected minutes",
    "pay": "the base pay, with its currency",
    "adviser": "“an AI”, “other people” or “an expert”",
    "accuracy": "the stated accuracy, such as 80%",
    "how_to_answer": "two paragraphs on the questions and the answer format",
    "feedback": "a sentence on whether the person will be told how they did",
    "how_shown": "a sentence on how the person's arm shows confidence",
    "final_answer": "two sentences on what to do once the advice has come",
}


@dataclass(frozen=True)
class Text:
    key: str
    label: str
    english: str

    def default(self, language: str) -> str:
        return LANGUAGES[language].catalogue.get(self.english, self.english)


WELCOME = translatable(
    "Thank you for your interest. This is a research study of how people make judgements when they cannot be "
    "certain. It works on a phone, a tablet or a computer."
)
CONSENT = translatable(
    "We are studying how people make judgements when they cannot be certain. You will answer {trials} short "
    "questions, then a few about yourself. We know of no risk beyond those of everyday computer use.\n\n"
    "- **It is your choice.** You can withdraw from any page, without giving a reason. We then delete your answers.\n"
    "- **What we store:** your answers, how long they took, and your ID from Prolific or another site, if you "
    "have one.\n"
    "- **What we share:** results and answers may be published, with nothing that identifies you.\n"
    "- **What we tell you:** some details are held back until the end, where we explain the study in full.\n\n"
    "By agreeing, you confirm that you are 18 or older and have read this page."
)
INSTRUCTIONS = translatable("{how_to_answer}\n\nPlease use your own judgement, and do not look anything up. {feedback}")
ADVICE = "{how_shown}\n\n{final_answer}"
BONUS = translatable("Careful answers can earn you a bonus.")
DONE = translatable("Thank you. Your answers are saved. A few short questions remain, and then you are finished.")
DEBRIEF = translatable(
    "This study is part of research on how people weigh their own judgement against advice, and on how advice "
    "can be shown so that it helps them most.\n\n"
    "Please do not share the questions or this page with anyone who may take part."
)
FINISHED = translatable("Your answers are saved. Thank you for helping with our research.")

TEXTS = {
    text.key: text
    for text in [
        Text("welcome", "Welcome", WELCOME),
        Text("consent", "Consent", CONSENT),
        Text("instructions", "Instructions", INSTRUCTIONS),
        Text("advice", "About the advice (follows the stated source and accuracy)", ADVICE),
        Text("bonus", "About the bonus (the rule in force follows it)", BONUS),
        Text("done", "After the trials", DONE),
        Text("debrief", "Debrief (whatever was altered or misstated is always added)", DEBRIEF),
        Text("finished", "Completion", FINISHED),
    ]
}


def unknown_placeholders(markdown: str) -> list[str]:
    return sorted(set(PLACEHOLDER.findall(markdown)) - set(PLACEHOLDERS))


def render_markdown(markdown: str, sentences: dict[str, str], values: dict[str, str]) -> str:
    """Safe HTML. `sentences` are our own Markdown. `values` go in once it is rendered, so that they stay plain text."""
    whole = PLACEHOLDER.sub(lambda found: sentences.get(found[1], found[0]), markdown)
    return PLACEHOLDER.sub(lambda found: escape(values.get(found[1], found[0])), MARKDOWN.render(whole))
