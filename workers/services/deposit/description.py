"""What a deposit says about itself: dataset_description.json for programs, and the README for people."""

import re
from collections import defaultdict
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from django.utils import timezone

from analysis.api.outputs import as_json
from studies.models import Study
from studies.models.study import Status
from studies.services.data.coarsening import FEWEST_ALIKE
from workers.services.deposit.data_files import DataFile
from workers.services.deposit.statement import LICENCES, Statement

# What a row of each table is, and the columns that tell the rows apart.
TABLES = {
    "trials": ("trial that the analysis uses", "participant, task, position"),
    "participants": ("person", "participant"),
    "items": ("item", "item"),
    "arms": ("arm", "arm"),
    "questions": ("question of the lab's own", "page, question"),
    "answers": ("answer to such a question", "participant, page, position, question, answer"),
    "scores": ("person's score on a scale", "participant, page, scale"),
    "training_trials": ("training trial, which no analysis uses", "participant, position"),
    "excluded_trials": ("trial of someone whom a preregistered rule excludes", "excluded_participant, task, position"),
}
MARKDOWN = re.compile(r"[\\`*_\[\]<>|#&~]|^[-+=]|(?<=^\d)[.)]", re.MULTILINE)


@dataclass(frozen=True)
class Contents:
    study: Study
    statement: Statement
    files: dict[str, DataFile]
    results: dict[str, Any] | None

    @property
    def title(self) -> str:
        return self.study.title + " (simulated people)" * self.study.is_simulated

    @property
    def summary(self) -> str:
        people, trials = (self.files[table].rows for table in ("participants", "trials"))
        who = f"{people:,} {'simulated ' * self.study.is_simulated}{'person' if people == 1 else 'people'}"
        kind = "a study of how people use advice" if self.study.gives_advice else "a norming study, without advice"
        return f"{trials:,} trial{'s' * (trials != 1)} by {who}, from {kind}."

    def write(self, folder: Path) -> None:
        """Call this last, since the README lists what is in the folder."""
        (folder / "dataset_description.json").write_text(as_json(self._dataset_description()), encoding="utf-8")
        (folder / "README.md").write_text(self._readme(folder), encoding="utf-8")

    def _dataset_description(self) -> dict[str, Any]:
        statement = self.statement
        described = {
            "@context": "https://schema.org/",
            "@type": "Dataset",
            "name": self.title,
            "description": f"{statement.description}\n\n{self.summary}".strip(),
            "author": [{"@type": "Person", "name": name} for name in statement.authors],
            "license": statement.licence and LICENCES[statement.licence].url,
            "dateCreated": timezone.now().date().isoformat(),
            "keywords": ["advice taking", "human-AI decision making", *["simulated data"] * self.study.is_simulated],
            "variableMeasured": self._variables(),
        }
        return {key: value for key, value in described.items() if value}

    def _variables(self) -> list[dict[str, str]]:
        """Psych-DS lists each name once, and a few mean one thing in one table and another in the next."""
        tables: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for file in self.files.values():
            for column in file.columns:
                tables[column.name][column.meaning].append(file.table)
        return [
            {
                "@type": "PropertyValue",
                "name": name,
                "description": " ".join(f"In {', '.join(where)}: {meaning}" for meaning, where in meanings.items()),
            }
            for name, meanings in tables.items()
        ]

    def _readme(self, folder: Path) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, "."),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["text"] = _as_text
        return environment.get_template("README.md.jinja").render(
            contents=self,
            study=self.study,
            statement=self.statement,
            results=self.results,
            registration=self.study.registration,
            has=lambda path: (folder / path).exists(),
            is_unfinished=self.study.status in (Status.OPEN, Status.PAUSED),
            kept_back=self.study.items.filter(is_kept_back=True).count(),
            licence=LICENCES.get(self.statement.licence),
            tables=TABLES,
            fewest_alike=FEWEST_ALIKE,
            release=version("hacal"),
            today=timezone.now().date(),
        )


def _as_text(typed: str) -> str:
    """Escapes what Markdown would take for a link, a tag or formatting."""
    return MARKDOWN.sub(lambda found: f"\\{found[0]}", "\n".join(line.strip() for line in typed.splitlines()))
