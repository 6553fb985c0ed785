"""A study's collected data, as the analysis takes it."""

import hashlib

import polars as pl
from django.db.models import Min, Q, QuerySet
from django.db.models.functions import Coalesce

from analysis.data.formats import DEMOGRAPHIC_SCHEMA, SCHEMAS
from analysis.data.interpretation import CHOICE_SHOWN, interpreted
from analysis.data.trials import Trials
from studies.models import Feedback, PageAnswers, Participant, Study, Trial
from studies.models.participant import State
from studies.services.data.pooled_items import with_pooled_item_names
from studies.services.data.trial_frames import TrialFrames
from studies.services.screening.exclusions import analysed_people

DEMOGRAPHIC_FIELDS = [f"demographics__{name}" for name in DEMOGRAPHIC_SCHEMA]
ONE_PERSONS_VALUE = "(held by one person)"


def pool_of(study: Study) -> list[Study]:
    """The study and those pooled with it. Real and simulated studies never mix."""
    return [study, *study.pooled_with.filter(kind=study.kind).exclude(pk=study.pk).order_by("pk")]


def _finished_by(people: QuerySet[Participant]) -> QuerySet[Trial]:
    return Trial.objects.finished().filter(participant__in=people).order_by("pk")


def load_trials(study: Study, *, with_excluded: bool = False) -> Trials:
    pool = {
        member: _trials_of(member, member.participants.consenting() if with_excluded else analysed_people(member))
        for member in pool_of(study)
    }
    if len(pool) == 1:
        return pool[study]
    leader = next((trials for trials in pool.values() if len(trials)), pool[study])
    alike = {member: trials for member, trials in pool.items() if trials.format == leader.format}
    left_out = {f"{member.slug} has another answer format": len(pool[member]) for member in pool if member not in alike}
    left_out |= {f"{why}, in {member.slug}": rows for member in alike for why, rows in pool[member].left_out.items()}
    tables = {member: _as_task(member, table) for member, table in with_pooled_item_names(alike).items()}
    began = pl.concat(_began_at(member, table["participant"]) for member, table in tables.items())
    # The analysis reads a person's tasks in row order, and an earlier study is the history of a later one.
    table = pl.concat(tables.values(), how="diagonal").sort(began, maintain_order=True)
    return Trials.of(table, pl.concat(trials.ratings for trials in alike.values()), left_out)


def _trials_of(study: Study, people: QuerySet[Participant]) -> Trials:
    # The first import sets a study's format, and may have come since the caller read the study.
    frames = TrialFrames(Study.objects.get(pk=study.pk))
    used = {*SCHEMAS[frames.format], CHOICE_SHOWN}
    stored = [column for column in frames.stored_columns(restricted=False) if column.name in used]
    trials, ratings = frames.read(_finished_by(people), stored, people), frames.questionnaires.ratings(people)
    known = pl.DataFrame(
        [
            (pk, _name_of(pk, imported, platform_id), *demographics)
            for pk, imported, platform_id, *demographics in people.values_list(
                "pk", "is_imported", "platform_id", *DEMOGRAPHIC_FIELDS
            )
        ],
        schema={"key": pl.Int64, "participant": pl.String} | DEMOGRAPHIC_SCHEMA,
        orient="row",
    )
    table = trials.join(known, on="key", maintain_order="left").drop(
        "key", *["advice_seen"] * (frames.format == "slider")
    )
    table = table.with_columns(_masked(each.name) for each in frames.imported_columns.values() if each.restricted)
    named = ratings.join(known.select("key", "participant"), on="key", maintain_order="left")
    whole = interpreted(Trials.of(table, named, dict(study.left_out_rows.values_list("reason", "rows"))))
    # As in an exported table, a rating counts only if its person has a trial to go with it.
    return whole.where(pl.lit(True))


def _masked(column: str) -> pl.Expr:
    """A report can be split by any column, and must not print what may be one person's address or comment."""
    is_personal = (pl.col("participant").n_unique().over(column) == 1) & (pl.col(column) != "")
    return pl.when(is_personal).then(pl.lit(ONE_PERSONS_VALUE)).otherwise(column).alias(column)


def _name_of(pk: int, imported: bool, platform_id: str) -> str:
    """A Prolific id is the same person in every pooled study. A name from an imported file may not be."""
    return str(pk) if imported or not platform_id else f"id {platform_id}"


def _as_task(study: Study, table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(task=pl.format("{} {}", pl.lit(study.slug), "task").str.strip_chars_end())


def _began_at(study: Study, names: pl.Series) -> pl.Series:
    """When each of these people began the study's trials. Imported trials have no times."""
    people = study.participants.consenting().values_list("pk", "is_imported", "platform_id")
    times = people.annotate(began_at=Coalesce(Min("trials__response_1_at"), Min("trials__response_2_at"), "entered_at"))
    began = {_name_of(*person[:3]): person[3].timestamp() for person in times}
    return names.replace_strict(began, default=None, return_dtype=pl.Float64)


def data_marker(study: Study) -> str:
    """A hash that changes whenever the study's data does. Computing it reads no trials."""
    assigned = Q(arm__isnull=False) | Q(trials_done__gt=0)
    pool = pool_of(study)
    people = Participant.objects.counted().filter(assigned, study__in=pool).order_by("pk")
    rows = people.values_list("pk", "state", "trials_done", "exclusion_reason", "consent_revoked", *DEMOGRAPHIC_FIELDS)
    marked = [study.created_at, list(rows)]
    # Answers are never edited, so a count will do. Those who have left the last page are covered by their state.
    answering = Q(participant__study__in=pool, participant__is_preview=False, participant__state=State.ACTIVE)
    counts = [model.objects.filter(answering).count() for model in (PageAnswers, Feedback)]
    return hashlib.sha256(repr((*marked, *([counts] if any(counts) else []))).encode()).hexdigest()
