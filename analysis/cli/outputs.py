"""The folder that `hacal analyse` writes."""

from collections.abc import Mapping
from pathlib import Path

from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.summary import Results, results_of
from analysis.tables.cells import to_csv


def write_analysis(folder: Path, analysis: Analysis, context: StudyContext) -> None:
    """Write this run's files, and remove those of an earlier run that it does not replace. Other files stay."""
    from analysis.report.build import POSSIBLE_FILES, build_report  # noqa: PLC0415

    files = build_report(analysis, context) | {"results.json": results_json(results_of(analysis, context)).encode()}
    if found := analysis.optimisation:
        files |= {"policy.json": found.recommended_policy.as_file(), "candidate.json": found.fitted_policy.as_file()}
    if analysis.predictions is not None:
        files["predictions.csv"] = to_csv(analysis.predictions)
    for name in {"policy.json", "candidate.json", "predictions.csv", *POSSIBLE_FILES} - set(files):
        (folder / name).unlink(missing_ok=True)
    write_files(folder, files)


def results_json(results: Results) -> str:
    return results.model_dump_json(indent=2) + "\n"


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
