"""What only the lab can say about a deposit."""

from dataclasses import dataclass
from typing import NamedTuple

from analysis.errors import InputError

LONGEST_NAME, MOST_AUTHORS, LONGEST_DESCRIPTION = 200, 200, 5000


class Licence(NamedTuple):
    name: str
    url: str


# By their SPDX identifiers.
LICENCES = {
    "CC-BY-4.0": Licence("Creative Commons Attribution 4.0", "https://creativecommons.org/licenses/by/4.0/"),
    "CC0-1.0": Licence("Creative Commons Zero 1.0", "https://creativecommons.org/publicdomain/zero/1.0/"),
    "CC-BY-SA-4.0": Licence(
        "Creative Commons Attribution-ShareAlike 4.0", "https://creativecommons.org/licenses/by-sa/4.0/"
    ),
    "CC-BY-NC-4.0": Licence(
        "Creative Commons Attribution-NonCommercial 4.0", "https://creativecommons.org/licenses/by-nc/4.0/"
    ),
}


@dataclass(frozen=True)
class Statement:
    """By default nobody is named, no licence is granted and no stimulus is shared."""

    authors: tuple[str, ...] = ()
    description: str = ""
    licence: str = ""
    shares_stimuli: bool = False

    def __post_init__(self) -> None:
        if self.licence and self.licence not in LICENCES:
            raise InputError(f"The licence must be one of {', '.join(LICENCES)}.")
        if len(self.authors) > MOST_AUTHORS or not all(0 < len(name.strip()) <= LONGEST_NAME for name in self.authors):
            raise InputError(f"Give up to {MOST_AUTHORS} authors, each with a name of up to {LONGEST_NAME} characters.")
        if len(self.description) > LONGEST_DESCRIPTION:
            raise InputError(f"The description is longer than {LONGEST_DESCRIPTION:,} characters.")
        if any(text.encode(errors="ignore").decode() != text for text in (*self.authors, self.description)):
            raise InputError("An author's name or the description is not UTF-8 text.")
