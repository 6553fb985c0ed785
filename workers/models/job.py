from django.db import models
from django.db.models import Q
from django.utils import timezone

from studies.models import Study
from studies.models.constraints import one_of, within


class JobKind(models.TextChoices):
    TRAIN = "train", "Train, optimise and report"
    OPTIMISE = "optimise", "Optimise and report, training only if the data or the model has changed"


class JobState(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = [JobState.QUEUED, JobState.RUNNING]


class Job(models.Model):
    """The truth about a piece of work. A broker's message is only a hint to come and claim it."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20, choices=JobKind, default=JobKind.TRAIN)
    settings = models.JSONField()
    # The study's own settings when the job was queued, which a command or a program may have overridden.
    study_settings = models.JSONField(default=dict)
    # How many people had finished when the job last looked. Automatic retraining counts from here.
    finishers = models.PositiveIntegerField(default=0)

    state = models.CharField(max_length=20, choices=JobState, default=JobState.QUEUED, db_index=True)
    # Also the claim: a worker may touch the job only while this is the number that it claimed.
    attempts = models.PositiveSmallIntegerField(default=0)
    # After this time, a running job is retried, and a queued job's message is sent again.
    lease_expires_at = models.DateTimeField(default=timezone.now)
    progress = models.FloatField(default=0)
    stage = models.CharField(max_length=200, blank=True)
    error = models.TextField(blank=True)

    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "kind", "settings"],
                condition=Q(state=JobState.QUEUED, attempts=0),
                name="job_queued_once",
            ),
            one_of("kind", JobKind.values),
            one_of("state", JobState.values),
            within("progress", 0, 1),
        ]

    def __str__(self) -> str:
        return f"job {self.pk}"

    @property
    def is_unfinished(self) -> bool:
        return self.state in UNFINISHED


class Heartbeat(models.Model):
    """One row: when a worker last ran the sweep."""

    at = models.DateTimeField()
