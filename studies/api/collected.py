"""Participants and trials. Their fields are the shareable columns of the export's codebook, and no others."""

from collections.abc import Sequence
from typing import Any

import polars as pl
from django.db.models import ExpressionWrapper, fields
from django.http import HttpResponseBase, StreamingHttpResponse
from django_filters import BooleanFilter, CharFilter, FilterSet
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from studies.api.base import StudyPart
from studies.api.bodies import JSONParser
from studies.api.uploads import Receipt, TrialFile, TrialRows, uploaded_trials
from studies.models import Participant, Trial
from studies.services.audit import log_action
from studies.services.data import codebook
from studies.services.data.codebook import Column, allowed
from studies.services.data.export_tables import exported_trials
from studies.services.data.exports import trial_csv
from studies.services.data.trial_frames import TrialFrames
from studies.services.data.trial_import import store_trials
from studies.services.screening.exclusions import analysed_people, is_excluded

PSEUDONYM = Column("participant", pl.String, "A random name that stays the same.", "pseudonym")
PERSON_COLUMNS = [
    PSEUDONYM,
    *allowed(codebook.PARTICIPANT_COLUMNS, restricted=False),
    Column("excluded", pl.Boolean, "Whether staff or a rule excluded them. If so, their trials are not served."),
]
OF_THE_PERSON = [
    PSEUDONYM._replace(source="participant__pseudonym"),
    *(column._replace(source=f"participant__{column.source}") for column in codebook.DEMOGRAPHICS),
]
# A study's rows have the columns of its own format, and those that its design adds.
EVERY_TRIAL_COLUMN = [*OF_THE_PERSON, *allowed(codebook.TRIAL_COLUMNS, restricted=False), *codebook.ADDED_COLUMNS]
FIELD_TYPES: dict[Any, Any] = {
    pl.String: serializers.CharField,
    pl.Int64: serializers.IntegerField,
    pl.Float64: serializers.FloatField,
    pl.Boolean: serializers.BooleanField,
}


@extend_schema_field({"oneOf": [{"type": "integer"}, {"type": "string"}]})
class Label(serializers.JSONField):
    pass


def described(name: str, columns: Sequence[Column]) -> Any:
    """Describe a list of rows with these columns, for the OpenAPI schema."""
    row = {}
    for each in columns:
        always = not each.formats and each not in codebook.ADDED_COLUMNS
        row[each.name] = FIELD_TYPES[each.dtype](allow_null=True, required=always, help_text=each.meaning)
    if "label" in row:
        row["label"] = Label(required=False, help_text="The right option: 0 or 1 on a slider, or a choice's text.")
    return inline_serializer(name, row, many=True)


class ParticipantFilter(FilterSet):
    participant = CharFilter("pseudonym")
    arm = CharFilter("arm__name")
    excluded = BooleanFilter()

    class Meta:
        model = Participant
        fields = ["state"]


class Participants(StudyPart):
    queryset = Participant.objects.all()
    filterset_class = ParticipantFilter

    def of_study(self, rows: Any) -> Any:
        excluded = ExpressionWrapper(is_excluded(self.study), output_field=fields.BooleanField())
        return rows.consenting().filter(study=self.study).annotate(excluded=excluded)

    @extend_schema(summary="List the participants", responses=described("Participant", PERSON_COLUMNS))
    def list(self, request: Request, **kwargs: Any) -> Response:
        """Without previews, and without anyone who withdrew or revoked their consent."""
        # Plain rows, since a model and a serializer for each would cost ten times as much.
        sources = {column.name: column.source or column.name for column in PERSON_COLUMNS}
        page: Any = self.paginate_queryset(self.filter_queryset(self.get_queryset()).values("pk", *sources.values()))
        return self.get_paginated_response([{name: row[source] for name, source in sources.items()} for row in page])


class TrialFilter(FilterSet):
    participant = CharFilter("participant__pseudonym")

    class Meta:
        model = Trial
        fields = ["task", "arm", "item", "block"]


class CSVChoice(JSONRenderer):
    """Lets a client ask for CSV. The view streams the trials itself, so this only ever renders errors."""

    media_type = "text/csv"
    format = "csv"

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        renderer_context["response"]["Content-Type"] = JSONRenderer.media_type
        return super().render(data)


class Trials(StudyPart):
    queryset = Trial.objects.all()
    filterset_class = TrialFilter
    parser_classes = [JSONParser, MultiPartParser]

    def get_renderers(self) -> Any:
        return [JSONRenderer()] if self.request.method == "POST" else [JSONRenderer(), CSVChoice()]

    def of_study(self, rows: Any) -> Any:
        return exported_trials(self.study).filter(participant__in=analysed_people(self.study))

    @extend_schema(
        summary="List the trials, or stream them all as CSV",
        responses={(200, "application/json"): described("Trial", EVERY_TRIAL_COLUMN), (200, "text/csv"): str},
    )
    def list(self, request: Request, **kwargs: Any) -> HttpResponseBase:
        """The finished trials of everyone who is analysed. The CSV has no pages, and `hacal analyse` reads it.

        A row has the columns of the study's answer format, and then the study's own, such as its factors, as text.
        """
        trials = self.filter_queryset(self.get_queryset())
        if isinstance(request.accepted_renderer, CSVChoice):
            log_action(self.study, request.user, "Exported trials as CSV through the API")
            return StreamingHttpResponse(
                trial_csv(self.study, trials),
                content_type="text/csv; charset=utf-8",
                headers={"Content-Disposition": f'attachment; filename="{self.study.slug}-trials.csv"'},
            )
        page: Any = self.paginate_queryset(trials.values("pk"))
        return self.get_paginated_response(self._rows([row["pk"] for row in page]))

    def _rows(self, keys: Sequence[int]) -> Sequence[dict[str, Any]]:
        trials = Trial.objects.filter(pk__in=keys).order_by("pk")
        frames, people = TrialFrames(self.study), Participant.objects.filter(pk__in=trials.values("participant"))
        rows = frames.read(trials, [*OF_THE_PERSON, *frames.stored_columns(restricted=False)], people)
        names = [column.name for column in frames.table_columns(restricted=False)]
        return frames.with_ratings(rows, people).select("participant", *names).to_dicts()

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
        received = len(trials) + sum(trials.left_out.values())
        receipt = Receipt(received=received, added=added, skipped=len(trials) - added, left_out=trials.left_out)
        return Response(receipt.model_dump(exclude_defaults=True))
