"""The OpenAPI schema."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import OpenApiResponse, extend_schema_field
from rest_framework import serializers

from studies.api.error_format import Error

REFUSAL = OpenApiResponse(
    Error, "Bad input (400), no valid token (401), too low a role (403), not found (404), or too many requests (429)."
)
FAILURE = OpenApiResponse(Error, "A fault (500), or the database is away (503).")


class Schema(AutoSchema):
    def get_tags(self) -> list[str]:
        """Group routes by the part of the path after the study, such as `trials`, or else by the first part."""
        parts = self.path.strip("/").split("/")[2:]
        return [parts[2] if len(parts) > 2 else parts[0]]

    def _get_response_bodies(self, direction: Any = "response") -> dict[str, Any]:
        errors = {
            status: self._get_response_for_code(response, status, ["application/json"])
            for status, response in (("4XX", REFUSAL), ("5XX", FAILURE))
        }
        return super()._get_response_bodies(direction) | errors


def stored_json(shape: Any, **options: Any) -> serializers.JSONField:
    """A field that passes on stored JSON as it is, and tells the schema its pydantic model."""

    @extend_schema_field(shape)
    class StoredJSON(serializers.JSONField):
        pass

    return StoredJSON(read_only=True, **options)


@cache
def _document() -> bytes:
    return OpenApiJsonRenderer().render(SchemaGenerator().get_schema(public=True))


@require_safe
def schema_view(request: HttpRequest) -> HttpResponse:
    """The schema needs no token, so it is built once and cached."""
    return HttpResponse(_document(), content_type="application/json")
