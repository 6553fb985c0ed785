"""Store trials that were collected elsewhere. An import is all or nothing, and repeating it adds nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import polars as pl
from django.db import connection, transaction
from django.db.models import F, OuterRef, Subquery

from analysis.data.formats import Format
from analysis.data.interpretation import interpreted
from analysis.data.names import plain
from analysis.data.trials import Trials
from analysis.errors import InputError
from studies.models import Arm, Demographics, LeftOutRows, Participant, Study, Trial
from studies.models.study import Kind, Outcome, Status
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.data import staging
from studies.services.data.codebook import TRIAL_COLUMNS, allowed
from studies.services.data.importing.other_columns import record_columns
from studies.services.data.importing.plan import ImportPlan, known_people, named_people, plan_import
from studies.services.data.importing.rows import Turn, store_people, store_trial_rows
from studies.services.design.editing import delete_study, new_study

ATTEMPTS = 3
USUAL_OUTCOMES = {"choice": Outcome.ACCURACY, "estimate": Outcome.ERROR}
REASON_LENGTH = 250
FORMATS = {"slider": "answers on a slider", "choice": "choices", "estimate": "estimates"}


@transaction.atomic
def new_imported_study(user: Visitor | None, slug: str, kind: str, title: str = "") -> Study:
    """A study to hold imported trials. It is closed, since it has no survey."""
    return new_study(user, "Created the study", slug=slug, title=title or slug, kind=kind, status=Status.CLOSED)


def study_for_import(slug: str, simulated: bool = False) -> Study:
    kind = Kind.SIMULATED if simulated else Kind.REAL
    study = Study.objects.filter(slug=slug).first() or new_imported_study(None, slug, kind)
    if study.kind != kind:
        raise InputError(f"The study {study} is {study.kind}, so it takes no {kind} trials.")
    return study


def takes_imports(study: Study) -> bool:
    """Whether the study holds imported trials, or was made for them."""
    imported = study.status == Status.CLOSED or study.participants.filter(is_imported=True).exists()
    return imported and not study.items.exists()


@contextmanager
def deleted_on_failure(study: Study) -> Iterator[None]:
    """For a study that was made for one import. It stays if another import has filled it meanwhile."""
    try:
        yield
    except BaseException:
        with suppress(InputError):
            delete_study(study)
        raise


def store_trials(study: Study, trials: Trials, user: Visitor | None = None) -> int:
    """Add the trials that the study lacks, and return how many. Nothing stored is ever overwritten.

    Do not call this inside a transaction, which on SQLite would make participants wait for the whole import.
    """
    _check_takes(study, trials.format)
    names = trials.table["participant"].unique()
    for _ in range(ATTEMPTS):
        with suppress(_PlanOutdated):
            if _fits_one_transaction(study, trials, names):
                return _store_at_once(study, trials, names, user)
            return _store_in_turns(study, trials, names, user)
    raise InputError("The file's people kept changing during the import, so nothing was stored. Try again.")


def outcome_of(trials: Trials, added: int, whither: str = "") -> str:
    reasons = "; ".join(f"{reason}: {rows:,}" for reason, rows in trials.left_out.items())
    left_out = f" Rows left out: {sum(trials.left_out.values()):,} ({reasons})." if reasons else ""
    return f"Added {added:,} of the file's {len(trials):,} trials{whither}.{left_out}"


class _PlanOutdated(Exception):
    """Someone in the file was erased, or given more trials, while the import was being staged."""


def _fits_one_transaction(study: Study, trials: Trials, names: pl.Series) -> bool:
    """PostgreSQL locks only this study. On SQLite, reading the people's stored trials takes time too."""
    if connection.vendor == "postgresql":
        return True
    if len(names) > staging.PEOPLE_IN_A_TURN:
        return False
    stored = sum(named_people(study, names).values_list("trials_done", flat=True))
    return stored + len(trials) <= staging.TRIALS_IN_A_TURN


@transaction.atomic
def _store_at_once(study: Study, trials: Trials, names: pl.Series, user: Visitor | None) -> int:
    _check_takes(lock_study(study), trials.format)
    # Locked, so that nobody is erased while their trials are being added.
    list(named_people(study, names).select_for_update().values_list("pk"))
    plan = plan_import(study, trials)
    _write(study, plan.people, plan.trials, nullcontext)
    return _finish(study, plan, trials, user)


def _store_in_turns(study: Study, trials: Trials, names: pl.Series, user: Visitor | None) -> int:
    plan = plan_import(study, trials)
    if plan.people.is_empty():
        return 0
    with staging.staging_study() as stage:
        # Someone whom the study already has gets a stand-in, who holds their new rows until the hand-over.
        everyone_new = plan.people.with_columns(key=pl.lit(None, pl.Int64))
        staged = _write(stage.study, everyone_new, plan.trials, stage.turn)
        with stage.turn():
            _check_takes(study, trials.format)
            if not known_people(study, names).equals(plan.known):
                raise _PlanOutdated
            _hand_over(stage.study, study, plan.people.with_columns(stand_in=staged).drop_nulls("key"))
            return _finish(study, plan, trials, user)


