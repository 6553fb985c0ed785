"""Log lines that identify no participant: they name routes, not paths, and errors, not the values in them."""

import logging
import re
import traceback

from django.core.exceptions import DisallowedHost, ImproperlyConfigured
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest

# The messages of these errors are about the machine or the code. Any other error may quote a row or a link.
IMPERSONAL_ERRORS = (
    OperationalError,
    InterfaceError,
    OSError,
    MemoryError,
    ImportError,
    NameError,
    ImproperlyConfigured,
    DisallowedHost,
)
# Finds a survey link, a Prolific id or PostgreSQL's quotation of a row, in text that a library has put together.
PERSONAL_TEXT = re.compile(r"(?<=/s/)\S+|\b[0-9a-fA-F]{24}\b|(?<=DETAIL: ).*")


class PrivateFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        request = getattr(record, "request", None)
        if isinstance(request, HttpRequest):
            route = request.resolver_match.route if request.resolver_match else "(no route)"
            message = f"{getattr(record, 'status_code', '')} for {request.method} {route}"
        else:
            message = _hidden(record.getMessage())
        lines = [f"{self.formatTime(record)} {record.levelname} {record.name}: {message}\n"]
        if record.exc_info and record.exc_info[1]:
            lines += _trace(record.exc_info[1])
        return "".join(lines).rstrip()


def _hidden(text: str) -> str:
    return PERSONAL_TEXT.sub("[hidden]", text)


def _trace(last: BaseException) -> list[str]:
    chain = [last]
    while (cause := chain[0].__cause__ or chain[0].__context__) and cause not in chain:
        chain.insert(0, cause)
    lines = []
    for error in chain:
        message = _hidden(str(error)) if isinstance(error, IMPERSONAL_ERRORS) else "[hidden]"
        frames = traceback.format_tb(error.__traceback__)
        lines += ["Traceback (most recent call last):\n", *frames, f"{type(error).__name__}: {message}\n"]
    return lines
