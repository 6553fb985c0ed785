"""Studies. Their design is edited in the admin; a program can only make one to upload trials into."""

from typing import Any

from django.db import IntegrityError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_view
from pydantic import Field
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.viewsets import ReadOnlyModelViewSet

from analysis.errors import InputError
from analysis.settings import Settings
from studies.api.bodies import Body
from studies.api.schema import stored_json
from studies.models import Role, Study
from studies.models.study import Kind
from studies.services.access import studies_for
from studies.services.data.trial_import import new_imported_study
from studies.services.design.study_settings import SETTINGS


class StudySerializer(serializers.ModelSerializer[Study]):
    analysis_settings = stored_json(Settings)
    analysis_plan = serializers.DictField(
        read_only=True, help_text="The preregistration's choices, as in the study file."
    )
    protocol = serializers.DictField(read_only=True, help_text="The pages in order, as in the study file.")

    class Meta:
        model = Study
        fields = read_only_fields = (*(setting.name for setting in SETTINGS if setting.in_api), "status", "created_at")


class NewStudy(Body):
    slug: str = Field(pattern=r"^[-a-zA-Z0-9_]+$", max_length=50, examples=["field-trial"])
    title: str = Field("", pattern=r"^[^\x00]*$", max_length=200, examples=["Field trial"])
    kind: Kind = Kind.REAL


@extend_schema_view(
    list=extend_schema(summary="List the studies that you belong to"), retrieve=extend_schema(summary="Read a study")
)
class Studies(ReadOnlyModelViewSet[Study]):
    serializer_class = StudySerializer
    lookup_field = lookup_value_converter = "slug"
    filterset_fields = ["kind", "status"]

    def get_queryset(self) -> QuerySet[Study]:
        return studies_for(self.request.user)

    @extend_schema(
        summary="Make a study to upload trials into",
        request=NewStudy,
        responses={201: StudySerializer, 200: StudySerializer},
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """You own it, and it is closed, since it has no survey. Asking again gives the same study, with status 200."""
        if not request.user.is_staff:
            raise PermissionDenied("Only staff can make a study.")
        wanted = NewStudy.of(request)
        try:
            study = new_imported_study(request.user, wanted.slug, wanted.kind, wanted.title)
            return Response(StudySerializer(study).data, status=201)
        except (InputError, IntegrityError):
            if own := studies_for(request.user, Role.EDITOR).filter(slug=wanted.slug, kind=wanted.kind).first():
                return Response(StudySerializer(own).data)
            raise ValidationError({"slug": "Another study has this slug."}) from None
