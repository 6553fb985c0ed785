"""What jobs have found: the results, the behaviour models and the policies."""

from typing import Any, get_args

from drf_spectacular.utils import extend_schema, extend_schema_view
from pydantic import Field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.policies.kinds import parse_policy
from analysis.records import fitted
from analysis.settings import Settings
from analysis.summary import Results
from studies.api.advice import Advice, Policy, ShownAdvice
from studies.api.base import StudyPart
from studies.api.lists import NewestFirst
from studies.api.schema import stored_json
from studies.models import Role
from workers.models import BehaviourModel, Optimisation
from workers.services.current_results import current_results


class CurrentResults(Results):
    out_of_date: bool = Field(
        description="Whether the study's data or settings have changed since these were computed."
    )
    job: int | None = Field(description="The job that computed them. Null where they only describe today's data.")


class BehaviourModelSerializer(serializers.ModelSerializer[BehaviourModel]):
    settings = stored_json(Settings)
    versions = serializers.DictField(child=serializers.CharField(), read_only=True)
    training = stored_json(fitted.Training, source="summary")

    class Meta:
        model = BehaviourModel
        fields = read_only_fields = ("id", "created_at", "data_hash", "settings", "versions", "training")


class PolicySerializer(serializers.ModelSerializer[Optimisation]):
    job = serializers.IntegerField(source="result.job_id", read_only=True)
    settings = stored_json(Settings)
    recommended_policy = stored_json(Policy, source="summary.recommended_policy")
    fitted_policy = stored_json(Policy, source="summary.fitted_policy")
    gain = stored_json(fitted.Gain, source="summary.gain", allow_null=True)
    verdict = serializers.ChoiceField(get_args(fitted.Verdict), source="summary.verdict", read_only=True)

    class Meta:
        model = Optimisation
        ref_name = "OptimisedPolicy"
        fields = read_only_fields = (
            *("id", "created_at", "job", "behaviour_model", "settings"),
            *("recommended_policy", "fitted_policy", "gain", "verdict"),
        )


class StudyResults(StudyPart):
    @extend_schema(summary="Read the results", responses=CurrentResults)
    def retrieve(self, request: Request, **kwargs: Any) -> Response:
        """The keys of results.json, with null where nothing is trained yet."""
        return Response(current_results(self.study))


@extend_schema_view(
    list=extend_schema(summary="List the behaviour models, newest first"),
    retrieve=extend_schema(summary="Read a behaviour model"),
)
class BehaviourModels(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = BehaviourModel.objects.defer("weights")
    serializer_class = BehaviourModelSerializer
    pagination_class = NewestFirst
    filterset_fields = ["data_hash"]


@extend_schema_view(
    list=extend_schema(summary="List the optimised policies, newest first"),
    retrieve=extend_schema(summary="Read an optimised policy"),
)
class Policies(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Optimisation.objects.select_related("result").defer("result__report", "result__summary")
    serializer_class = PolicySerializer
    pagination_class = NewestFirst
    role_to_post = Role.VIEWER

    def of_study(self, rows: Any) -> Any:
        return rows.filter(result__job__study=self.study)

    @extend_schema(summary="Apply the recommended policy", request=Advice, responses=ShownAdvice)
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, **kwargs: Any) -> Response:
        """Unless the verdict is `gain`, the recommendation is to leave the advice as it is."""
        policy = parse_policy(self.get_object().summary["recommended_policy"])
        return Advice.of(request).shown_by(policy)
