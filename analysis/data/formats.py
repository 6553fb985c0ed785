"""The columns of the trial table, for each answer format. The columns that a table has tell its format."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import polars as pl

Format = Literal["slider", "choice", "estimate"]
Types = dict[str, type[pl.DataType]]

IDENTITY_SCHEMA: Types = {
    "participant": pl.String,
    "task": pl.String,
    "arm": pl.String,
    "item": pl.String,
    "position": pl.Int64,
}
ANSWER_SCHEMAS: dict[Format, Types] = {
    "slider": {
        "label": pl.Int64,
        "response_1": pl.Float64,
        "advice": pl.Float64,
        "advice_shown": pl.Float64,
        "response_2": pl.Float64,
    },
    # Confidence runs from 0 (a guess) to 1 (certain). `options` is how many there were.
    "choice": {
        "label": pl.String,
        "options": pl.Int64,
        "choice_1": pl.String,
        "confidence_1": pl.Float64,
        "advice_choice": pl.String,
        "advice_confidence": pl.Float64,
        "advice_confidence_shown": pl.Float64,
        "advice_seen": pl.Boolean,
        "choice_2": pl.String,
        "confidence_2": pl.Float64,
    },
    "estimate": {
        "truth": pl.Float64,
        "estimate_1": pl.Float64,
        "advice_estimate": pl.Float64,
        "advice_low": pl.Float64,
        "advice_high": pl.Float64,
        "advice_seen": pl.Boolean,
        "estimate_2": pl.Float64,
    },
}
DEMOGRAPHIC_SCHEMA: Types = {
    "ai_belief": pl.Float64,
    "age": pl.Float64,
    "sex": pl.String,
    "programming": pl.String,
    "socioeconomic_status": pl.Float64,
    "ai_presence": pl.Float64,
    "education": pl.Float64,
}
# What was drawn at random for a trial. The noise is 0 where there was none, and the draws are null unless it explored.
DRAW_SCHEMA: Types = {"advice_noise": pl.Float64, "person_draw": pl.Float64, "trial_draw": pl.Float64}
CONDITION_SCHEMA: Types = {
    "block": pl.String,
    "timing": pl.String,
    "display": pl.String,
    "advice_requested": pl.Boolean,
    "response_1_ms": pl.Int64,
    "response_2_ms": pl.Int64,
    "trial_rating": pl.Float64,
}
SCHEMAS: dict[Format, pl.Schema] = {
    name: pl.Schema(IDENTITY_SCHEMA | answers | DEMOGRAPHIC_SCHEMA | DRAW_SCHEMA | CONDITION_SCHEMA)
    for name, answers in ANSWER_SCHEMAS.items()
}
OUR_COLUMNS = frozenset(name for schema in SCHEMAS.values() for name in schema)


class Roles(NamedTuple):
    """The columns that play the same part in every format."""

    truth: str
    first: str
    advice: str
    final: str


ROLES: dict[Format, Roles] = {
    "slider": Roles("label", "response_1", "advice", "response_2"),
    "choice": Roles("label", "choice_1", "advice_choice", "choice_2"),
    "estimate": Roles("truth", "estimate_1", "advice_estimate", "estimate_2"),
}


def format_of(columns: Collection[str]) -> Format:
    return next((name for name, roles in ROLES.items() if roles.final in columns), "slider")
