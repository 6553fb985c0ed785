"""Uploaded trials, as JSON rows or as a file. Both go through the one reader and its checks."""

from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, Field, StrictFloat, StrictInt, TypeAdapter, create_model
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request

from analysis.data.trials import DEMOGRAPHIC_SCHEMA, DRAW_SCHEMA, Trials
from analysis.tables.limits import MAX_BYTES
from analysis.tables.options import ReadOptions
from analysis.tables.scales import RANGES
from analysis.tables.sheet import Sheet
from analysis.tables.trial_table import read_trials, trials_of
from studies.api.advice import OptionalScale
from studies.api.bodies import Body, data_of

MAX_ROWS = 100_000
POSITIVE_LABEL = "Where labels are names: the one that high answers point to."


# A float is refused, since 7.0 in one batch and 7 in the next would be read as two people.
Name = str | StrictInt


class BasicTrialRow(Body):
    participant: Annotated[Name, Field(examples=["user-17"])]
    position: int = Field(
        description="The trial's place in this person's task. It tells a new trial from one that is sent again.",
        examples=[1],
    )
    label: Annotated[int | str, Field(examples=[1])]
    response_1: StrictFloat = Field(examples=[-0.2])
    advice: StrictFloat = Field(examples=[0.7])
    response_2: StrictFloat = Field(examples=[0.4])
    advice_shown: StrictFloat | None = None
    task: Name | None = None
    arm: Name | None = None
    item: Name | None = None


# The optional columns follow the analysis's own schema. A yes or no may be sent as true or false.
_OPTIONAL: dict[str, Any] = {
    name: ((StrictFloat if dtype == pl.Float64 else str | bool) | None, None)
    for name, dtype in (DEMOGRAPHIC_SCHEMA | DRAW_SCHEMA).items()
}
TrialRow = create_model("TrialRow", __base__=BasicTrialRow, **_OPTIONAL)


class TrialRows(Body):
    trials: list[TrialRow] = Field(min_length=1, max_length=MAX_ROWS, fail_fast=True)
    scale: OptionalScale = None
    positive_label: str | None = Field(None, description=POSITIVE_LABEL)

    def read(self) -> Trials:
        columns = {name: [getattr(row, name) for row in self.trials] for name in TrialRow.model_fields}
        cells = pl.DataFrame(
            {name: [None if cell is None else str(cell) for cell in cells] for name, cells in columns.items()},
            schema=dict.fromkeys(columns, pl.String),
        )
        sheet = Sheet(cells.columns, cells, rows=pl.int_range(1, cells.height + 1, eager=True), is_csv=False)
        return trials_of(sheet, ReadOptions(scale=self.scale, positive_label=self.positive_label))


class TrialFile(serializers.Serializer[None]):
    file = serializers.FileField(help_text="A trial table: CSV, TSV or Excel.")
    columns = serializers.CharField(required=False, help_text='Our names for the file\'s, as JSON: {"advice": "ai"}.')
    scale = serializers.ChoiceField(list(RANGES), required=False)
    positive_label = serializers.CharField(required=False, help_text=POSITIVE_LABEL)

    def validate_columns(self, text: str) -> dict[str, str]:
        try:
            return TypeAdapter(dict[str, str]).validate_json(text)
        except ValueError:
            raise ValidationError('Give a JSON object of names, such as {"advice": "ai"}.') from None


class Receipt(BaseModel):
    received: int
    added: int
    skipped: int = Field(description="Already stored, or of someone who has withdrawn.")


def uploaded_trials(request: Request) -> Trials:
    if not request.content_type.startswith("multipart/"):
        return TrialRows.of(request).read()
    form = TrialFile(data=data_of(request, MAX_BYTES))
    if unknown := set(request.data) - set(form.fields):
        raise ValidationError(dict.fromkeys(sorted(unknown), f"Not a field here. Use {', '.join(form.fields)}."))
    if len(request.FILES.getlist("file")) > 1:
        raise ValidationError({"file": "Send one file at a time."})
    form.is_valid(raise_exception=True)
    options = form.validated_data
    file = options.pop("file")
    return read_trials(file.read(), file.name, renames=options.pop("columns", {}), **options)
