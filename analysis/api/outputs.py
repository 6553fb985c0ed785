"""The folder that an analysis is saved to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.summary import results_of

if TYPE_CHECKING:
    from analysis.report.build import Draft


def report_files(analysis: Analysis, context: StudyContext, draft: "Draft | None" = None) -> dict[str, bytes | None]:
    """The report and results.json. A file that this report lacks, but another might have, is None."""
    from analysis.report.build import POSSIBLE_FILES, build_report, draft_report  # noqa: PLC0415

    draft = draft or draft_report(analysis.trials, analysis.settings, context)
    results = as_json(results_of(analysis, context, draft.findings).model_dump(mode="json")).encode()
    return {**dict.fromkeys(POSSIBLE_FILES), **build_report(analysis, context, draft), "results.json": results}


def as_json(content: Mapping[str, Any]) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def write_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """A file that is None is removed, so that nothing of an earlier run passes for this one's. Other files stay."""
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
