"""Reading request bodies."""

from collections.abc import Mapping
from typing import IO, Any, Self

import pydantic
from pydantic_core import from_json
from rest_framework import parsers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from studies.api.errors import TooLarge, field_errors

MAX_JSON_BYTES = 50_000_000


def data_of(request: Request, limit: int = MAX_JSON_BYTES) -> Any:
    if int(request.META.get("CONTENT_LENGTH") or 0) > limit:
        raise TooLarge(f"The request is larger than the limit of {limit // 10**6:,} MB. Send it in parts.")
    return request.data


class JSONParser(parsers.BaseParser):
    """Faster than DRF's parser. It also refuses very deep nesting and invalid Unicode, which would crash later code."""

    media_type = "application/json"

    def parse(
        self, stream: IO[bytes], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return from_json(stream.read(), allow_inf_nan=False)
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}.") from None


class Body(pydantic.BaseModel):
    # A misspelt field is refused, since ignoring it would change the result.
    model_config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)

    @classmethod
    def of(cls, request: Request) -> Self:
        try:
            return cls.model_validate(data_of(request))
        except pydantic.ValidationError as error:
            raise field_errors(error) from None
