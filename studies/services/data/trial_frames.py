"""Stored trials as frames, with what the study's design adds to them, for the analysis, the exports and the API."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, cast

import polars as pl
from django.db.models import F, QuerySet, TextField
from django.db.models.functions import Cast

from analysis.data.formats import Format
from analysis.data.interpretation import OPTION_1
from analysis.data.names import free_names
from analysis.data.ratings import RATING_COLUMN, rating_column
from analysis.data.trials import FACTOR_PREFIX, FEEDBACK, ITEM_GROUP, WHOLE_HUNDREDTHS, is_part_of_design
from studies.models import Arm, Item, Participant, Study, Trial
from studies.models.conditions import FeedbackTiming
from studies.protocol.spec import Protocol, parse_protocol
from studies.services.data import codebook
from studies.services.data.codebook import Column, allowed
from studies.services.data.questionnaires import Questionnaires, Rating

ROWS_AT_ONCE = 20_000
RATING = "The answer to {question}, as it counts toward the scale {scale}. {about}"


def frame_of(rows: Iterable[Sequence[Any]], columns: Sequence[Column]) -> pl.DataFrame:
    """Rows of a primary key, called `key`, and then these columns as they are stored."""
    schema = {"key": pl.Int64} | {column.name: column.dtype for column in columns}
    frame = pl.DataFrame(list(rows), schema=schema, orient="row")
    # Polars divides by multiplying with the reciprocal, which can miss the nearest float.
    return frame.with_columns((pl.col(name) / 100).round(2) for name in WHOLE_HUNDREDTHS if name in schema)


def read_frame(rows: QuerySet[Any], key: str, columns: Sequence[Column]) -> pl.DataFrame:
    sources = (column.source or column.name for column in columns)
    blocks = rows.values_list(key, *sources).iterator(chunk_size=ROWS_AT_ONCE)
    parts = iter(lambda: list(islice(blocks, ROWS_AT_ONCE)), [])
    return pl.concat([frame_of([], columns), *(frame_of(part, columns) for part in parts)])


@dataclass(frozen=True)
class TrialFrames:
    """The columns of one study's trials. Users' own columns get names that cannot be taken for ours."""

    study: Study

    @property
    def format(self) -> Format:
        return cast(Format, self.study.answer_format)

    @cached_property
    def protocol(self) -> Protocol:
        return parse_protocol(self.study.protocol)

    @cached_property
    def questionnaires(self) -> Questionnaires:
        return Questionnaires(self.study, self.protocol)

    @cached_property
    def arms(self) -> list[Arm]:
        return list(self.study.arms.all())

    @cached_property
    def items(self) -> list[Any]:
        fields = ("name", "role", "group", "options", "extra")
        return list(Item.objects.filter(study=self.study).values_list(*fields, named=True))

    @cached_property
    def factors(self) -> dict[str, str]:
        """Each factor's column."""
        names = list(dict.fromkeys(name for arm in self.arms for name in sorted(arm.levels)))
        return dict(zip(names, free_names(FACTOR_PREFIX + name for name in names), strict=True))

    @cached_property
    def item_columns(self) -> dict[str, str]:
        """The name here of each of the items table's other columns."""
        names = sorted({name for item in self.items for name in item.extra})
        special = (is_part_of_design(name) or RATING_COLUMN.fullmatch(name) for name in names)
        wanted = (f"item {name}" if is_special else name for name, is_special in zip(names, special, strict=True))
        taken = [*codebook.RESERVED_NAMES, *self.factors.values()]
        return dict(zip(names, free_names(wanted, taken), strict=True))

    @cached_property
    def imported_columns(self) -> dict[str, Column]:
        """By the name that each has in `Trial.extra`."""
        stored = dict(self.study.imported_columns.values_list("name", "is_shareable"))
        clashing = [name for name in stored if name in codebook.WORKING_NAMES]
        renamed = dict(zip(clashing, free_names(clashing, stored), strict=True))
        return {
            name: Column(renamed.get(name, name), pl.String, "A column of an imported table.", restricted=not shareable)
            for name, shareable in stored.items()
        }

    def stored_columns(self, restricted: bool) -> list[Column]:
        """An imported column takes the place of one of the same name that only our survey fills."""
        columns = allowed(codebook.TRIAL_COLUMNS, restricted)
        return [each for each in columns if each.is_in(self.format) and each.name not in self.imported_columns]

    def added_columns(self, restricted: bool) -> list[Column]:
        """Those that `with_added` gives."""
        has_two_options = self.format == "choice" and {len(item.options) for item in self.items} == {2}
        feedback = {arm.feedback for arm in self.arms} | {block.feedback for block in self.protocol.blocks}
        present = {
            "advice_seen": self.format == "slider",
            "trial_rating": bool(self.questionnaires.rated_blocks),
            FEEDBACK: bool(feedback - {"", FeedbackTiming.NONE.value}),
            ITEM_GROUP: any(item.group for item in self.items),
            OPTION_1: has_two_options,
        }
        return [
            *(column for column in codebook.ADDED_COLUMNS if present[column.name]),
            *(Column(column, pl.String, f"The arm's level of {name}.") for name, column in self.factors.items()),
            *(Column(name, pl.String, "A column of the items table.") for name in self.item_columns.values()),
            *allowed(list(self.imported_columns.values()), restricted),
        ]

    def table_columns(self, restricted: bool) -> list[Column]:
        """Those of the exported table of trials, after the participant."""
        own = [*self.stored_columns(restricted), *self.added_columns(restricted)]
        return [*own, *codebook.DEMOGRAPHICS, *self.rating_columns.values()]

    def read(self, trials: QuerySet[Trial], stored: Sequence[Column], people: QuerySet[Participant]) -> pl.DataFrame:
        """The trials of some `people`, with these stored columns and every added one."""
        if self.imported_columns:
            trials = trials.annotate(extra_text=Cast(F("extra"), TextField()))
            stored = [*stored, Column("extra", pl.String, "", "extra_text")]
        frame = read_frame(trials, "participant", stored)
        names = {column.name for column in self.added_columns(restricted=True)}
        if self.imported_columns:
            extra = frame["extra"].str.json_decode(pl.Struct(dict.fromkeys(self.imported_columns, pl.String)))
            columns = extra.struct.rename_fields([column.name for column in self.imported_columns.values()])
            frame = frame.drop("extra").hstack(columns.struct.unnest())
        if self.questionnaires.rated_blocks:
            rated = self.questionnaires.trial_ratings(people)
            frame = frame.join(rated, on=["key", "position"], how="left", maintain_order="left")
        lacking = names - set(frame.columns)
        return frame.with_columns(value.alias(name) for name, value in self._by_design().items() if name in lacking)

    @cached_property
    def rating_columns(self) -> dict[Rating, Column]:
        def column(rating: Rating) -> Column:
            about = "It is about no one arm." if rating.overall else "It is about this row's arm."
            name = rating_column(rating.scale, rating.question, overall=rating.overall)
            return Column(name, pl.Float64, RATING.format(about=about, **rating._asdict()))

        return {rating: column(rating) for rating in self.questionnaires.given_ratings()}

    def with_ratings(self, trials: pl.DataFrame, people: QuerySet[Participant]) -> pl.DataFrame:
        """Repeat each person's ratings on their trials, so that the one table holds all that the analysis uses."""
        if not self.rating_columns:
            return trials
        ratings, rows = self.questionnaires.ratings(people), trials.select("key", "arm")
        for (scale, question, overall), column in self.rating_columns.items():
            given = ratings.filter((pl.col("arm") == "") == overall, scale=scale, question=question)
            values = rows.join(given, on=["key"] if overall else ["key", "arm"], how="left", maintain_order="left")
            trials = trials.with_columns(values["value"].alias(column.name))
        return trials

    def _by_design(self) -> dict[str, pl.Expr]:
        def looked_up(column: str, values: dict[str, Any]) -> pl.Expr:
            given = {key: str(value) for key, value in values.items() if value not in (None, "")}
            return pl.col(column).replace_strict(given, default=None, return_dtype=pl.String)

        arms, items = self.arms, self.items
        of_block = looked_up("block", {block.name: block.feedback for block in self.protocol.blocks})
        return {
            "advice_seen": pl.col("advice_shown").is_not_null(),
            FEEDBACK: pl.coalesce(of_block, looked_up("arm", {arm.name: arm.feedback for arm in arms})),
            ITEM_GROUP: looked_up("item", {item.name: item.group for item in items}),
            OPTION_1: looked_up("item", {item.name: item.options[-1] for item in items if item.options}),
            **{
                column: looked_up("arm", {arm.name: arm.levels.get(name) for arm in arms})
                for name, column in self.factors.items()
            },
            **{
                column: looked_up("item", {item.name: item.extra.get(name) for item in items})
                for name, column in self.item_columns.items()
            },
        }
