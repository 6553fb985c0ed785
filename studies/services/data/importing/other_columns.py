"""The other columns of imported tables. They may hold anything, e-mail addresses included, so few are shareable."""

import polars as pl

from analysis.data.interpretation import OPTION_1
from analysis.data.ratings import RATING_COLUMN
from analysis.data.trials import FACTOR_PREFIX, FEEDBACK, ITEM_GROUP
from studies.models import ImportedColumn, Study
from studies.models.conditions import FeedbackTiming

ALWAYS_SHAREABLE = (ITEM_GROUP, OPTION_1, "trial_rating")
# With fewer people than this, a column of groups cannot be told from one about single people.
PEOPLE_TO_JUDGE = 4
LONGEST_GROUP_NAME = 40
# The share of a column's values that may each belong to one person alone, such as a rare country.
MOST_LONE_VALUES = 0.25


def judge_columns(trials: pl.DataFrame, names: list[str]) -> dict[str, bool | None]:
    """For each column that holds anything: whether it may be shared, or None if these trials cannot tell."""
    return {name: _names_groups(trials, name) for name in names if (trials[name] != "").any()}


def record_columns(study: Study, judged: dict[str, bool | None]) -> None:
    """A column that was once found to be about single people stays restricted."""
    stored = dict(study.imported_columns.values_list("name", "is_shareable")) if judged else {}
    changed = (
        ImportedColumn(study=study, name=name, is_shareable=shareable)
        for name, shareable in judged.items()
        if name not in stored or (stored[name] is not False and shareable not in (None, stored[name]))
    )
    ImportedColumn.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["study", "name"], update_fields=["is_shareable"]
    )


def _names_groups(trials: pl.DataFrame, name: str) -> bool | None:
    held = trials.select("participant", value=pl.col(name)).filter(pl.col("value") != "").unique()
    # Many tables have a column called feedback for people's comments.
    is_feedback = name == FEEDBACK and held["value"].is_in(FeedbackTiming.values).all()
    if is_feedback or name in ALWAYS_SHAREABLE or name.startswith(FACTOR_PREFIX) or RATING_COLUMN.fullmatch(name):
        return True
    if (held["value"].str.len_chars() > LONGEST_GROUP_NAME).any():
        return False
    if held["participant"].n_unique() < PEOPLE_TO_JUDGE:
        return None
    holders = held["value"].unique_counts()
    return bool((holders == 1).sum() <= MOST_LONE_VALUES * len(holders))
