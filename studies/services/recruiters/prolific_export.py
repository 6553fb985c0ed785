"""Reading Prolific's demographic export. Only ids, the status and what the behaviour model uses are kept."""

from dataclasses import replace

import polars as pl

from analysis.tables.columns import Column
from analysis.tables.demographics import DEMOGRAPHICS
from analysis.tables.reader import Table, read_table, table_of

REVOKED = r"(?i)^\s*consent[ _]revoked\s*$"
WITHHELD = ("DATA_EXPIRED", "DATA EXPIRED", "CONSENT_REVOKED", "CONSENT REVOKED")
# Prolific's wordings, from level 1 to level 8.
EDUCATION = [
    "Don't know / not applicable",
    "No formal qualifications",
    "Secondary education (e.g. GED/GCSE)",
    "High school diploma/A-levels",
    "Technical/community college",
    "Undergraduate degree (BA/BSc/other)",
    "Graduate degree (MA/MSc/MPhil/other)",
    "Doctorate degree (PhD/other)",
]
OURS = {column.name: replace(column, missing=column.missing + WITHHELD) for column in DEMOGRAPHICS}
COLUMNS = [
    Column("participant_id", aliases=("prolific_pid", "prolific_id"), required=True, max_length=200),
    Column("submission_id", aliases=("session_id",), max_length=64),
    Column("status", max_length=64),
]
# A cell of these that cannot be read is passed over, so that it never holds up a status or a revoked consent.
ANSWERS = [
    OURS["age"],
    OURS["sex"],
    Column(
        "education",
        "choice",
        aliases=("Highest education level completed",),
        choices={str(text): level for level, name in enumerate(EDUCATION, start=1) for text in (level, name)},
        missing=OURS["education"].missing,
        hint="Prolific's own eight wordings are read too.",
    ),
    OURS["socioeconomic_status"],
    replace(OURS["programming"], aliases=("Computer programming", "programming_experience")),
]
DEMOGRAPHIC_NAMES = [column.name for column in ANSWERS]


def standard_status(status: str) -> str:
    return " ".join(status.upper().replace("_", " ").split()).replace("TIMED OUT", "TIMED-OUT")


def read_prolific_export(data: bytes, filename: str) -> tuple[Table, list[str]]:
    """The table, with the further columns `row` and `revoked`, and notes on what was passed over."""
    table = read_table(data, filename, COLUMNS)
    extra, cells = table_of(table.sheet, ANSWERS), table.sheet.cells
    status = pl.col("status").replace({each: standard_status(each) for each in set(table.frame["status"]) if each})
    table.frame = table.frame.with_columns(
        *extra.frame,
        pl.col("participant_id", "submission_id").str.to_lowercase(),
        status,
        row=table.rows,
        revoked=cells.select(pl.any_horizontal(pl.all().str.contains(REVOKED).fill_null(False))).to_series(),
    )
    notes = [f"Cells passed over: {extra.problem_count:,}. The first: {problem}" for problem in extra.problems[:1]]
    return table, notes
