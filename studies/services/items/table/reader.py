"""Reading the items table and its zip. Nothing is stored here, so the dry run uses the same code."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from analysis.errors import InputError
from analysis.tables.columns import Column
from analysis.tables.demographics import YES_OR_NO
from analysis.tables.reader import Table, read_sheet, table_of
from analysis.tables.scales import Scale
from analysis.tables.sheet import Sheet, quoted
from studies.models import Item, Study
from studies.models.conditions import ADVICE_COLUMN, Explanation, explanation_kind
from studies.models.design import ItemRole, StimulusKind
from studies.protocol.allocation import Allocation
from studies.protocol.checks.shortfalls import allocation_of, item_shortfalls
from studies.protocol.spec import parse_protocol
from studies.services.items import stimuli as files
from studies.services.items.editing import MAX_ITEMS, UploadedItem
from studies.services.items.explanations import of_fields, read_explanation
from studies.services.items.item_rules import advice_fault, set_advice
from studies.services.items.option_order import LOPSIDED, order_options, wording
from studies.services.items.stimulus_zip import StimulusZip
from studies.services.items.table.answer_columns import FORMATS, AnswerColumns, Row, Toward, right_answer_column
from studies.services.items.table.headings import MAIN, Headings, sort_headings

ROLES = {role: role for role in ItemRole.values} | {"trial": "test", "attention check": "attention"}
COLUMNS = [
    Column("item", aliases=("name", "id", "item_id", "item_name"), max_length=200),
    Column("file", aliases=("image", "filename", "path", "stimulus_file"), max_length=1000),
    Column("text", max_length=files.MAX_TEXT),
    Column("question", max_length=300),
    Column("practice", "choice", aliases=("is_practice",), choices=YES_OR_NO | {"x": "yes"}),
    Column("role", "choice", choices=ROLES, hint="If the column means something else, rename it."),
    Column("group", aliases=("item_group",), max_length=100),
]
# Some causes quote their row, so there can be thousands. Any beyond these are only counted.
LISTED_CAUSES = 200


@dataclass
class ItemUpload:
    """The items are complete only if the table has no problems."""

    table: Table
    items: list[UploadedItem] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the study would still lack, each completing "The study needs ...".
    shortfalls: list[str] = field(default_factory=list)


def read_items(
    data: bytes,
    filename: str,
    stimuli: StimulusZip | None,
    scale: Scale | None,
    toward: Toward = "option_1",
    study: Study | None = None,
) -> ItemUpload:
    """The study gives the answer format, and the arms whose columns must be whole. Without one, it is the slider."""
    plan = parse_protocol((study or Study()).protocol)
    fixed = [*COLUMNS, right_answer_column(plan.answer_format)]
    sheet, headings = _read_sheet(data, filename, fixed, plan.answer_format)
    answers = FORMATS[plan.answer_format](headings, scale, toward, plan.estimate)
    table = table_of(sheet, [*fixed, *answers.columns(), *_named_columns(headings)])
    if not headings.fields and table.found.keys().isdisjoint({"file", "text"}):
        raise InputError("The table has no stimuli. It needs a column named 'file' or 'text', or 'field: ...' columns.")
    upload = ItemUpload(table, _RowReader(table, answers, stimuli).read())
    items = [uploaded.item for uploaded in upload.items]
    _flag_repeats(table, items)
    if study and not table.problems:
        allocation = allocation_of(study, list(study.arms.all()), items)
        _flag_gaps(table, headings, allocation)
        upload.shortfalls = item_shortfalls(allocation)
    if not table.problems:
        notes = [
            _telling_order(items)
            if plan.answer_format == "choice" and not plan.choice.shuffle
            else order_options(items),
            _respelt_option(items),
            _gaps_in_advice(items),
            *_scale_importances(items, headings),
            headings.other and f"These columns are kept, but never shown: {', '.join(map(quoted, headings.other))}.",
        ]
        upload.notes = [str(note) for note in notes if note]
    return upload


def _read_sheet(data: bytes, filename: str, fixed: list[Column], answer_format: str) -> tuple[Sheet, Headings]:
    names = [name for column in fixed for name in (column.name, *column.aliases)]
    sheet = read_sheet(data, filename, [*names, ADVICE_COLUMN, *(f"option_{key}" for key in "012ab")])
    if sheet.cells.height > MAX_ITEMS:
        raise InputError(f"The table has {sheet.cells.height:,} rows, and a study can have {MAX_ITEMS:,} items.")
    taken = Table.of(sheet, [replace(column, required=False) for column in fixed], {}).found.values()
    return sheet, sort_headings((name for place, name in enumerate(sheet.header) if place not in taken), answer_format)


def _named_columns(headings: Headings) -> Iterator[Column]:
    yield from map(Column, headings.fields.values())
    for parts in headings.explanations.values():
        for part, heading in parts.items():
            yield Column(heading, "number") if part else Column(heading, max_length=files.MAX_TEXT)
    yield from (Column(heading, max_length=files.MAX_TEXT) for heading in headings.other)


class _RowReader:
    """Makes an item of each row, and flags the cells that it cannot use."""

    def __init__(self, table: Table, answers: AnswerColumns, stimuli: StimulusZip | None) -> None:
        self.table, self.answers, self.headings, self.stimuli = table, answers, answers.headings, stimuli
        self.faults: dict[tuple[str, str], list[int]] = defaultdict(list)

    def read(self) -> list[UploadedItem]:
        rows = self.answers.converted(self.table).to_dicts()
        # The rest of a row with a refused cell would only give further messages about that cell.
        refused = self.table.rows.is_in([problem.row for problem in self.table.problems])
        uploads = [self._uploaded(row, index, refused[index]) for index, row in enumerate(rows)]
        for number, ((column, cause), indices) in enumerate(self.faults.items()):
            if number < LISTED_CAUSES:
                self.table.flag(pl.int_range(len(rows), eager=True).is_in(indices), column, cause)
            else:
                self.table.problem_count += len(indices)
        return uploads

    @contextmanager
    def _blaming(self, index: int, column: str, lead: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.faults[column, f"{lead}{error}"].append(index)

    def _uploaded(self, row: Row, index: int, is_refused: bool) -> UploadedItem:
        images = [parts[MAIN] for name, parts in self.headings.explanations.items() if _holds_images(name)]
        if self.stimuli is None and any(row[column] for column in ("file", *images)):
            raise InputError("The table names files, so it needs the zip that holds them.")
        uploaded = UploadedItem(self._item(row, index + 1))
        with self._blaming(index, "file" if row["file"] or "text" not in self.table.found else "text"):
            self._add_stimulus(uploaded, row["file"])
            for column, parts in self.headings.explanations.items() if not is_refused else []:
                with self._blaming(index, _first(parts)):
                    self._add_explanation(uploaded, column, {part: row[heading] for part, heading in parts.items()})
        for column, parts in self.headings.advice.items() if not is_refused else []:
            with self._blaming(index, _first(parts), "is part of advice that " * (len(parts) > 1)):
                self._add_advice(uploaded.item, column, self.answers.advice(row, parts, uploaded.item))
        return uploaded

    def _item(self, row: Row, number: int) -> Item:
        fields = [[name, row[heading] or ""] for name, heading in self.headings.fields.items()]
        has_fields = any(value for _, value in fields)
        return Item(
            name=row["item"] or (row["file"] or f"item-{number}")[-200:],
            kind=StimulusKind.FIELDS if has_fields else StimulusKind.TEXT,
            text=row["text"] or "",
            fields=fields if has_fields else [],
            question=row["question"] or "",
            role=ItemRole.PRACTICE if row["practice"] == "yes" else row["role"] or ItemRole.TEST,
            group=row["group"] or "",
            extra={heading: row[heading] for heading in self.headings.other if row[heading]},
            **self.answers.answer(row),
        )

    def _add_stimulus(self, uploaded: UploadedItem, file: str | None) -> None:
        item = uploaded.item
        kind = files.kind_of(file or "")
        if sum(map(bool, (file, item.fields, item.text and kind != StimulusKind.IMAGE))) > 1:
            raise InputError("is one of two stimuli in this row. Give a file, a text or fields.")
        if file and self.stimuli:
            path = self.stimuli.find(file)
            if kind is None:
                raise InputError("is not a JPEG, PNG or other common image, nor a .txt or .json file.")
            item.kind, content = kind, self.stimuli.read(path)
            if kind == StimulusKind.IMAGE:
                uploaded.path, uploaded.thumbnail = path, files.encode_image(content, files.THUMBNAIL_SIDE)
            elif kind == StimulusKind.TEXT:
                item.text = files.read_text(content)
            else:
                item.fields = files.read_fields(content)
        files.check_stimulus(item)

    def _add_advice(self, item: Item, column: str, advice: Any) -> None:
        if advice is None:
            return
        if cause := advice_fault(advice, item):
            raise InputError(cause)
        set_advice(item, column, advice)

    def _add_explanation(self, uploaded: UploadedItem, column: str, cells: dict[str, Any]) -> None:
        item, cell = uploaded.item, cells.pop(MAIN, None)
        value: Any = read_explanation(column, cell, item) if cell else []
        if explanation_kind(column) == Explanation.IMPORTANCE:
            pairs = of_fields([*value, *(pair for pair in cells.items() if pair[1] is not None)], item)
            value = [[name, importance * self.answers.direction(item) + 0.0] for name, importance in pairs]
        elif value and self.stimuli and _holds_images(column):
            value = uploaded.explanation_paths[column] = self.stimuli.find(value)
            files.encode_image(self.stimuli.read(value), files.THUMBNAIL_SIDE)
        if value:
            item.explanations[column] = value


def _holds_images(column: str) -> bool:
    return explanation_kind(column) == Explanation.IMAGE


def _first(parts: dict[str, str]) -> str:
    """The heading that a fault of a whole piece of advice, or of a whole explanation, is reported under."""
    return parts.get(MAIN) or next(iter(parts.values()))


def _flag_repeats(table: Table, items: list[Item]) -> None:
    named_by, names = "item" if "item" in table.found else "file", pl.Series([item.name for item in items])
    table.flag(~names.is_first_distinct(), named_by, "is used twice. Give each row its own item name.")
    marked, role = table.frame["practice"].eq_missing("yes"), table.frame["role"]
    table.flag(marked & (role != ItemRole.PRACTICE.value), "role", "is the role of a row that is marked as practice.")
    practice = pl.Series([item.is_practice for item in items])
    for column, rows in (("practice", marked), ("role", ~marked)):
        table.flag(rows & practice & (practice.cum_sum() > 1), column, "marks a second practice item. A study has one.")


def _flag_gaps(table: Table, headings: Headings, allocation: Allocation) -> None:
    """Empty cells in a column that an arm shows. The main advice may be left for a norming study to fill in."""
    shown: dict[str, dict[str, str]] = defaultdict(dict)
    for first in allocation.arms:
        for slot in allocation.slots(first):
            for column in (slot.arm.advice_column, slot.arm.explained_by) if slot.arm.gives_advice else ():
                shown[column] |= {item.name: slot.arm.name for item in allocation.pools(first)[slot.pool]}
    for column, parts in (headings.advice | headings.explanations).items():
        lacking = [
            shown[column].get(item.name) if item.advice_in(column) is None and column not in item.explanations else None
            for item in allocation.items
        ]
        for arm in set(lacking) - {None} if column != ADVICE_COLUMN else ():
            rows = pl.Series([name == arm for name in lacking])
            table.flag(rows, _first(parts), f"gives no value, and the arm {quoted(str(arm))} shows this column.")


def _scale_importances(items: list[Item], headings: Headings) -> Iterator[str]:
    """Bring a column's importances within -1 to 1, by one factor, so that items stay comparable."""
    for column in (name for name in headings.explanations if explanation_kind(name) == Explanation.IMPORTANCE):
        pairs = [pair for item in items for pair in item.explanations.get(column, [])]
        if (largest := max((abs(importance) for _, importance in pairs), default=0)) > 1:
            for pair in pairs:
                pair[1] = round(pair[1] / largest, 6)
            yield f"The values in {quoted(column)} are divided by the largest, {largest:g}, which fills a bar."


def _telling_order(items: list[Item]) -> str:
    labels = [item.label for item in items if item.options]
    if len(labels) > 1 and max(map(labels.count, set(labels))) > LOPSIDED * len(labels):
        return (
            "The right answer is mostly in one column and the order is fixed, so its place gives it away, to people "
            "and to any model. Vary its column, or choose a random order under Answers and upload the items again."
        )
    return ""


def _respelt_option(items: list[Item]) -> str:
    seen: dict[str, str] = {}
    for option in (option for item in items for option in item.choices):
        if (first := seen.setdefault(wording(option), option)) != option:
            return f"One option is written both {quoted(first)} and {quoted(option)}. People will see it as written."
    return ""


def _gaps_in_advice(items: list[Item]) -> str:
    lacking = [item for item in items if item.advice_in(ADVICE_COLUMN) is None]
    return (
        f"Advice is missing for {len(lacking):,} of the items, first {lacking[0]}."
        if 0 < len(lacking) < len(items)
        else ""
    )
