"""The words that starting designs put in a study's protocol. They follow the study's language until staff edit them."""

from studies.protocol.wording.language import translatable, translate

AGREEMENT = [
    translatable("Strongly disagree"),
    translatable("Disagree"),
    translatable("Neither"),
    translatable("Agree"),
    translatable("Strongly agree"),
]
TRUST_TITLE = translatable("How was the advice?")
TRUST_GRID = translatable("Think of the advice that you have just had.")
COUNT_ON = translatable("I could count on it.")
SECOND_GUESS = translatable("I felt that I had to check it.")
USE_AGAIN = translatable("I would want it again for such a task.")
TRAINING = translatable("Training")
STOCK = {*AGREEMENT, TRUST_TITLE, TRUST_GRID, COUNT_ON, SECOND_GUESS, USE_AGAIN, TRAINING}


def as_read(text: str) -> str:
    """The lab's own words are never changed."""
    return translate(text) if text in STOCK else text
