from django.db import models

from studies.models.study import Study


class Registration(models.Model):
    """A study's plan as it was frozen. A change before anyone has consented adds a row, and the last is in force."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="registrations")
    # A whole HTML page, and the hash of its UTF-8 bytes.
    document = models.TextField()
    sha256 = models.CharField(max_length=64)
    # What the document commits the analysis to: a studies.services.preregistration.freezing.Commitments.
    commitments = models.JSONField()
    frozen_at = models.DateTimeField(auto_now_add=True)

    # Staff may add these at any time. They are not part of the document.
    address = models.URLField(max_length=500, blank=True)
    stated_departures = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
