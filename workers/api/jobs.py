from typing import Any

import pydantic
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.settings import Settings
from studies.api.base import StudyPart
from studies.api.bodies import Body
from studies.api.lists import NewestFirst
from studies.api.schema import stored_json
from workers.models import Job
from workers.models.job import JobKind
from workers.services.jobs import cancel_job, queue_job, study_settings


class JobSerializer(serializers.ModelSerializer[Job]):
    settings = stored_json(Settings)

    class Meta:
        model = Job
        fields = read_only_fields = (
            *("id", "kind", "settings", "state", "progress", "stage", "attempts", "error"),
            *("created_at", "finished_at"),
        )


class NewJob(Body):
    kind: JobKind = JobKind.TRAIN
    settings: Settings = pydantic.Field(Settings(), description="Those left out are the study's own.")


@extend_schema_view(
    list=extend_schema(summary="List the jobs, newest first"), retrieve=extend_schema(summary="Watch a job")
)
class Jobs(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    pagination_class = NewestFirst
    filterset_fields = ["kind", "state"]

    @extend_schema(summary="Queue a job", request=NewJob, responses={202: JobSerializer})
    def create(self, request: Request, **kwargs: Any) -> Response:
        """If the same job is already waiting, you get that one."""
        wanted = NewJob.of(request)
        settings = study_settings(self.study).model_copy(update=wanted.settings.model_dump(exclude_unset=True))
        return Response(JobSerializer(queue_job(self.study, wanted.kind, settings, request.user)).data, status=202)

    @extend_schema(summary="Cancel a job", request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, **kwargs: Any) -> Response:
        """A job that has already finished stays as it is."""
        job = self.get_object()
        cancel_job(job, request.user)
        return Response(JobSerializer(job).data)
