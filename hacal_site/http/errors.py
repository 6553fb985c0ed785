"""Errors that arise outside any view: JSON under /api/, and Django's own pages elsewhere."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from studies.api.error_format import Error


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed, too large, or for another host."
    return _api_error(request, 400, "invalid", detail) or defaults.bad_request(request, exception)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "There is no such route. /api/v1/docs/ lists them."
    return _api_error(request, 404, "not_found", detail) or defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    detail = "A fault in HACAL. The server's log has more."
    return _api_error(request, 500, "server_error", detail) or defaults.server_error(request)


def _api_error(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse | None:
    if not request.path_info.startswith("/api/"):
        return None
    return JsonResponse(Error(code=code, detail=detail, fields={}).model_dump(), status=status)
