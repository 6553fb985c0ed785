"""What jobs leave behind. Nothing here describes a single person, so it can outlive an erasure."""

from functools import cached_property

from django.db import models

from analysis.records import fitted
from studies.models import Study
from workers.models.job import Job


class BehaviourModel(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="behaviour_models")
    data_hash = models.CharField(max_length=64)
    settings = models.JSONField()
    versions = models.JSONField()
    # An analysis.records.fitted.Training, and the networks as safetensors.
    summary = models.JSONField()
    weights = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]


class Optimisation(models.Model):
    """A policy and the verdict on it. A validation study's is the tested policy, with no model and no `found`."""

    behaviour_model = models.ForeignKey(BehaviourModel, models.CASCADE, null=True, related_name="optimisations")
    settings = models.JSONField()
    summary = models.JSONField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]

    @cached_property
    def found(self) -> fitted.Optimisation:
        return fitted.Optimisation.model_validate(self.summary)


class Result(models.Model):
    """The one outcome of a finished job. It has no optimisation where there was too little data to train."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    optimisation = models.OneToOneField(Optimisation, models.CASCADE, null=True)
    data_marker = models.CharField(max_length=64)
    # The content of results.json, with the data hash, settings, seed and library versions.
    summary = models.JSONField()
    # A zip of report.html and its figures and tables.
    report = models.BinaryField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]


class Prediction(models.Model):
    """What a validation study was expected to show, recorded before anyone was recruited."""

    study = models.OneToOneField(Study, models.CASCADE, primary_key=True)
    source = models.ForeignKey(Study, models.PROTECT, related_name="validations")
    people_per_arm = models.PositiveIntegerField()
    # An analysis.records.fitted.Prediction for each arm's name. The primary outcome is a frozen field of the study.
    arms = models.JSONField()
    # The planned size at which the study was last analysed automatically.
    analysed_places = models.PositiveIntegerField(null=True)
    recorded_at = models.DateTimeField(auto_now_add=True)
