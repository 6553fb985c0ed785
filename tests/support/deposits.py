"""Reading a deposit, and running its scripts."""

import base64
import csv
import io
import json
import os
import re
import runpy
import shutil
import subprocess
import zipfile
import zlib
from contextlib import redirect_stdout, suppress

import pytest

from tests.support.psych_ds import check_psych_ds

AGREES = "Everything agrees with the report."
# One process for all the folders, since lme4 takes seconds to load.
IN_EACH_FOLDER = """
for (folder in commandArgs(TRUE)) {
  setwd(folder)
  writeLines(capture.output(try(source("analysis/reproduce.R"), outFile = stdout())), "../output-of-R.txt")
}
"""


def unpacked(content, root):
    """The deposit's folder, once its layout, its checksums and its codebook have passed."""
    folder = root / "deposit"
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
    check_psych_ds(folder)
    checked = subprocess.run(["sha256sum", "-c", "--strict", "SHA256SUMS"], cwd=folder, check=True, capture_output=True)
    assert checked.stdout.count(b": OK") == len(archive.namelist()) - 1
    variables = json.loads((folder / "dataset_description.json").read_text())["variableMeasured"]
    with (folder / "documentation/codebook.csv").open(encoding="utf-8") as file:
        assert {row["column"] for row in csv.DictReader(file)} == {each["name"] for each in variables}
    return folder


def everything_in(content, name=""):
    """Each name with its bytes, and with those of every zip, base64 address and PDF stream inside it."""
    yield name, content
    if content.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for member in archive.namelist():
                yield from everything_in(archive.read(member), f"{name}/{member}")
        return
    for encoded in re.findall(rb"base64,([A-Za-z0-9+/=\s]+)", content):
        yield from everything_in(base64.b64decode(encoded), f"{name} (base64)")
    for stream in re.findall(rb"stream\r?\n(.*?)endstream", content, re.DOTALL) if content.startswith(b"%PDF") else ():
        with suppress(zlib.error):
            # Text is in pieces, with kerning between them, and may take two bytes a letter.
            plain = re.sub(rb"\)[-\d.\s]*\(|\x00", b"", zlib.decompress(stream))
            yield f"{name} (stream)", plain


def run_python(folder):
    """What the script prints."""
    with redirect_stdout(io.StringIO()) as printed, pytest.raises(SystemExit) as ending:
        runpy.run_path(folder / "analysis/reproduce.py")["main"]()
    assert (ending.value.code == 0) == (AGREES in printed.getvalue())
    return printed.getvalue()


def rscript():
    if not (program := shutil.which("Rscript")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This needs `Rscript` on PATH, with lme4 and jsonlite.")
    return program


def run_r(folders):
    """What the script prints in each. No two may have the same parent."""
    subprocess.run([rscript(), "-e", IN_EACH_FOLDER, *folders], check=True)
    return [(folder.parent / "output-of-R.txt").read_text() for folder in folders]


def mixed_model_in(printed):
    """Each estimate and its standard error."""
    return [float(number) for line in printed.partition("95% high\n")[2].splitlines() for number in line.split()[:2]]
