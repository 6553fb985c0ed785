import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase
from django.urls import Resolver404, resolve

from studies.survey.endings import message_screen
from studies.survey.rendering import respond

logger = logging.getLogger(__name__)


class SurveyShortcut:
    """Takes a survey request straight to its view, past the middleware for sessions, logins and static files."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if not request.path_info.startswith("/s/"):
            return self.get_response(request)
        try:
            match = request.resolver_match = resolve(request.path_info)
        except Resolver404:
            return self.get_response(request)
        try:
            return match.func(request, **match.kwargs)
        except (InterfaceError, OperationalError) as error:
            # Only the kind of error: its text can quote the statement, and so the private link.
            logger.warning("The survey could not use the database: %s", type(error.__cause__ or error).__name__)
            return respond(message_screen("unavailable"))
