"""A study's arms."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from analysis.policies.kinds import parse_policy
from studies.api.advice import Advice, Policy, ShownAdvice
from studies.api.base import StudyPart
from studies.api.schema import stored_json
from studies.models import Arm, Role
from studies.models.design import STATED_SOURCES
from studies.services.design.study_settings import ARM_FIELDS


class ArmSerializer(serializers.ModelSerializer[Arm]):
    policy = stored_json(Policy, allow_null=True, help_text="Null where the arm's trials were uploaded.")
    advice_source = serializers.ChoiceField(
        STATED_SOURCES, allow_blank=True, read_only=True, help_text="The stated source. Empty for the study's."
    )

    class Meta:
        model = Arm
        ref_name = "StudyArm"
        fields = read_only_fields = ("id", *ARM_FIELDS)


@extend_schema_view(list=extend_schema(summary="List the arms"), retrieve=extend_schema(summary="Read an arm"))
class Arms(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Arm.objects.all()
    serializer_class = ArmSerializer
    filterset_fields = ["name"]
    role_to_post = Role.VIEWER

    @extend_schema(summary="Apply the arm's policy, without its noise", request=Advice, responses=ShownAdvice)
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, **kwargs: Any) -> Response:
        """It explores only if you give `participant` and `seed`, whether or not the arm does."""
        arm = self.get_object()
        if arm.policy is None:
            raise ValidationError("This arm's trials were uploaded, so its policy is not known.")
        return Advice.of(request).shown_by(parse_policy(arm.policy))
