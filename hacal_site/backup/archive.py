"""Writing a backup, and restoring one."""

import os
import shutil
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection
from django.utils import timezone

from analysis.errors import InputError
from hacal_site.backup import postgresql, sqlite
from studies.models import Item
from studies.services.items.stimuli import images_of

database = sqlite if settings.EMBEDDED_DATABASE else postgresql
STIMULI = "media/"
# These tables have rows even in an unused installation, so they do not count as data.
BOOKKEEPING = {"django_migrations", "django_content_type", "auth_permission", "workers_heartbeat"}


def write_backup(path: Path) -> list[str]:
    """The file appears only when it is whole, and only its owner can read it. Returns any stimuli that are lost."""
    if path.exists():
        raise InputError(f"{path} already exists. Give the backup a new name.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    if not _holds_data():
        raise InputError("This database is empty. Check HACAL_DATA_DIR and DATABASE_URL.")
    with TemporaryDirectory(dir=path.parent, prefix=".hacal-backup-") as scratch:
        draft, snapshot = Path(scratch, "backup.zip"), Path(scratch, database.MEMBER)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                # Stimuli are added before and after the dump, so that none is missed if staff edit items meanwhile.
                _add_stimuli(archive)
                database.dump(snapshot)
                lost = _add_stimuli(archive)
                archive.write(snapshot, database.MEMBER)
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)
    return lost


def restore_backup(path: Path, *, replace: bool) -> Path | None:
    """Put a backup in place. If that replaces any data, return where the data was set aside."""
    try:
        with ZipFile(path) as archive, TemporaryDirectory(dir=settings.DATA_DIR) as scratch:
            return _restore(archive, Path(scratch), replace)
    except (BadZipFile, zlib.error, EOFError):
        raise InputError(f"{path} is damaged, or is not a backup. Nothing was changed.") from None


def _restore(archive: ZipFile, scratch: Path, replace: bool) -> Path | None:
    if database.MEMBER not in archive.namelist():
        raise InputError(f"This is not a backup of HACAL on {connection.display_name}. Check DATABASE_URL.")
    if archive.testzip():
        raise BadZipFile
    if database.in_use():
        raise InputError("The database is in use. Stop HACAL, then restore.")
    try:
        occupied = _holds_data()
    except DatabaseError:
        occupied = True
    if occupied and not replace:
        raise InputError("This installation already holds data. To put the backup in its place, add --replace.")
    snapshot = Path(archive.extract(database.MEMBER, scratch))
    _restore_stimuli(archive)
    aside = settings.DATA_DIR / f"replaced-{timezone.now():%Y%m%d-%H%M%S-%f}-{database.MEMBER}"
    if occupied:
        database.set_aside(aside)
    database.load(snapshot)
    return aside if occupied else None


def _holds_data() -> bool:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names(cursor)) - BOOKKEEPING:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return True
    return False


def _add_stimuli(archive: ZipFile) -> list[str]:
    named = images_of(Item.objects.all())
    lost = []
    for name in sorted(named - {member.removeprefix(STIMULI) for member in archive.namelist()}):
        try:
            with default_storage.open(name) as stimulus, archive.open(STIMULI + name, "w") as member:
                shutil.copyfileobj(stimulus, member)
        except FileNotFoundError:
            lost.append(name)
    return lost


def _restore_stimuli(archive: ZipFile) -> None:
    for member in archive.infolist():
        name = member.filename.removeprefix(STIMULI)
        # A stimulus has a random name and never changes, so one that is there in full is the right one.
        if name == member.filename or (default_storage.exists(name) and default_storage.size(name) == member.file_size):
            continue
        default_storage.delete(name)
        with archive.open(member) as stimulus:
            default_storage.save(name, File(stimulus))
