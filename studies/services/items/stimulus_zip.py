"""A zip of stimuli, as people make them: often with a wrapping folder, and with their system's hidden files."""

import os
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from typing import IO

from analysis.errors import InputError

MAX_ZIP_BYTES = 250_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_FILE_BYTES = 50_000_000
MAX_FILES = 20_000
UTF8_FLAG = 0x800
SYSTEM_NAMES = {"__macosx", "thumbs.db", "desktop.ini"}


def megabytes(size: int) -> str:
    return f"{size // 10**6:,} MB"


class StimulusZip:
    """`files` maps each path, less the folders that wrap them all, to its entry. Nothing is unpacked to disk."""

    def __init__(self, file: IO[bytes]) -> None:
        if file.seek(0, os.SEEK_END) > MAX_ZIP_BYTES:
            raise InputError(f"The zip is larger than the limit of {megabytes(MAX_ZIP_BYTES)}.")
        try:
            self._archive = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, ValueError, NotImplementedError, OSError):
            raise InputError("This is not a zip file, or it is damaged.") from None
        entries = [(_parts(_name(entry)), entry) for entry in self._archive.infolist() if not entry.is_dir()]
        entries = [(parts, entry) for parts, entry in entries if parts and not _is_hidden(parts)]
        if len(entries) > MAX_FILES:
            raise InputError(f"The zip holds more than the limit of {MAX_FILES:,} files.")
        if sum(entry.file_size for _, entry in entries) > MAX_UNPACKED_BYTES:
            raise InputError(f"The zip unpacks to more than the limit of {megabytes(MAX_UNPACKED_BYTES)}.")
        self._wrapping = len(os.path.commonprefix([parts[:-1] for parts, _ in entries]))  # noqa: RUF071
        self.files = {"/".join(parts[self._wrapping :]): entry for parts, entry in entries}
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for parts, _ in entries:
            for start in range(len(parts)):
                self._by_ending["/".join(parts[start:]).casefold()].append("/".join(parts[self._wrapping :]))

    def find(self, name: str) -> str:
        """The path that a table's cell means: the whole path or its end, in any letter case."""
        wanted = "/".join(_parts(name))
        matches = [wanted] if wanted in self.files else self._by_ending.get(wanted.casefold(), [])
        if not matches:
            raise InputError("is not in the zip.")
        if len(matches) > 1:
            raise InputError(f"could be {matches[0]} or {matches[1]}. Give its folder too.")
        return matches[0]

    def read(self, path: str) -> bytes:
        entry = self.files[path]
        if entry.file_size > MAX_FILE_BYTES:
            raise InputError(f"is larger than the limit of {megabytes(MAX_FILE_BYTES)} for one stimulus.")
        # Other compression methods cannot stop at the entry's stated size, so a zip bomb could fill the memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is compressed in an unusual way. Make the zip again with the default settings.")
        try:
            with self._archive.open(entry) as member:
                return member.read(entry.file_size)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
            raise InputError("cannot be unpacked. The zip is damaged or has a password.") from None


def _name(entry: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so, and the format then has them read as code page 437."""
    if entry.create_system == 0 or entry.flag_bits & UTF8_FLAG:
        return entry.filename
    return entry.filename.encode("cp437", "replace").decode(errors="replace")


def _parts(path: str) -> list[str]:
    return [part for part in unicodedata.normalize("NFC", path).replace("\\", "/").split("/") if part not in ("", ".")]


def _is_hidden(parts: list[str]) -> bool:
    return any(part.startswith(".") or part.lower() in SYSTEM_NAMES for part in parts)
