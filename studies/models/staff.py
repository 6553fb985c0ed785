from django.conf import settings
from django.db import models

from studies.models.constraints import one_of
from studies.models.study import Study


class Role(models.IntegerChoices):
    """Each role may do all that the lower ones may."""

    VIEWER = 1
    EDITOR = 2
    OWNER = 3


class Membership(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "user"], name="member_once"),
            one_of("role", Role.values),
        ]


class AuditEntry(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="audit_entries")
    # Not a foreign key, so that the entry survives the account's deletion. Empty for a command or the system.
    username = models.CharField(max_length=150, blank=True)
    action = models.TextField()
    at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "audit entries"
