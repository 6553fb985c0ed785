"""Questionnaire answers as columns of a trial table, so that one file holds all that the analysis uses."""

import re

import polars as pl

RATING_SCHEMA = pl.Schema(dict.fromkeys(("participant", "arm", "scale", "question"), pl.String) | {"value": pl.Float64})
NO_RATINGS = pl.DataFrame(schema=RATING_SCHEMA)
RATING_COLUMN = re.compile(r"(rating|overall_rating):([^:]+):([^:]+)")


def rating_column(scale: str, question: str, *, overall: bool) -> str:
    """An overall rating belongs to no one arm. Any other belongs to the arm of its row."""
    return f"{'overall_rating' if overall else 'rating'}:{scale}:{question}"


def ratings_in(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """The ratings that a table's columns hold, and the names of those columns."""
    found = [match for name in table.columns if (match := RATING_COLUMN.fullmatch(name))]
    parts = (
        table.select(
            "participant",
            arm=pl.col("arm") if match[1] == "rating" else pl.lit(""),
            scale=pl.lit(match[2]),
            question=pl.lit(match[3]),
            value=pl.col(match[0]).cast(pl.String).str.replace(",", ".").cast(pl.Float64, strict=False),
        )
        .filter(pl.col("value").is_finite())
        .unique(["participant", "arm"], keep="first", maintain_order=True)
        for match in found
    )
    return pl.concat([NO_RATINGS, *parts]), [match[0] for match in found]
