"""A study's collected data, as the analysis takes it."""

import hashlib

import polars as pl
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Coalesce

from analysis.data.trials import DEMOGRAPHIC_SCHEMA, DRAW_SCHEMA, TRIAL_SCHEMA, WHOLE_HUNDREDTHS, Trials
from studies.models import Participant, Study, Trial
from studies.services.data.pooled_items import with_pooled_item_names

DEMOGRAPHIC_FIELDS = [f"demographics__{name}" for name in DEMOGRAPHIC_SCHEMA]


def pool_of(study: Study) -> list[Study]:
    """The study and those pooled with it. Real and simulated studies never mix."""
    return [study, *study.pooled_with.filter(kind=study.kind).exclude(pk=study.pk).order_by("pk")]


def analysed_trials(study: Study) -> QuerySet[Trial]:
    return Trial.objects.finished().filter(participant__in=study.participants.analysed()).order_by("pk")


def trial_frame(trials: QuerySet[Trial]) -> pl.DataFrame:
    """Stored trials on the -1 to 1 scale. `participant` holds the primary key."""
    schema = TRIAL_SCHEMA | DRAW_SCHEMA | {"participant": pl.Int64}
    return from_hundredths(pl.DataFrame(list(trials.values_list(*schema)), schema=schema, orient="row"))


def from_hundredths(stored: pl.DataFrame) -> pl.DataFrame:
    # Polars divides by multiplying with the reciprocal, which can miss the nearest float.
    return stored.with_columns((pl.col(WHOLE_HUNDREDTHS) / 100).round(2))


def load_trials(study: Study) -> Trials:
    pool = pool_of(study)
    if len(pool) == 1:
        return Trials.of(_table_of(study).drop("key"))
    tables = with_pooled_item_names({member: _table_of(member) for member in pool})
    pooled = pl.concat(_as_task(member, table) for member, table in tables.items())
    # The analysis reads a person's tasks in row order, and an earlier study is the history of a later one.
    return Trials.of(pooled.sort("began_at", maintain_order=True).drop("key", "began_at"))


def _table_of(study: Study) -> pl.DataFrame:
    trials = trial_frame(analysed_trials(study))
    # A Prolific id is the same person in every pooled study. A name from an imported file may not be.
    people = pl.DataFrame(
        [
            (pk, str(pk) if imported or not platform_id else f"id {platform_id}", *demographics)
            for pk, imported, platform_id, *demographics in study.participants.analysed().values_list(
                "pk", "is_imported", "platform_id", *DEMOGRAPHIC_FIELDS
            )
        ],
        schema={"participant": pl.Int64, "person": pl.String} | DEMOGRAPHIC_SCHEMA,
        orient="row",
    )
    table = trials.join(people, on="participant", maintain_order="left")
    return table.rename({"participant": "key", "person": "participant"})


def _as_task(study: Study, table: pl.DataFrame) -> pl.DataFrame:
    """Name the study in `task`, and add when each person began its trials. Imported trials have no times."""
    times = (
        study.participants.analysed()
        .values_list("pk")
        .annotate(began_at=Coalesce(Min("trials__response_1_at"), "entered_at"))
    )
    began = pl.DataFrame(list(times), schema={"key": pl.Int64, "began_at": pl.Datetime("us", "UTC")}, orient="row")
    task = pl.format("{} {}", pl.lit(study.slug), "task").str.strip_chars_end()
    return table.join(began, on="key", how="left", maintain_order="left").with_columns(task=task)


def data_marker(study: Study) -> str:
    """A hash that changes whenever the study's data does. Computing it reads no trials."""
    assigned = Q(arm__isnull=False) | Q(trials_done__gt=0)
    people = Participant.objects.counted().filter(assigned, study__in=pool_of(study)).order_by("pk")
    rows = people.values_list("pk", "state", "trials_done", "exclusion_reason", "consent_revoked", *DEMOGRAPHIC_FIELDS)
    return hashlib.sha256(repr((study.created_at, list(rows))).encode()).hexdigest()
