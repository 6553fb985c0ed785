"""The choices that an arm has, as staff see them."""

from django.db import models


class AdviceSource(models.TextChoices):
    AI = "ai", "An AI"
    PEOPLE = "people", "Other people"
    EXPERT = "expert", "An expert"
    NONE = "none", "No advice (a norming study)"


class Timing(models.TextChoices):
    AFTER = "after", "After the person's own answer"
    TOGETHER = "together", "Together with the question"
    NEVER = "never", "Never"
    ON_REQUEST = "on_request", "After their own answer, if they ask for it"
    AFTER_WAIT = "after_wait", "After their own answer and a wait"


class Withhold(models.TextChoices):
    NONE = "none", "Never withheld"
    UNSURE = "unsure", "When the AI is less sure than the threshold"
    SURE = "sure", "When the AI is at least as sure as the threshold"
    AGREES = "agrees", "When it agrees with the first answer"
    DISAGREES = "disagrees", "When it disagrees with the first answer"


class Display(models.TextChoices):
    MARKER = "marker", "A marker and a percentage"
    PERCENTAGE = "percentage", "A percentage"
    FREQUENCY = "frequency", "A frequency, such as 8 times in 10"
    WORDS = "words", "Words"
    BAR = "bar", "A bar"
    NONE = "none", "Not at all"


class Explanation(models.TextChoices):
    NONE = "none", "None"
    TEXT = "text", "A text"
    HIGHLIGHTS = "highlights", "Highlighted spans of the item's text"
    IMPORTANCE = "importance", "A bar for each field of the item's table"
    IMAGE = "image", "A second image"


class FeedbackTiming(models.TextChoices):
    NONE = "none", "None"
    TRIAL = "trial", "After each trial"
    BLOCK = "block", "After each block"


ADVICE_COLUMN = "advice"
# The items' column for each kind of explanation. Further columns of a kind add an underscore and a name.
EXPLANATION_COLUMNS = {
    Explanation.TEXT.value: "explanation",
    Explanation.HIGHLIGHTS.value: "highlights",
    Explanation.IMPORTANCE.value: "importance",
    Explanation.IMAGE.value: "explanation_image",
}


def explanation_kind(column: str) -> str:
    """The kind of explanation that a column of this name holds, or "none"."""
    by_length = sorted(EXPLANATION_COLUMNS.items(), key=lambda pair: -len(pair[1]))
    return next((kind for kind, name in by_length if f"{column}_".startswith(f"{name}_")), Explanation.NONE.value)
