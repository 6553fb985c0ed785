from django.db import models

from studies.models.participant import Participant
from studies.models.study import Study


class BonusBatch(models.Model):
    """Bonuses that are paid together: by a list that staff paste, or by a `Payout` through Prolific's API."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="bonus_batches")
    platform_study_id = models.CharField(max_length=64, blank=True)
    exported_at = models.DateTimeField(auto_now_add=True)
    paid_at = models.DateTimeField(null=True, blank=True)
    # True if the list came from a backup unpaid. It may have been paid since the backup was made.
    is_restored = models.BooleanField(default=False, editable=False)


class Bonus(models.Model):
    """Written once, with a participant's last trial. It is kept if they withdraw, since they are still owed it."""

    participant = models.OneToOneField(Participant, models.PROTECT, primary_key=True)
    cents = models.PositiveIntegerField()
    batch = models.ForeignKey(BonusBatch, models.PROTECT, null=True, blank=True, related_name="bonuses")
    # Why the worker held it for review, from what Prolific said.
    hold = models.CharField(max_length=200, blank=True)
    # Whether Prolific shows it as paid. Only bonuses sent through the API are looked for.
    is_on_prolific = models.BooleanField(default=False)
