"""Participants and trials. Their fields are the shareable columns of the export's codebook, and no others."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from django.db.models import ExpressionWrapper, Q, QuerySet, fields
from django.http import HttpResponseBase, StreamingHttpResponse
from django_filters import BooleanFilter, CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.data.trials import WHOLE_HUNDREDTHS
from studies.api.base import StudyPart
from studies.api.bodies import JSONParser
from studies.api.uploads import Receipt, TrialFile, TrialRows, uploaded_trials
from studies.models import Participant, Trial
from studies.services.audit import log_action
from studies.services.data import codebook
from studies.services.data.codebook import Column, allowed
from studies.services.data.export_tables import exported_trials
from studies.services.data.exports import trial_csv
from studies.services.data.trial_import import store_trials

PSEUDONYM = Column("participant", pl.String, "A random name that stays the same.", "pseudonym")
PERSON_COLUMNS = [
    PSEUDONYM,
    *allowed(codebook.PARTICIPANT_COLUMNS, restricted=False),
    Column("excluded", pl.Boolean, "Whether staff excluded the person. If so, their trials are not served."),
]
TRIAL_COLUMNS = [
    PSEUDONYM._replace(source="participant__pseudonym"),
    *allowed(codebook.TRIAL_COLUMNS, restricted=False),
    *(column._replace(source=f"participant__{column.source}") for column in codebook.DEMOGRAPHICS),
]
FIELD_TYPES: dict[Any, Any] = {
    pl.String: serializers.CharField,
    pl.Int64: serializers.IntegerField,
    pl.Float64: serializers.FloatField,
    pl.Boolean: serializers.BooleanField,
}


def described(name: str, columns: Sequence[Column]) -> Any:
    """Describe a list of rows with these columns, for the OpenAPI schema."""
    row = {each.name: FIELD_TYPES[each.dtype](allow_null=True, help_text=each.meaning) for each in columns}
    return inline_serializer(name, row, many=True)


class ColumnList(StudyPart):
    def page_of(self, rows: QuerySet[Any], columns: Sequence[Column]) -> list[dict[str, Any]]:
        """Plain rows, since a model and a serializer for each would cost ten times as much."""
        sources = {column.name: column.source or column.name for column in columns}
        page: Any = self.paginate_queryset(rows.values("pk", *sources.values()))
        return [{name: row[source] for name, source in sources.items()} for row in page]


class ParticipantFilter(FilterSet):
    participant = CharFilter("pseudonym")
    arm = CharFilter("arm__name")
    excluded = BooleanFilter()

    class Meta:
        model = Participant
        fields = ["state"]


class Participants(ColumnList):
    queryset = Participant.objects.annotate(
        excluded=ExpressionWrapper(~Q(exclusion_reason=""), output_field=fields.BooleanField())
    )
    filterset_class = ParticipantFilter

    def of_study(self, rows: Any) -> Any:
        return rows.consenting().filter(study=self.study)

    @extend_schema(summary="List the participants", responses=described("Participant", PERSON_COLUMNS))
    def list(self, request: Request, **kwargs: Any) -> Response:
        """Without previews, and without anyone who withdrew or revoked their consent."""
        return self.get_paginated_response(self.page_of(self.filter_queryset(self.get_queryset()), PERSON_COLUMNS))


class TrialFilter(FilterSet):
    participant = CharFilter("participant__pseudonym")

    class Meta:
        model = Trial
        fields = ["task", "arm", "item"]


class CSVChoice(JSONRenderer):
    """Lets a client ask for CSV. The view streams the trials itself, so this only ever renders errors."""

    media_type = "text/csv"
    format = "csv"

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        renderer_context["response"]["Content-Type"] = JSONRenderer.media_type
        return super().render(data)


class Trials(ColumnList):
    queryset = Trial.objects.all()
    filterset_class = TrialFilter
    parser_classes = [JSONParser, MultiPartParser]

    def get_renderers(self) -> Any:
        return [JSONRenderer()] if self.request.method == "POST" else [JSONRenderer(), CSVChoice()]

    def of_study(self, rows: Any) -> Any:
        return exported_trials(self.study).filter(participant__in=self.study.participants.analysed())

    @extend_schema(
        summary="List the trials, or stream them all as CSV",
        responses={(200, "application/json"): described("Trial", TRIAL_COLUMNS), (200, "text/csv"): str},
    )
    def list(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The finished trials of everyone who is analysed. The CSV has no pages, and `hacal analyse` reads it."""
        trials = self.filter_queryset(self.get_queryset())
        if isinstance(request.accepted_renderer, CSVChoice):
            log_action(self.study, request.user, "Exported trials as CSV through the API")
            return StreamingHttpResponse(
                trial_csv(self.study, trials),
                content_type="text/csv; charset=utf-8",
                headers={"Content-Disposition": f'attachment; filename="{self.study.slug}-trials.csv"'},
            )
        rows = self.page_of(trials, TRIAL_COLUMNS)
        for row in rows:
            row |= {name: row[name] / 100 for name in WHOLE_HUNDREDTHS if row[name] is not None}
        return self.get_paginated_response(rows)

    @extend_schema(
        summary="Upload trials that were logged elsewhere",
        request={"application/json": TrialRows, "multipart/form-data": TrialFile},
        responses={200: Receipt},
    )
    def create(self, request: Request, **kwargs: Any) -> Response:
        """All or nothing, and safe to repeat. Participant, task and position identify a trial.

        A trial that is already stored is skipped. One that differs from what is stored refuses the whole upload.
        """
        trials = uploaded_trials(request)
        added = store_trials(self.study, trials, request.user)
        return Response(Receipt(received=len(trials), added=added, skipped=len(trials) - added).model_dump())
