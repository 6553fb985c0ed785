"""An items table to start from, so that nobody has to type out the names of their files."""

import codecs
import re
from collections import Counter
from string import ascii_lowercase

import polars as pl

from analysis.errors import InputError
from analysis.tables.cells import to_csv
from studies.models import Study
from studies.models.conditions import ADVICE_COLUMN
from studies.models.design import MAX_OPTIONS
from studies.services.items.stimuli import kind_of
from studies.services.items.stimulus_zip import StimulusZip

USUAL_OPTIONS = 4


def starter_table(study: Study, stimuli: StimulusZip | None) -> bytes:
    """A row for each stimulus, with the columns that the study's answer format and arms call for.

    A file's folder names its right answer. The other folders are the wrong options, taking turns on a slider.
    """
    paths = sorted(filter(kind_of, stimuli.files), key=_natural_order) if stimuli else []
    if stimuli and not paths:
        raise InputError("The zip holds no image, .txt or .json file.")
    answers = [path.rpartition("/")[0].rpartition("/")[2] for path in paths]
    classes = sorted(set(answers) - {""})
    options = _option_columns(study.answer_format, len(classes))
    seen: Counter[str] = Counter()
    rows = []
    for path, answer in zip(paths, answers, strict=True):
        row = {"item": path.rpartition(".")[0], "file": path}
        if answer and options and len(classes) > 1:
            others = [other for other in classes if other != answer]
            wrong = [others[(seen[answer] + turn) % len(others)] for turn in range(len(options) - 1)]
            row |= dict(zip(options, sorted([answer, *wrong]), strict=True)) | {"label": answer}
            seen[answer] += 1
        rows.append(row)
    header = ["item", "file", "text", *options, "label" if options else "truth", *_arm_columns(study), "role", "group"]
    return codecs.BOM_UTF8 + to_csv(pl.DataFrame(rows, schema=dict.fromkeys(header, pl.String)))


def _option_columns(answer_format: str, classes: int) -> list[str]:
    letters = ascii_lowercase[: min(classes, MAX_OPTIONS) if classes > 1 else USUAL_OPTIONS]
    return [f"option_{key}" for key in {"slider": "01", "choice": letters, "estimate": ""}[answer_format]]


def _arm_columns(study: Study) -> list[str]:
    arms = study.arms.all()
    parts = {"slider": [""], "choice": ["", "_confidence"], "estimate": ["", "_low", "_high"]}[study.answer_format]
    advice = sorted({ADVICE_COLUMN, *(arm.advice_column for arm in arms)} - {""})
    return [column + part for column in advice for part in parts] + sorted({arm.explained_by for arm in arms} - {""})


def _natural_order(path: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), path)
