"""The rules of Psych-DS 1.5.1 whose level is "error", and those warnings that a deposit should not raise.

They are read from the specification's schema, and each assertion names its code there.
"""

import csv
import json
import re

FILE_NAME = r"([a-z]+-[a-zA-Z0-9]+)(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv"
KEYWORDS = {"study", "site", "subject", "session", "task", "condition", "trial", "stimulus", "description"}
# The properties of schema.org that a deposit uses, by type.
PROPERTIES = {
    "Dataset": {"name", "description", "variableMeasured", "author", "license", "dateCreated", "keywords"},
    "Person": {"name"},
    "PropertyValue": {"name", "description"},
}


def check_psych_ds(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert all(path.stat().st_size for path in files), "FILE_EMPTY"
    assert [path.parent for path in files if path.stem == "README"] == [folder], "MISSING_README_DOC"
    descriptions = [path.parent for path in files if path.name == "dataset_description.json"]
    assert descriptions == [folder], "MISSING_DATASET_DESCRIPTION, WRONG_METADATA_LOCATION"
    parsed = {path: json.loads(path.read_bytes().decode()) for path in files if path.suffix == ".json"}
    variables = _check_description(parsed[folder / "dataset_description.json"])
    data = [path for path in files if path.is_relative_to(folder / "data")]
    assert data, "MISSING_DATA_DIRECTORY, MISSING_DATAFILE"
    columns = {name for path in data for name in _check_data_file(path)}
    assert columns <= variables, "CSV_COLUMN_MISSING_FROM_METADATA"
    assert variables <= columns, "VARIABLE_MISSING_FROM_CSV_COLUMNS"


def _check_description(description):
    assert description.pop("@context") == "https://schema.org/", "UNKNOWN_NAMESPACE"
    assert description["@type"] == "Dataset", "INCORRECT_DATASET_TYPE"
    assert all(description[key] for key in ("name", "description", "variableMeasured")), "JSON_KEY_REQUIRED"
    for each in (description, *description["variableMeasured"], *description.get("author", [])):
        assert each.keys() - {"@type"} <= PROPERTIES[each["@type"]], "OBJECT_TYPE_MISSING, INVALID_SCHEMAORG_PROPERTY"
    return {each["name"] for each in description["variableMeasured"]}


def _check_data_file(path):
    assert re.fullmatch(FILE_NAME, path.name), "FILENAME_KEYWORD_FORMATTING_ERROR"
    assert set(re.findall("([a-z]+)-", path.name)) <= KEYWORDS, "FILENAME_UNOFFICIAL_KEYWORD_WARNING"
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, strict=True)
    assert header and all(header), "CSV_HEADER_MISSING"
    assert len(set(header)) == len(header), "CSV_HEADER_REPEATED"
    assert {len(row) for row in rows} == {len(header)}, "CSV_HEADER_LENGTH_MISMATCH, CSV_FORMATTING_ERROR"
    if "row_id" in header:
        assert len({row[header.index("row_id")] for row in rows}) == len(rows), "ROWID_VALUES_NOT_UNIQUE"
    return header
