"""The names of columns, as they are matched and kept apart."""

import re
import unicodedata
from collections.abc import Iterable

from analysis.data.formats import OUR_COLUMNS


def plain(name: str) -> str:
    """A name without letter case, spaces or punctuation, so that `Response 1` is `response_1`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def free_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names for users' columns that cannot be mistaken for ours, for each other, or for one of polars's patterns."""
    used, free = {plain(name) for name in (*OUR_COLUMNS, *taken)}, []
    for given in names:
        name, number = given, 1
        while plain(name) in used or name == "*" or (name.startswith("^") and name.endswith("$")):
            name, number = f"{given} (other{f' {number}' if number > 1 else ''})", number + 1
        used.add(plain(name))
        free.append(name)
    return free
