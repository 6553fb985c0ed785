"""Who may see and change which study. The admin and the API both ask here."""

from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.db import models
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from studies.models import Role, Study

Visitor = User | AnonymousUser


def studies_for(user: Visitor, role: Role = Role.VIEWER) -> QuerySet[Study]:
    if not user.is_active:
        return Study.objects.none()
    if user.is_superuser:
        return Study.objects.all()
    return Study.objects.filter(memberships__user=user.pk, memberships__role__gte=role)


def has_role(user: Visitor, study: Study, role: Role) -> bool:
    return studies_for(user, role).filter(pk=study.pk).exists()


def study_for(user: Visitor, slug: str, role: Role = Role.VIEWER) -> Study:
    """Raises 404 for an outsider, who should not learn that the study exists, and 403 for too low a role."""
    study = get_object_or_404(studies_for(user), slug=slug)
    if role > Role.VIEWER and not has_role(user, study, role):
        raise PermissionDenied(f"This needs the role of {role.label.lower()} in the study.")
    return study


def related_studies(study: Study, user: Visitor | None) -> models.QuerySet[Study]:
    """The studies that the user may pool with this one, keep out of it, or take advice from."""
    visible = studies_for(user) if user else Study.objects.all()
    return visible.filter(kind=study.kind).exclude(pk=study.pk).order_by("slug")
