import io
import zipfile

import polars as pl
import pytest
import xlsxwriter

from analysis.errors import InputError
from analysis.tables import limits
from analysis.tables.cells import to_csv
from analysis.tables.reader import Column, Problem, read_table

COLUMNS = [
    Column("participant_id", aliases=("PROLIFIC_PID",), required=True, max_length=20),
    Column("first_answer", "number", range=(-1, 1)),
    Column("count", "whole number"),
    Column("sex", "choice", choices={"male": "male", "female": "female", "other": None}, missing=("DATA_EXPIRED",)),
]
HEADER = "participant_id,first_answer,count,sex"
CLEAN = f"{HEADER}\n007,-0.25,3,female\n1e5,0.5,,male\nZoë,1,12,\n"
ROWS = [("007", -0.25, 3, "female"), ("1e5", 0.5, None, "male"), ("Zoë", 1.0, 12, None)]
SAVED = {
    "clean": CLEAN,
    "byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "header in words": CLEAN.replace(HEADER, " Participant ID,First.Answer,COUNT ,Sex"),
    "alias": CLEAN.replace("participant_id", "prolific_pid"),
    "title": '"Count, by\nsex"\n\ncount,,,\n' + CLEAN,
    "empty rows": CLEAN.replace("female\n", "female\n\n  \n,,,\n") + ",,,\n\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows alone": CLEAN.replace("male\n", "male,,,\n"),
    "spaces before quotes": CLEAN.replace(",female", ', "female"'),
    "typed by hand": CLEAN.replace("-0.25,3,female", " −２.5e-1 ,3.0, Female.").replace("12,", "12,Data expired"),
    "accents stored apart": CLEAN.replace("ë", "e\u0308"),
    "R's write.csv": '"","participant_id","first_answer","count","sex"\n'
    '"1","007",-0.25,3,"female"\n"2","1e5",0.5,NA,"male"\n"3","Zoë",1,12,NA\n',
    "R's write.table": '"participant_id" "first_answer" "count" "sex"\n'
    '"1" "007" -0.25 3 "female"\n"2" "1e5" 0.5 NA "male"\n"3" "Zoë" 1 12 NA\n',
}


def read(text, **options):
    return read_table(text.encode() if isinstance(text, str) else text, "table.csv", COLUMNS, **options)


def workbook(*sheets, top=0):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_formulas": False}) as book:
        for rows in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows, start=top):
                sheet.write_row(number, 1, row)
    return file.getvalue()


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    assert read(text).checked().rows() == ROWS


def test_a_workbook_is_read_from_the_sheet_that_holds_the_table():
    table = read(workbook([["Notes"]], [["Title"], [], HEADER.split(","), *ROWS], top=2))
    assert table.checked().rows() == ROWS
    assert table.rows.to_list() == [6, 7, 8]


def test_every_problem_names_its_row_column_and_cause():
    table = read(f'Title\n\n{HEADER}\n"a\nb",x,1,male\n\n,7,1.5,yes\nc\0d,inf,"1,234",\n{"e" * 21},0,1,other\n')
    assert [str(problem) for problem in table.problems] == [
        "Row 4, column first_answer: 'x' is not a number.",
        "Row 6, column participant_id: the cell gives no value, and every row needs one.",
        "Row 6, column first_answer: '7' is outside -1 to 1.",
        "Row 6, column count: '1.5' is not a whole number.",
        "Row 6, column sex: 'yes' is not male or female.",
        "Row 7, column participant_id: 'c\\x00d' holds a NUL character.",
        "Row 7, column first_answer: 'inf' is not a number.",
        "Row 7, column count: '1,234' has a comma that could mark thousands or decimals.",
        f"Row 8, column participant_id: '{'e' * 21}' is longer than 20 characters.",
    ]
    assert table.frame.row(1) == (None, None, None, None)
    with pytest.raises(InputError, match="first 5 of 9 problems"):
        table.checked()


def test_a_renamed_column_goes_by_the_files_name_in_a_problem():
    table = read("who,count,Guess\na,b,2\n", renames={"participant_id": "count", "first_answer": "guess"})
    assert table.problems == [Problem(2, "Guess", "'2' is outside -1 to 1.")]
    assert table.frame.rows() == [("b", None, None, None)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (HEADER, "no rows"),
        ("name;score\na;1\n", "no column named 'participant_id'. It has 'name', 'score'"),
        ("participant_id,Sex,SEX\na,male,female\n", "Columns 2 and 3"),
        ("participant_id,first_answer\n1,0,5\n2,0,25\n", "Row 2 has more cells"),
        ("participant_id,first_answer\na,0\nb,0,5,5\n", "Row 3 has more cells"),
        (f'{HEADER}\na,0,1,male\n"b,0,1,male\nc,0,1,male\n', "Row 3 has a quotation mark"),
        (f'{HEADER}\n"a,0,1,male\n"b",0,1,male"\n', "Row 2 has a quotation mark"),
        (CLEAN.encode("cp1252"), "UTF-8"),
        (b"PK\x03\x04 cut short", "not a workbook"),
        (workbook([["participant_id"], ["a"]], [["participant_id"], ["b"]]), "each look like the table"),
        (workbook([["participant_id"], [None] * 5000 + ["stray"]]), "5,002 columns"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_fault_of_the_whole_file_names_its_cause(data, message):
    with pytest.raises(InputError, match=message):
        read(data)


def test_a_stray_quotation_mark_joins_no_rows():
    assert read('participant_id\n5" tall\n7" tall\nb\n').checked()["participant_id"].len() == 3


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("data", [CLEAN, workbook([HEADER.split(","), *ROWS])], ids=["csv", "xlsx"])
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, data):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="limit"):
        read(data)


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 100_000)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 99_999)
    with pytest.raises(InputError, match="unpacks"):
        read(file.getvalue())


def test_formula_like_text_is_guarded_in_a_csv_and_comes_back_whole():
    texts = ["=1+1", "'=1+1", "+44", "-x", "@me", "-2", "'tis", 'a,"b"\nc 🙂']
    written = to_csv(pl.DataFrame({"participant_id": texts, "first_answer": -0.5}))
    assert written.startswith(
        b"participant_id,first_answer\n'=1+1,-0.5\n''=1+1,-0.5\n'+44,-0.5\n'-x,-0.5\n'@me,-0.5\n-2,"
    )
    assert read(written).checked()["participant_id"].to_list() == texts
    assert read(workbook([["participant_id"], ["'=1"]])).checked()["participant_id"].to_list() == ["'=1"]
