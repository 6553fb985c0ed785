"""Turns what a view raises into a reply in the API's error format."""

import logging
from typing import Any

import pydantic
from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import Http404
from rest_framework import exceptions, views
from rest_framework.response import Response

from analysis.errors import InputError
from analysis.tables.options import as_arguments
from studies.api.error_format import Error

logger = logging.getLogger(__name__)

MOST_FIELDS = 20


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    default_detail = "The database is busy or away. Send the request again in a moment."


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    known = _as_api_error(error)
    response = views.exception_handler(known, context)
    if response is not None and isinstance(known, exceptions.APIException):
        if isinstance(known.detail, dict):
            fields = {str(name): _sentence(causes) for name, causes in known.detail.items()}
            detail = " ".join(f"{name}: {cause.removesuffix('.')}." for name, cause in fields.items())
        else:
            fields, detail = {}, _sentence(known.detail)
        response.data = Error(code=known.default_code, detail=detail, fields=fields).model_dump()
    return response


def _sentence(causes: Any) -> str:
    return " ".join(map(str, causes)) if isinstance(causes, list) else str(causes)


def _as_api_error(error: Exception) -> Exception:
    match error:
        case InputError():
            return exceptions.ValidationError(as_arguments(str(error)))
        case Http404():
            return exceptions.NotFound()
        case PermissionDenied():
            return exceptions.PermissionDenied(str(error))
        case OperationalError() | InterfaceError():
            logger.warning("The database is busy or away.", exc_info=error)
            return Unavailable()
    return error


def field_errors(error: pydantic.ValidationError) -> exceptions.ValidationError:
    problems = error.errors(include_input=False)[:MOST_FIELDS]
    return exceptions.ValidationError({".".join(map(str, each["loc"])) or "body": each["msg"] for each in problems})
