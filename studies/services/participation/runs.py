"""Reading a participant's state in one statement."""

from dataclasses import fields
from datetime import UTC

from studies.protocol.run import Run, StoredTrial
from studies.services.participation.design_cache import design_at
from studies.services.participation.sql import execute

PARTICIPANT_COLUMNS = [field.name for field in fields(Run) if field.name not in ("design", "last_trial")]
# Subqueries, not a join: a join that PostgreSQL plans while the table is empty goes on to scan every trial.
LAST_TRIAL = "FROM studies_trial WHERE participant_id = p.id AND task = '' ORDER BY position DESC LIMIT 1"
FIND_RUN = f"""
SELECT s.id, s.revision, s.created_at,
       {", ".join(f"(SELECT {name} {LAST_TRIAL})" for name in StoredTrial._fields)},
       {", ".join(f"p.{name}" for name in PARTICIPANT_COLUMNS)}
FROM studies_participant p JOIN studies_study s ON s.id = p.study_id
WHERE p.token = %s AND NOT p.is_imported
"""


def find_run(token: str) -> Run | None:
    row = execute(FIND_RUN, [token]).fetchone()
    if row is None:
        return None
    study, trial, own = row[:3], row[3 : -len(PARTICIPANT_COLUMNS)], row[-len(PARTICIPANT_COLUMNS) :]
    run = Run(design_at(*study), None if trial[0] is None else StoredTrial(*trial), *own)
    # SQLite returns times without a time zone.
    run.last_seen_at = run.last_seen_at.replace(tzinfo=UTC)
    return run
