"""Takes an answer straight from the web server to its view. Nearly every request that a site gets is one."""

import re
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.middleware.security import SecurityMiddleware

from studies.survey.views import answer

PRIVATE_PATH = re.compile(r"/s/p/([-\w]+)/", re.ASCII)
SHORT_LENGTH = re.compile(r"\d{1,4}", re.ASCII)


def with_fast_path(site: WSGIApplication) -> WSGIApplication:
    """An answer needs no session, login, routing or signal, and together those cost as much as the answer itself."""

    def view(request: HttpRequest) -> HttpResponse:
        return answer(request, request.META["survey.token"])

    secured = SecurityMiddleware(view)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["REQUEST_METHOD"] == "POST" and PRIVATE_PATH.fullmatch(environ["PATH_INFO"])
        if path and SHORT_LENGTH.fullmatch(environ.get("CONTENT_LENGTH", "")):
            environ["survey.token"] = path[1]
            request = WSGIRequest(environ)
            environ["wsgi.input"] = BytesIO(request.body)
            # An answer is safe to repeat. So after any fault it takes the usual way, which reconnects and reports.
            with suppress(Exception):
                response = secured(request)
                assert isinstance(response, HttpResponse)
                start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
                return [response.content]
        return site(environ, start_response)

    return application
