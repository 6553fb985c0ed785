"""Showing text that may run from right to left, or both ways."""

from collections import Counter
from functools import lru_cache
from unicodedata import bidirectional


@lru_cache(maxsize=8192)
def direction(text: str) -> str:
    """The `dir` of a line is that of most of its words. A text of several lines leaves each to the browser."""
    if "\n" in text:
        return "auto"
    # Browsers go by the first letter alone, which is wrong for an Arabic sentence that begins with "GPT-4".
    words = Counter(map(_word_direction, text.split()))
    if words["rtl"] == words["ltr"]:
        return "auto"
    return "rtl" if words["rtl"] > words["ltr"] else "ltr"


@lru_cache(maxsize=8192)
def isolated(text: str) -> str:
    """For use inside a sentence, whose numbers and punctuation right-to-left letters would otherwise pull along."""
    if not any(bidirectional(letter) in ("R", "AL") for letter in text):
        return text
    start = "\N{LEFT-TO-RIGHT ISOLATE}" if direction(text) == "ltr" else "\N{RIGHT-TO-LEFT ISOLATE}"
    return f"{start}{text}\N{POP DIRECTIONAL ISOLATE}"


def _word_direction(word: str) -> str:
    kinds = set(map(bidirectional, word))
    return "rtl" if kinds & {"R", "AL"} else "ltr" if "L" in kinds else ""
