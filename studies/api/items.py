"""A study's arms and items."""

from typing import Any

from django.http import FileResponse, Http404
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
from studies.models import Arm, Item, Role
from studies.services.design.editing import ARM_FIELDS, ITEM_FIELDS


class ArmSerializer(serializers.ModelSerializer[Arm]):
    policy = stored_json(Policy, allow_null=True, help_text="Null where the arm's trials were uploaded.")

    class Meta:
        model = Arm
        ref_name = "StudyArm"
        fields = read_only_fields = ("id", *ARM_FIELDS)


class ItemSerializer(serializers.ModelSerializer[Item]):
    class Meta:
        model = Item
        fields = read_only_fields = ("id", *ITEM_FIELDS)

    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        # Declared here, since a serializer has an attribute of this name.
        if field_name == "fields":
            pair = serializers.ListField(child=serializers.CharField(), min_length=2, max_length=2)
            return serializers.ListField, {"child": pair, "help_text": "Pairs of a name and a value."}
        return super().build_standard_field(field_name, model_field)


@extend_schema_view(list=extend_schema(summary="List the arms"), retrieve=extend_schema(summary="Read an arm"))
class Arms(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Arm.objects.all()
    serializer_class = ArmSerializer
    filterset_fields = ["name"]
    role_to_post = Role.VIEWER

    @extend_schema(summary="Apply the arm's policy, without its noise", request=Advice, responses=ShownAdvice)
    @action(detail=True, methods=["post"])
    def apply(self, request: Request, **kwargs: Any) -> Response:
        arm = self.get_object()
        if arm.policy is None:
            raise ValidationError("This arm's trials were uploaded, so its policy is not known.")
        return Advice.of(request).shown_by(parse_policy(arm.policy))


@extend_schema_view(list=extend_schema(summary="List the items"), retrieve=extend_schema(summary="Read an item"))
class Items(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Item.objects.all()
    serializer_class = ItemSerializer
    filterset_fields = ["name", "kind"]

    @extend_schema(summary="Download an image item's stimulus", responses={(200, "image/*"): bytes})
    @action(detail=True)
    def image(self, request: Request, **kwargs: Any) -> FileResponse:
        image = self.get_object().image
        if not image:
            raise Http404
        return FileResponse(image.open())
