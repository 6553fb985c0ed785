"""The language that a participant is addressed in. Staff always get English, so Django's own setting is not used.

Each catalogue in `catalogues/` maps our English sentences to a language. They are read as they are, with no compiling.
"""

import tomllib
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files


@dataclass(frozen=True, eq=False)
class Language:
    # As in `Study.language`, and as a page declares it.
    code: str
    tag: str
    direction: str
    decimal_point: str
    thousands: str
    # What follows the number in a percentage.
    percent_sign: str
    money: str
    dollar_sign: str

    @cached_property
    def catalogue(self) -> dict[str, str]:
        if self is ENGLISH:
            return {}
        return tomllib.loads(
            files("studies.protocol.wording").joinpath(f"catalogues/{self.code}.toml").read_text("utf-8")
        )


ENGLISH = Language("en", "en-gb", "ltr", ".", ",", "%", "{sign}{amount}", "$")
LANGUAGES = {
    language.code: language
    for language in [
        ENGLISH,
        Language("de", "de", "ltr", ",", ".", "\u00a0%", "{amount}\u00a0{sign}", "$"),
        Language("es", "es", "ltr", ",", ".", "\u00a0%", "{amount}\u00a0{sign}", "US$"),
        Language("fr", "fr", "ltr", ",", "\u202f", "\u202f%", "{amount}\u00a0{sign}", "$US"),
        # The isolate keeps the sign's own characters in their order.
        Language("ar", "ar", "rtl", ".", ",", "%", "{amount}\u00a0\u2066{sign}\u2069", "US$"),
    ]
}

_spoken = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


class speaking:
    """Within its `with` block, sentences, numbers and money are in this language, for this thread alone.

    Whatever is cached for a design must be made inside one, since the admin may be the first to ask for it.
    """

    __slots__ = ("_before", "_language")

    def __init__(self, code: str) -> None:
        self._language = LANGUAGES[code]

    def __enter__(self) -> None:
        self._before = _spoken.set(self._language)

    def __exit__(self, *exception: object) -> None:
        _spoken.reset(self._before)


def translate(text: str) -> str:
    return spoken().catalogue.get(text, text)


def translatable(text: str) -> str:
    """Marks a sentence that the catalogues must have, where it is translated only later."""
    return text
