"""Exports as CSV and Excel. None is stored, so an erasure has no copies to delete."""

import codecs
import io
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from analysis.errors import InputError
from analysis.tables.cells import to_csv
from studies.models import Role, Study, Trial
from studies.services.access import Visitor, has_role
from studies.services.audit import log_action
from studies.services.data.excel import write_workbook
from studies.services.data.export_tables import Export, Part, exported_people, exported_trials

EXCEL_ROWS = 1_048_575
BLOCK_BYTES = 2**20
# A proxy may end a failed stream as if it were complete. This unclosed quotation makes CSV readers refuse the file.
BROKEN_OFF = b'"THE EXPORT FAILED HERE AND IS INCOMPLETE'


def may_export_restricted(user: Visitor, study: Study) -> bool:
    return user.has_perm("studies.export_restricted") and has_role(user, study, Role.EDITOR)


def trial_csv(study: Study, trials: QuerySet[Trial]) -> Iterator[bytes]:
    """Some of `exported_trials` for the API: the shareable columns, with lasting pseudonyms and exact demographics."""
    try:
        for index, frame in enumerate(Export(study, trials, exact_demographics=True).trial_parts()):
            if index == 0 or frame.height:
                yield to_csv(frame, header=index == 0)
    except Exception:
        yield BROKEN_OFF
        raise


def csv_archive(study: Study, user: Visitor, *, restricted: bool = False) -> Iterator[bytes]:
    """A zip of CSV files. Its directory comes last, so one that was cut short does not open."""
    return _zipped(_authorised_parts(study, user, restricted, "CSV"))


def workbook(study: Study, user: Visitor, *, restricted: bool = False) -> IO[bytes]:
    """An Excel workbook, in a temporary file that is deleted when it is closed."""
    if exported_trials(study).filter(participant__in=exported_people(study, restricted)).count() > EXCEL_ROWS:
        raise InputError(f"An Excel sheet holds {EXCEL_ROWS:,} trials, and this study has more. Export it as CSV.")
    return write_workbook(_authorised_parts(study, user, restricted, "Excel"))


def _authorised_parts(study: Study, user: Visitor, restricted: bool, form: str) -> Iterator[Part]:
    if restricted and not may_export_restricted(user, study):
        raise PermissionDenied("The restricted export needs its own permission.")
    log_action(study, user, f"Exported the {'restricted' if restricted else 'shareable'} data as {form}")
    return Export(study, exported_trials(study), restricted, fresh_ids=not restricted).parts()


class _Pipe(io.RawIOBase):
    """Holds what a zip writer has written until it is taken."""

    def __init__(self) -> None:
        self.blocks: list[bytes] = []

    def write(self, block: bytes) -> int:  # type: ignore[override]
        self.blocks.append(bytes(block))
        return len(block)

    def take(self) -> bytes:
        taken, self.blocks = b"".join(self.blocks), []
        return taken


def _zipped(parts: Iterator[Part]) -> Iterator[bytes]:
    pipe = _Pipe()
    with ExitStack() as stack, zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # A zip takes one file at a time, so the small tables wait on disk while the trials go out.
        waiting: dict[str, IO[bytes]] = {}
        with archive.open("trials.csv", "w", force_zip64=True) as trials:
            for name, block in _csv_blocks(parts):
                if name != "trials" and name not in waiting:
                    waiting[name] = stack.enter_context(TemporaryFile())
                waiting.get(name, trials).write(block)
                if pipe.blocks:
                    yield pipe.take()
        for name, file in waiting.items():
            file.seek(0)
            with archive.open(f"{name}.csv", "w") as member:
                while block := file.read(BLOCK_BYTES):
                    member.write(block)
                    yield pipe.take()
    yield pipe.take()


def _csv_blocks(parts: Iterator[Part]) -> Iterator[tuple[str, bytes]]:
    begun = set()
    for name, frame in parts:
        # Without the byte-order mark, Excel misreads every accent.
        mark = b"" if name in begun else codecs.BOM_UTF8
        yield name, mark + to_csv(frame, header=name not in begun)
        begun.add(name)
