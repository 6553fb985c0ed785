"""A study's items."""

from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request

from studies.api.base import StudyPart
from studies.models import Item
from studies.services.design.study_settings import ITEM_FIELDS


class ItemSerializer(serializers.ModelSerializer[Item]):
    is_practice = serializers.BooleanField(read_only=True)

    class Meta:
        model = Item
        fields = read_only_fields = ("id", *ITEM_FIELDS, "is_practice")

    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        # Declared here, since a serializer has an attribute of this name.
        if field_name == "fields":
            pair = serializers.ListField(child=serializers.CharField(), min_length=2, max_length=2)
            return serializers.ListField, {"child": pair, "help_text": "Pairs of a name and a value."}
        return super().build_standard_field(field_name, model_field)


@extend_schema_view(list=extend_schema(summary="List the items"), retrieve=extend_schema(summary="Read an item"))
class Items(ListModelMixin, RetrieveModelMixin, StudyPart):
    queryset = Item.objects.all()
    serializer_class = ItemSerializer
    filterset_fields = ["name", "kind", "role", "group"]

    @extend_schema(summary="Download an image item's stimulus", responses={(200, "image/*"): bytes})
    @action(detail=True)
    def image(self, request: Request, **kwargs: Any) -> FileResponse:
        image = self.get_object().image
        if not image:
            raise Http404
        return FileResponse(image.open())
