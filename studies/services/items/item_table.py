"""Reading the items table and its zip. Nothing is stored here, so the dry run uses the same code."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from analysis.errors import InputError
from analysis.tables.columns import Column, spelling
from analysis.tables.demographics import YES_OR_NO
from analysis.tables.reader import Table, read_table, table_of
from analysis.tables.scales import RANGES, Scale, to_signed
from analysis.tables.sheet import quoted
from studies.models import Item
from studies.models.design import ItemRole, StimulusKind
from studies.services.items import stimuli as files
from studies.services.items.editing import MAX_ITEMS, UploadedItem
from studies.services.items.option_order import order_options, wording
from studies.services.items.stimulus_zip import StimulusZip

Toward = Literal["option_1", "option_0", "right"]

FIELD_PREFIX = "field:"
COLUMNS = [
    Column("item", aliases=("name", "id", "item_id", "item_name"), max_length=200),
    Column("file", aliases=("image", "filename", "path", "stimulus_file"), max_length=1000),
    Column("text", max_length=files.MAX_TEXT),
    Column("question", max_length=300),
    Column("option_0", required=True, max_length=200),
    Column("option_1", required=True, max_length=200),
    Column("label", aliases=("answer", "right_answer", "correct_answer", "correct"), required=True),
    Column("practice", "choice", aliases=("is_practice",), choices=YES_OR_NO | {"x": "yes"}),
]
POSITIONS = {spelling(text): label for label in (0, 1) for text in (f"{label}", f"option_{label}")}


@dataclass
class ItemUpload:
    """The items are complete only if the table has no problems."""

    table: Table
    items: list[UploadedItem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_items(
    data: bytes, filename: str, stimuli: StimulusZip | None, scale: Scale | None, toward: Toward = "option_1"
) -> ItemUpload:
    table, field_columns = _read_table(data, filename, scale)
    if not field_columns and table.found.keys().isdisjoint({"file", "text"}):
        raise InputError("The table has no stimuli. It needs a column named 'file' or 'text', or 'field: ...' columns.")
    rows = table.frame.with_columns(advice=_advice(table, scale), label=_labels(table)).to_dicts()
    if stimuli is None and any(row["file"] for row in rows):
        raise InputError("The table names files, so it needs the zip that holds them.")
    upload = ItemUpload(table)
    faults: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        uploaded = UploadedItem(_item(row, index + 1, toward, field_columns))
        try:
            _add_stimulus(uploaded, row["file"], stimuli)
        except InputError as error:
            faults["file" if row["file"] or "text" not in table.found else "text", str(error)].append(index)
        upload.items.append(uploaded)
    for (column, cause), indices in faults.items():
        table.flag(pl.int_range(len(rows), eager=True).is_in(indices), column, cause)
    _flag_repeats(table, [uploaded.item.name for uploaded in upload.items])
    if not table.problems:
        items = [uploaded.item for uploaded in upload.items]
        notes = [order_options(items), _respelt_option(items), _gaps_in_advice(items), _unread_columns(table)]
        upload.notes = [note for note in notes if note]
    return upload


def _read_table(data: bytes, filename: str, scale: Scale | None) -> tuple[Table, list[str]]:
    limits = RANGES[scale] if scale else (-100, 100)
    advice = Column("advice", "number", aliases=("ai_advice",), range=limits, unit="%" if scale == "percent" else "")
    sheet = read_table(data, filename, [*COLUMNS, advice]).sheet
    if sheet.cells.height > MAX_ITEMS:
        raise InputError(f"The table has {sheet.cells.height:,} rows, and a study can have {MAX_ITEMS:,} items.")
    field_columns = [name.strip() for name in sheet.header if name.strip().lower().startswith(FIELD_PREFIX)]
    return table_of(sheet, [*COLUMNS, advice, *map(Column, field_columns)]), field_columns


def _advice(table: Table, scale: Scale | None) -> pl.Series:
    given = table.frame["advice"].drop_nulls()
    if scale is None and (len(given) or any(problem.column.lower() == "advice" for problem in table.problems)):
        raise InputError("The table has advice. Choose the scale that it is on.")
    if scale == "percent" and len(given) and (given <= 1).all():
        raise InputError("No advice is above 1%. Excel stores 85% as 0.85: choose the scale from 0 to 1.")
    return to_signed(table.frame, ["advice"], scale or "probability")["advice"]


def _labels(table: Table) -> pl.Series:
    """A label is the right option's text, or its number. Labels that could be read either way are flagged."""
    by_text, by_number = [], []
    for label, *options in table.frame.select("label", "option_0", "option_1").fill_null("").iter_rows():
        folded = [wording(option) for option in options]
        by_text.append(folded.index(wording(label)) if wording(label) in folded else None)
        by_number.append(POSITIONS.get(spelling(label)))
    text, number = pl.Series(by_text, dtype=pl.Int64), pl.Series(by_number, dtype=pl.Int64)
    given = table.frame["label"].is_not_null()
    if not number.filter(given).has_nulls() and text.filter(given).has_nulls():
        return number
    if text.filter(given).has_nulls() or not number.filter(given).has_nulls():
        table.flag(text != number, "label", "could be an option's text or its number. Write option_0 or option_1.")
    labels = text.fill_null(number)
    table.flag(given & labels.is_null(), "label", "is not 0, 1 or the text of one of the row's options.")
    return labels


