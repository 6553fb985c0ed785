"""Reading a participant's state, and the stored trials that their current step needs."""

from dataclasses import fields, replace
from datetime import UTC

from studies.protocol.formats.slider import SliderFormat
from studies.protocol.run import Run
from studies.protocol.step import Step
from studies.services.participation.storage.design_cache import design_at
from studies.services.participation.storage.sql import execute
from studies.services.participation.storage.writes import StaleStep

PARTICIPANT_COLUMNS = [field.name for field in fields(Run) if field.name not in ("design", "trials")]
TRIAL_COLUMNS = ("position", "item", "response_2_ms")
# The slider is the usual format, so its latest trial is read in the same statement as the run.
SLIDER_COLUMNS = (*TRIAL_COLUMNS, *SliderFormat.columns)
# Subqueries, not a join: a join that PostgreSQL plans while the table is empty goes on to scan every trial.
LAST_TRIAL = "FROM studies_trial WHERE participant_id = p.id AND task = '' ORDER BY position DESC LIMIT 1"
FIND_RUN = f"""
SELECT s.id, s.revision, s.created_at, {", ".join(f"p.{name}" for name in PARTICIPANT_COLUMNS)},
       {", ".join(f"(SELECT {name} {LAST_TRIAL})" for name in SLIDER_COLUMNS)}
FROM studies_participant p JOIN studies_study s ON s.id = p.study_id
WHERE p.token = %s AND NOT p.is_imported
"""


def find_run(token: str) -> Run | None:
    row = execute(FIND_RUN, [token]).fetchone()
    if row is None:
        return None
    study, own, trial = row[:3], row[3 : -len(SLIDER_COLUMNS)], row[-len(SLIDER_COLUMNS) :]
    run = Run(design_at(*study), *own)
    if trial[0] and isinstance(run.design.format, SliderFormat):
        run.trials[trial[0]] = dict(zip(SLIDER_COLUMNS, trial, strict=True))
    # SQLite returns times without a time zone.
    run.last_seen_at = run.last_seen_at.replace(tzinfo=UTC)
    return run


def with_trials(run: Run, step: Step) -> Run:
    """Raises `StaleStep` if the trials have been erased since the run was read."""
    positions = step.reads
    if all(position in run.trials for position in positions):
        return run
    columns = (*TRIAL_COLUMNS, *run.design.format.columns)
    which = "participant_id = %s AND task = '' AND position BETWEEN %s AND %s"
    statement = f"SELECT {', '.join(columns)} FROM studies_trial WHERE {which}"
    rows = execute(statement, [run.id, positions[0], positions[-1]]).fetchall()
    if len(rows) < len(positions):
        raise StaleStep
    return replace(run, trials={row[0]: dict(zip(columns, row, strict=True)) for row in rows})
