"""The stored report with its figures and tables, results.json and the policies."""

from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from analysis.api.outputs import as_json, write_files
from analysis.policies.kinds import parse_policy
from analysis.report.stimuli import without_stimuli
from workers.models import Result


def write_results(result: Result, folder: Path, *, shares_stimuli: bool) -> None:
    with ZipFile(BytesIO(result.report)) as report:
        files = {name: report.read(name) for name in report.namelist()}
    if not shares_stimuli:
        files["report.html"] = without_stimuli(files["report.html"])
    files["results.json"] = as_json(result.summary).encode()
    for name, key in {"policy.json": "recommended_policy", "candidate.json": "fitted_policy"}.items():
        if policy := result.summary[key]:
            files[name] = parse_policy(policy).as_file()
    write_files(folder / "results", files)
