"""The shareable tables as Psych-DS data files, with their codebook."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from analysis.data.names import free_names
from analysis.tables.cells import guard, to_csv
from studies.models import Study
from studies.services.data.codebook import Column, codebook
from studies.services.data.export_tables import Export, exported_trials

CODEBOOK = "documentation/codebook.csv"
# Psych-DS keeps this name for a column that is different in every row.
ROW_ID = "row_id"
OF_ITEMS = ("items", "trials", "training_trials", "excluded_trials")


@dataclass(frozen=True)
class DataFile:
    table: str
    path: str
    rows: int
    columns: list[Column]  # named as in the file's header


@dataclass(frozen=True)
class DataTables:
    study: Study
    shares_stimuli: bool

    @cached_property
    def export(self) -> Export:
        return Export(self.study, exported_trials(self.study), fresh_ids=True)

    @cached_property
    def columns(self) -> dict[str, list[Column]]:
        """The other columns of the items table may hold anything, the stimulus included, so they count as stimuli."""
        withheld = () if self.shares_stimuli else self.export.frames.item_columns.values()
        return {
            table: [column for column in columns if table not in OF_ITEMS or column.name not in withheld]
            for table, columns in self.export.tables.items()
        }

    @property
    def exact_columns(self) -> set[str]:
        return {column.name for column in self.columns["trials"]} - set(self.export.traits.names)

    def write(self, folder: Path) -> dict[str, DataFile]:
        """By table. One without rows gets no file."""
        rows: Counter[str] = Counter()
        for table, frame in self.export.parts():
            frame = frame.filter(~pl.col("kept_back")) if table == "items" else frame
            if table in self.columns and frame.height:
                frame = frame[[column.name for column in self.columns[table]]]
                frame.columns = _allowed_names(frame.columns)
                with (folder / self._path(table)).open("ab") as file:
                    file.write(to_csv(frame, header=not rows[table]))
                rows[table] += frame.height
        files = {
            table: DataFile(table, self._path(table), rows[table], _as_headed(columns))
            for table, columns in self.columns.items()
            if rows[table]
        }
        # The names are guarded already, and must stay as they are in the headers.
        codebook({table: file.columns for table, file in files.items()}).write_csv(folder / CODEBOOK)
        return files

    def _path(self, table: str) -> str:
        study = self.study.slug + "-simulated" * self.study.is_simulated
        return f"data/study-{_keyword_value(study)}_description-{_keyword_value(table)}_data.csv"


def as_written(texts: list[str]) -> list[str]:
    """Texts as a CSV file has them, with an apostrophe before any that a spreadsheet would run."""
    return guard(pl.DataFrame({"text": texts}, {"text": pl.String}))["text"].to_list()


def _allowed_names(names: list[str]) -> list[str]:
    return [free_names([name], names)[0] if name == ROW_ID else name for name in names]


def _as_headed(columns: list[Column]) -> list[Column]:
    names = as_written(_allowed_names([column.name for column in columns]))
    return [column._replace(name=name) for column, name in zip(columns, names, strict=True)]


def _keyword_value(name: str) -> str:
    """Psych-DS allows only letters and digits, so excluded_trials becomes excludedTrials."""
    first, *rest = re.findall("[A-Za-z0-9]+", name) or ["unnamed"]
    return first + "".join(word[0].upper() + word[1:] for word in rest)