def _check_takes(study: Study, answer_format: Format) -> None:
    if study.items.exists():
        raise InputError(f"The study {study} has a survey of its own. Import into a new study, and pool the two.")
    held = _stored_protocol(study)["answer_format"]
    if held != answer_format and study.participants.filter(trials_done__gt=0).exists():
        raise InputError(
            f"The study {study} holds {FORMATS[held]}, not {FORMATS[answer_format]}. Import into a new one."
        )


def _stored_protocol(study: Study) -> dict[str, Any]:
    protocol: dict[str, Any] = Study.objects.values_list("protocol", flat=True).get(pk=study.pk)
    return protocol


def _write(study: Study, people: pl.DataFrame, trials: pl.DataFrame, turn: Turn) -> pl.Series:
    """Write each part inside `turn`, and return the people's keys."""
    with turn():
        arms = _store_arms(study, trials["arm"].unique(maintain_order=True).to_list())
    parts = [store_people(study, part, arms, turn) for part in people.iter_slices(staging.PEOPLE_STAGED_IN_A_TURN)]
    people = people.select("name", participant=pl.concat([pl.Series(dtype=pl.Int64), *parts]))
    for part in trials.join(people, on="name", maintain_order="left").iter_slices(staging.TRIALS_STAGED_IN_A_TURN):
        store_trial_rows(part, turn)
    return people["participant"]


def _store_arms(study: Study, names: list[str]) -> dict[str, int]:
    Arm.objects.bulk_create((Arm(study=study, name=name, policy=None) for name in names if name), ignore_conflicts=True)
    return dict(study.arms.values_list("name", "pk"))


def _hand_over(stage: Study, study: Study, returning: pl.DataFrame) -> None:
    """Move the new people into the study, and each stand-in's rows to the person that they stand for."""
    _store_arms(study, list(stage.arms.values_list("name", flat=True)))
    staged_name = Arm.objects.filter(pk=OuterRef(OuterRef("arm"))).values("name")
    namesake = study.arms.filter(name=Subquery(staged_name)).values("pk")
    newcomers = stage.participants.exclude(platform_id__in=study.participants.counted().values("platform_id"))
    newcomers.update(study=study, arm=Subquery(namesake))
    pairs = returning.select("key", "stand_in").rows()
    move = "SET participant_id = %s WHERE participant_id = %s"
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {Trial._meta.db_table} {move}", pairs)
        # A stand-in's demographics include all that was stored, so they replace it.
        cursor.executemany(f"UPDATE OR REPLACE {Demographics._meta.db_table} {move}", pairs)


def _take_format(study: Study, given: Trials) -> None:
    """The first import sets the format, and the primary outcome that an analysis of its file would have."""
    if (protocol := _stored_protocol(study))["answer_format"] == given.format:
        return
    stored = Study.objects.filter(pk=study.pk)
    stored.update(protocol=protocol | {"answer_format": given.format}, revision=F("revision") + 1)
    if outcome := USUAL_OUTCOMES.get(interpreted(given).format):
        stored.filter(primary_outcome=Outcome.LOG_LOSS).update(primary_outcome=outcome)
    study.refresh_from_db(fields=["protocol", "revision", "primary_outcome"])


def _count_left_out(study: Study, plan: ImportPlan) -> None:
    """A table that repeats every stored trial is the same log, grown longer, so its counts replace the old ones."""
    counts = Counter(dict(study.left_out_rows.values_list("reason", "rows")))
    if counts and plan.repeated:
        stored = Trial.objects.filter(participant__study=study).count() - plan.trials.height
        if plan.repeated == stored:
            counts.clear()
            study.left_out_rows.all().delete()
    for reason, rows in plan.left_out.items():
        counts[_without_private_value(study, reason)[:REASON_LENGTH].replace("\x00", "")] += rows
    LeftOutRows.objects.bulk_create(
        (LeftOutRows(study=study, reason=reason, rows=rows) for reason, rows in counts.items()),
        update_conflicts=True,
        unique_fields=["study", "reason"],
        update_fields=["rows"],
    )


def _without_private_value(study: Study, reason: str) -> str:
    """The report prints the reasons, and a condition such as `worker!=A1B2` names a person."""
    if not (condition := re.match(r"did not meet ([^<>]+?)(?:!=|==|=)(?=.)", reason, re.DOTALL)):
        return reason
    shareable = study.imported_columns.filter(is_shareable=True).values_list("name", flat=True)
    public = [*shareable, *(column.name for column in allowed(TRIAL_COLUMNS, restricted=False))]
    return reason if plain(condition[1]) in map(plain, public) else f"{condition[0]}(a value that is not shown)"


def _finish(study: Study, plan: ImportPlan, given: Trials, user: Visitor | None) -> int:
    with connection.cursor() as cursor:
        cursor.executemany(
            f"UPDATE {Participant._meta.db_table} SET trials_done = trials_done + %s WHERE id = %s",
            plan.people.drop_nulls("key").select("added", "key").rows(),
        )
    if added := plan.trials.height:
        record_columns(study, plan.other_columns)
        _count_left_out(study, plan)
        _take_format(study, given)
        log_action(study, user, f"Imported {added:,} trials")
    return added
