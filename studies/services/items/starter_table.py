"""An items table to start from, so that nobody has to type out the names of their files."""

import codecs
import re
from collections import Counter

import polars as pl

from analysis.errors import InputError
from analysis.tables.cells import to_csv
from studies.services.items.stimuli import kind_of
from studies.services.items.stimulus_zip import StimulusZip

HEADER = ["item", "file", "text", "option_0", "option_1", "label", "advice", "practice"]


def starter_table(stimuli: StimulusZip | None) -> bytes:
    """A row for each stimulus. Its folder names the right answer, and the other folders take turns as the wrong one."""
    paths = sorted(filter(kind_of, stimuli.files), key=_natural_order) if stimuli else []
    if stimuli and not paths:
        raise InputError("The zip holds no image, .txt or .json file.")
    answers = [path.rpartition("/")[0].rpartition("/")[2] for path in paths]
    classes = sorted(set(answers) - {""})
    seen: Counter[str] = Counter()
    rows = []
    for path, answer in zip(paths, answers, strict=True):
        row = {"item": path.rpartition(".")[0], "file": path}
        if answer and len(classes) > 1:
            others = [other for other in classes if other != answer]
            first, second = sorted([answer, others[seen[answer] % len(others)]])
            row |= {"option_0": first, "option_1": second, "label": answer}
            seen[answer] += 1
        rows.append(row)
    return codecs.BOM_UTF8 + to_csv(pl.DataFrame(rows, schema=dict.fromkeys(HEADER, pl.String)))


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path)
