"""When a client breaks off, the server just ends the body early, and half a form would pass for all of it."""

import io
from collections.abc import Iterable
from typing import Any
from wsgiref.types import InputStream, StartResponse, WSGIApplication, WSGIEnvironment

from django.core.exceptions import BadRequest


class _WholeBody(io.RawIOBase):
    def __init__(self, stream: InputStream, length: int) -> None:
        self.stream, self.left = stream, length

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        part = self.stream.read(min(len(buffer), self.left)) if self.left else b""
        if self.left and not part:
            raise BadRequest("The request was cut short.")
        self.left -= len(part)
        buffer[: len(part)] = part
        return len(part)


def refusing_cut_bodies(site: WSGIApplication) -> WSGIApplication:
    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if length := environ.get("CONTENT_LENGTH"):
            environ["wsgi.input"] = io.BufferedReader(_WholeBody(environ["wsgi.input"], int(length)))
        return site(environ, start_response)

    return application