def _item(row: dict[str, Any], number: int, toward: Toward, field_columns: list[str]) -> Item:
    advice = row["advice"]
    if advice and (toward == "option_0" or (toward == "right" and row["label"] == 0)):
        advice = -advice
    fields = [[name[len(FIELD_PREFIX) :].strip(), row[name] or ""] for name in field_columns]
    has_fields = any(value for _, value in fields)
    return Item(
        name=row["item"] or (row["file"] or f"item-{number}")[-200:],
        kind=StimulusKind.FIELDS if has_fields else StimulusKind.TEXT,
        text=row["text"] or "",
        fields=fields if has_fields else [],
        question=row["question"] or "",
        option_0=row["option_0"],
        option_1=row["option_1"],
        label=row["label"],
        advice=advice,
        role=ItemRole.PRACTICE if row["practice"] == "yes" else ItemRole.TEST,
    )


def _add_stimulus(uploaded: UploadedItem, file: str | None, stimuli: StimulusZip | None) -> None:
    item = uploaded.item
    kind = files.kind_of(file or "")
    if sum(map(bool, (file, item.fields, item.text and kind != StimulusKind.IMAGE))) > 1:
        raise InputError("is one of two stimuli in this row. Give a file, a text or fields.")
    if file and stimuli:
        path = stimuli.find(file)
        if kind is None:
            raise InputError("is not a JPEG, PNG or other common image, nor a .txt or .json file.")
        item.kind, content = kind, stimuli.read(path)
        if kind == StimulusKind.IMAGE:
            uploaded.path, uploaded.thumbnail = path, files.encode_image(content, files.THUMBNAIL_SIDE)
        elif kind == StimulusKind.TEXT:
            item.text = files.read_text(content)
        else:
            item.fields = files.read_fields(content)
    files.check_stimulus(item)


def _flag_repeats(table: Table, names: list[str]) -> None:
    frame = table.frame
    named_by = "item" if "item" in table.found else "file"
    table.flag(~pl.Series(names).is_first_distinct(), named_by, "is used twice. Give each row its own item name.")
    options = frame.select("option_0", "option_1").iter_rows()
    same = pl.Series([bool(first and second) and wording(first) == wording(second) for first, second in options])
    table.flag(same, "option_1", "is the same as option_0.")
    practice = frame["practice"].eq_missing("yes")
    table.flag(practice & (practice.cum_sum() > 1), "practice", "marks a second practice item, and a study has one.")


def _respelt_option(items: list[Item]) -> str:
    seen: dict[str, str] = {}
    for option in (option for item in items for option in (item.option_0, item.option_1)):
        if (first := seen.setdefault(wording(option), option)) != option:
            return f"One option is written both {quoted(first)} and {quoted(option)}. People will see it as written."
    return ""


def _gaps_in_advice(items: list[Item]) -> str:
    lacking = [item for item in items if item.advice is None]
    return (
        f"Advice is missing for {len(lacking):,} of the items, first {lacking[0]}."
        if 0 < len(lacking) < len(items)
        else ""
    )


def _unread_columns(table: Table) -> str:
    header = table.sheet.header
    unread = [quoted(name) for place, name in enumerate(header) if name.strip() and place not in table.found.values()]
    return f"These columns are not used: {', '.join(unread)}." if unread else ""
