"""Uploaded trials, as JSON rows or as a file. Both go through the one reader and its checks."""

from collections.abc import Mapping
from typing import Annotated, Any, Required

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictFloat, StrictInt, TypeAdapter, with_config
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from typing_extensions import TypedDict

from analysis.data.names import free_names
from analysis.data.trials import Trials
from analysis.tables import limits
from analysis.tables.options import ReadOptions
from analysis.tables.scales import RANGES
from analysis.tables.sheet import Sheet
from analysis.tables.trial_table import trial_sheet, trials_of
from studies.api.advice import OptionalScale
from studies.api.bodies import Body, data_of

MAX_ROWS = 100_000
POSITIVE_LABEL = "Where labels are names: the one that high answers point to."
CONFIDENCE_RANGE = "For choices: the confidences that mean a guess and certainty, such as 50:100."
ADVICE_RANGE = "The same for the advice's confidence, if it differs."
POSITION = "The trial's place in this person's task. It tells a new trial from one that is sent again."
WHERE = "Conditions that a row must meet, such as country=UK or age>17."
DROP_INCOMPLETE = "Leave out rows with gaps, and count them."
EXAMPLE = {"participant": "user-17", "position": 1, "label": 1, "response_1": -0.2, "advice": 0.7, "response_2": 0.4}

# A float is refused, since 7.0 in one batch and 7 in the next would be read as two people.
Name = str | StrictInt
Number = StrictFloat | None


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
class TrialRow(TypedDict, total=False):
    """A row of the trial table. Give the columns of one answer format, with null for what a trial did not have."""

    participant: Required[Name]
    position: Required[Annotated[int, Field(description=POSITION)]]
    task: Name | None
    arm: Name | None
    item: Name | None
    label: int | str | None
    response_1: Number
    advice: Number
    advice_shown: Number
    response_2: Number
    options: StrictInt | None
    choice_1: Name | None
    confidence_1: Number
    advice_choice: Name | None
    advice_confidence: Number
    advice_confidence_shown: Number
    choice_2: Name | None
    confidence_2: Number
    truth: Number
    estimate_1: Number
    advice_estimate: Number
    advice_low: Number
    advice_high: Number
    estimate_2: Number
    advice_seen: StrictBool | None
    block: Name | None
    timing: str | None
    display: str | None
    advice_requested: StrictBool | None
    response_1_ms: Number
    response_2_ms: Number
    trial_rating: Number
    advice_noise: Number
    person_draw: Number
    trial_draw: Number
    ai_belief: Number
    age: Number
    sex: str | bool | None
    programming: str | bool | None
    socioeconomic_status: Number
    ai_presence: Number
    education: Number
    other: Annotated[
        dict[str, str | StrictBool | StrictInt | StrictFloat | None],
        Field(description="Columns of your own, such as a country. They are kept as text."),
    ]


class TrialRows(Body):
    trials: list[TrialRow] = Field(min_length=1, max_length=MAX_ROWS, fail_fast=True, examples=[[EXAMPLE]])
    scale: OptionalScale = None
    positive_label: str | None = Field(None, description=POSITIVE_LABEL)
    confidence_range: str | None = Field(None, description=CONFIDENCE_RANGE)
    advice_confidence_range: str | None = Field(None, description=ADVICE_RANGE)
    where: list[str] = Field([], max_length=100, description=WHERE)
    drop_incomplete: bool = Field(False, description=DROP_INCOMPLETE)

    def read(self) -> Trials:
        ours: list[Any] = self.trials
        others: list[Any] = [row.get("other", {}) for row in self.trials]
        given, other_names = set().union(*ours), sorted(set().union(*others))
        names = [name for name in TrialRow.__annotations__ if name in given and name != "other"]
        limits.check_shape(len(ours), len(names) + len(other_names))
        columns = [*(_text(ours, name) for name in names), *(_text(others, name) for name in other_names)]
        cells = pl.DataFrame({str(place): values for place, values in enumerate(columns)})
        # A name of ours among the others must not be read as ours.
        header = [*names, *free_names(other_names)]
        sheet = Sheet(header, cells, rows=pl.int_range(1, cells.height + 1, eager=True), is_csv=False)
        return trials_of(sheet, ReadOptions.of(**self.model_dump(exclude={"trials"})))


class TrialFile(serializers.Serializer[None]):
    file = serializers.FileField(help_text="A trial table: CSV, TSV or Excel.")
    columns = serializers.CharField(required=False, help_text='Our names for the file\'s, as JSON: {"advice": "ai"}.')
    scale = serializers.ChoiceField(list(RANGES), required=False)
    positive_label = serializers.CharField(required=False, help_text=POSITIVE_LABEL)
    confidence_range = serializers.CharField(required=False, help_text=CONFIDENCE_RANGE)
    advice_confidence_range = serializers.CharField(required=False, help_text=ADVICE_RANGE)
    where = serializers.ListField(child=serializers.CharField(), required=False, max_length=100, help_text=WHERE)
    drop_incomplete = serializers.BooleanField(required=False, help_text=DROP_INCOMPLETE)

    def validate_columns(self, text: str) -> dict[str, str]:
        try:
            return TypeAdapter(dict[str, str]).validate_json(text)
        except ValueError:
            raise ValidationError('Give a JSON object of names, such as {"advice": "ai"}.') from None


class Receipt(BaseModel):
    received: int
    added: int
    skipped: int = Field(description="Already stored, or of someone who has withdrawn.")
    left_out: Mapping[str, int] = Field({}, description="Rows that `where` or `drop_incomplete` left out, by reason.")


def uploaded_trials(request: Request) -> Trials:
    if not request.content_type.startswith("multipart/"):
        return TrialRows.of(request).read()
    form = TrialFile(data=data_of(request, limits.MAX_BYTES))
    if unknown := set(request.data) - set(form.fields):
        raise ValidationError(dict.fromkeys(sorted(unknown), f"Not a field here. Use {', '.join(form.fields)}."))
    if len(request.FILES.getlist("file")) > 1:
        raise ValidationError({"file": "Send one file at a time."})
    form.is_valid(raise_exception=True)
    file = form.validated_data.pop("file")
    options = ReadOptions.of(**form.validated_data)
    return trials_of(trial_sheet(file.read(), file.name, options.renames), options)


def _text(rows: list[dict[str, Any]], name: str) -> pl.Series:
    return pl.Series([None if (cell := row.get(name)) is None else str(cell) for row in rows], dtype=pl.String)
