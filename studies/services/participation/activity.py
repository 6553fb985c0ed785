"""What the survey's script noticed while a trial was being answered. It sends these fields only if it noticed any."""

from django.db.models.functions import Coalesce

from studies.models import Trial
from studies.protocol.questions.kinds import Form, whole_number
from studies.protocol.run import NewTrial, Run, TrialUpdate, Write

# The most that one step can add to each column. A trial has up to three steps, and their sum must fit.
MOST = {"away_ms": 500_000_000, "copies": 100, "answers_without_input": 1}
ACTIVITY_FIELDS = frozenset(MOST)


def record_activity(run: Run, write: Write | None, form: Form) -> None:
    """Call it in the transaction that stored `write`, so that a replayed answer adds nothing."""
    if not run.design.study.records_activity or not isinstance(write, NewTrial | TrialUpdate):
        return
    position = write.columns["position"] if isinstance(write, NewTrial) else write.position
    amounts = {name: whole_number(form.get(name), 1, most) for name, most in MOST.items()}
    Trial.objects.filter(participant=run.id, task="", position=position).update(
        **{name: Coalesce(name, 0) + amount for name, amount in amounts.items() if amount}
    )
