from typing import Any

from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.viewsets import GenericViewSet

from studies.models import Role
from studies.services.access import study_for


class StudyPart(GenericViewSet[Any]):
    """The base of every route under one study. It finds the study, and checks the token holder's role there."""

    lookup_value_converter = "int"
    role_to_post = Role.EDITOR

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        role = Role.VIEWER if request.method in SAFE_METHODS else self.role_to_post
        self.study = study_for(request.user, kwargs["slug"], role)

    def get_queryset(self) -> Any:
        rows = super().get_queryset()
        return rows.none() if getattr(self, "swagger_fake_view", False) else self.of_study(rows)

    def of_study(self, rows: Any) -> Any:
        return rows.filter(study=self.study)
