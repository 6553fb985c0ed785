"""Store trials that were collected elsewhere. Repeating an import adds nothing."""

import polars as pl
from django.db import connection, transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery

from analysis.data.trials import DEMOGRAPHIC_SCHEMA, DRAW_SCHEMA, TRIAL_KEY, TRIAL_SCHEMA, WHOLE_HUNDREDTHS, Trials
from analysis.errors import InputError
from studies.models import Arm, Demographics, Participant, Study, Trial
from studies.models.participant import ParticipantQuerySet, State
from studies.models.study import Kind, Status
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.changes import lock_study
from studies.services.data.dataset import trial_frame
from studies.services.design.editing import new_study

NAMES_IN_A_QUERY = 900


def new_imported_study(user: Visitor | None, slug: str, kind: str, title: str = "") -> Study:
    """A study to hold imported trials. It is closed, since it has no survey."""
    return new_study(user, "Created the study", slug=slug, title=title or slug, kind=kind, status=Status.CLOSED)


def study_for_import(slug: str, simulated: bool = False) -> Study:
    kind = Kind.SIMULATED if simulated else Kind.REAL
    study = Study.objects.filter(slug=slug).first() or new_imported_study(None, slug, kind)
    if study.kind != kind:
        raise InputError(f"The study {study} is {study.kind}, so it takes no {kind} trials.")
    return study


@transaction.atomic
def store_trials(study: Study, trials: Trials, user: Visitor | None = None) -> int:
    """Add the trials that the study lacks, and return how many. Nothing stored is ever overwritten."""
    lock_study(study)
    if study.items.exists():
        raise InputError(f"The study {study} has a survey of its own. Import into a new study, and pool the two.")
    _store_people(study, trials.table, _store_arms(study, trials.table))
    # People who withdrew stay withdrawn when their file is imported again.
    people = _named_in(trials.table, study).consenting()
    # Locked, so that nobody is erased while their trials are being added.
    keys = list(people.select_for_update().values_list("platform_id", "pk"))
    table = trials.table.rename({"participant": "name"}).join(
        pl.DataFrame(keys, {"name": pl.String, "participant": pl.Int64}, orient="row"), on="name", maintain_order="left"
    )
    _store_demographics(people, table)
    new = _not_yet_stored(people, table)
    if new.height:
        _insert(new)
        finished = Trial.objects.filter(participant=OuterRef("pk")).values("participant").annotate(n=Count("pk"))
        people.update(trials_done=Subquery(finished.values("n")))
        log_action(study, user, f"Imported {new.height:,} trials")
    return new.height


def _named_in(table: pl.DataFrame, study: Study) -> ParticipantQuerySet:
    """Only the people that the table names, to keep a small upload cheap. If it names very many, everyone."""
    names, people = table["participant"].unique(), study.participants.counted()
    return people.filter(platform_id__in=names.to_list()) if len(names) <= NAMES_IN_A_QUERY else people


def _store_arms(study: Study, table: pl.DataFrame) -> dict[str, int]:
    names = [name for name in table["arm"].unique(maintain_order=True) if name]
    Arm.objects.bulk_create((Arm(study=study, name=name, policy=None) for name in names), ignore_conflicts=True)
    return dict(study.arms.values_list("name", "pk"))


def _store_people(study: Study, table: pl.DataFrame, arms: dict[str, int]) -> None:
    known = set(_named_in(table, study).values_list("platform_id", flat=True))
    first_rows = table.unique("participant", keep="first", maintain_order=True)
    Participant.objects.bulk_create(
        Participant(study=study, platform_id=name, arm_id=arms.get(arm), is_imported=True, state=State.COMPLETED)
        for name, arm in first_rows.select("participant", "arm").iter_rows()
        if name not in known
    )


def _store_demographics(people: QuerySet[Participant], table: pl.DataFrame) -> None:
    fields = list(DEMOGRAPHIC_SCHEMA)
    stored = Demographics.objects.filter(participant__in=people).in_bulk()
    changed = []
    given = table.group_by("participant", "name", maintain_order=True).agg(pl.col(fields).drop_nulls().unique())
    for row in given.iter_rows(named=True):
        person = stored.get(row["participant"]) or Demographics(participant_id=row["participant"])
        for field in fields:
            if len({*row[field], getattr(person, field)} - {None}) > 1:
                raise InputError(f"Participant {row['name']!r} has two values of {field}. A study keeps one a person.")
        if missing := [field for field in fields if row[field] and getattr(person, field) is None]:
            for field in missing:
                setattr(person, field, row[field][0])
            changed.append(person)
    Demographics.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["participant"], update_fields=fields
    )


def _not_yet_stored(people: QuerySet[Participant], table: pl.DataFrame) -> pl.DataFrame:
    stored = trial_frame(Trial.objects.filter(participant__in=people))
    clashes = table.join(stored, on=TRIAL_KEY, how="semi").join(stored, on=list(TRIAL_SCHEMA), how="anti")
    if clashes.height:
        clash = clashes.row(0, named=True)
        raise InputError(
            f"Participant {clash['name']!r} already has a different trial at position {clash['position']}. "
            "Give new people new ids and new trials new positions, or import into another study."
        )
    return table.join(stored, on=TRIAL_KEY, how="anti", maintain_order="left")


def _insert(table: pl.DataFrame) -> None:
    """Plain SQL, since building a model for each row costs several times as much while the study is locked."""
    rows = (
        table.select(*TRIAL_SCHEMA, *DRAW_SCHEMA)
        .with_columns((pl.col(WHOLE_HUNDREDTHS) * 100).round().cast(pl.Int64))
        .rename({"participant": "participant_id"})
    )
    target = f"{Trial._meta.db_table} ({', '.join(map(connection.ops.quote_name, rows.columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        for part in rows.iter_slices():
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
                    copy.write(part.write_csv(include_header=False, quote_style="non_numeric"))
            else:
                cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * rows.width)})", part.rows())
