"""Send an answer straight from the web server to its view. Nearly every request that a site gets is an answer.

An answer needs no session, login, routing or signal, and together those cost as much CPU as the answer itself.
"""

import logging
import re
from collections.abc import Iterable
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpRequest, HttpResponse
from django.middleware.security import SecurityMiddleware

from studies.survey.views import answer

logger = logging.getLogger(__name__)

PRIVATE_PATH = re.compile(r"/s/p/([-\w]+)/", re.ASCII)
SHORT_LENGTH = re.compile(r"\d{1,4}", re.ASCII)


def with_fast_path(site: WSGIApplication) -> WSGIApplication:
    def view(request: HttpRequest) -> HttpResponse:
        return answer(request, request.META["survey.token"])

    secured = SecurityMiddleware(view)

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ["REQUEST_METHOD"] == "POST" and PRIVATE_PATH.fullmatch(environ["PATH_INFO"])
        if not path or not SHORT_LENGTH.fullmatch(environ.get("CONTENT_LENGTH", "")):
            return site(environ, start_response)
        environ["survey.token"] = path[1]
        request = WSGIRequest(environ)
        environ["wsgi.input"] = BytesIO(request.body)
        try:
            response = secured(request)
        except Exception:
            # An answer is safe to repeat, and Django's own handler replaces a broken database connection.
            logger.warning("An answer failed on the fast path, and is being tried again.", exc_info=True)
            return site(environ, start_response)
        assert isinstance(response, HttpResponse)
        start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
        return [response.content]

    return application
