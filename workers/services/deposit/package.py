"""A study's public package: one zip, laid out as Psych-DS."""

import hashlib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from analysis.errors import InputError
from studies.models import Study
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.data.dataset import data_marker
from studies.services.design.secret_settings import public_copy
from workers.models import Result
from workers.services.current_results import why_out_of_date
from workers.services.deposit.data_files import DataTables
from workers.services.deposit.description import Contents
from workers.services.deposit.materials import has_design, write_materials
from workers.services.deposit.readiness import check_subgroups, result_to_deposit
from workers.services.deposit.reproduction import write_scripts
from workers.services.deposit.results import write_results
from workers.services.deposit.statement import Statement

CHECKSUMS = "SHA256SUMS"


def write_deposit(study: Study, statement: Statement, user: Visitor | None, file: IO[bytes]) -> None:
    """Nothing is written to the file unless the study can be deposited."""
    study = Study.objects.get(pk=study.pk)
    marker, result = data_marker(study), result_to_deposit(study)
    # The files wait on disk, so that memory stays flat.
    with TemporaryDirectory() as name:
        folder = Path(name)
        _fill(folder, public_copy(study), statement, result)
        now = Study.objects.get(pk=study.pk)
        if (now.revision, data_marker(now)) != (study.revision, marker) or (result and why_out_of_date(result, marker)):
            raise InputError(
                "The study changed while the deposit was being made. Close it, or wait until nobody is taking part. "
                "Then analyse it again and make the deposit."
            )
        _zip(folder, file)
    log_action(study, user, f"Made a deposit {'with' if statement.shares_stimuli else 'without'} the stimuli")


def _fill(folder: Path, study: Study, statement: Statement, result: Result | None) -> None:
    tables = DataTables(study, statement.shares_stimuli)
    if result:
        check_subgroups(result, tables.exact_columns)
    for name in ("data", "documentation"):
        (folder / name).mkdir()
    contents = Contents(study, statement, tables.write(folder), result.summary if result else None)
    if "trials" not in contents.files:
        raise InputError("Everyone in this study is excluded, so there is nothing to deposit.")
    if has_design(study):
        write_materials(study, folder, shares_stimuli=statement.shares_stimuli)
    if study.registration:
        (folder / "documentation/preregistration.html").write_bytes(study.registration.document.encode())
    if result:
        write_results(result, folder, shares_stimuli=statement.shares_stimuli)
        write_scripts(result.summary, contents.files["trials"], folder, title=contents.title)
    contents.write(folder)


def _zip(folder: Path, file: IO[bytes]) -> None:
    checksums = []
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=3) as archive:
        for path in sorted(path for path in folder.rglob("*") if path.is_file()):
            name = path.relative_to(folder).as_posix()
            with path.open("rb") as content:
                checksums.append(f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {name}\n")
            archive.write(path, name)
        (folder / CHECKSUMS).write_text("".join(checksums), newline="\n")
        archive.write(folder / CHECKSUMS, CHECKSUMS)
