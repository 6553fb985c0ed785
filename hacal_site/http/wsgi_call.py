"""One call of the WSGI site: the request as it expects it, and its reply as a series of blocks."""

import sys
from typing import IO, Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

BLOCK_BYTES = 2**16


def environ_of(scope: Any, body: IO[bytes]) -> WSGIEnvironment:
    """`scope` is Granian's description of the request, and `body` has just been written in full."""
    environ: WSGIEnvironment = {}
    for name, value in scope.headers.items():
        # A client's X_Forwarded_For would otherwise be taken for the proxy's X-Forwarded-For.
        if "_" not in name:
            key = f"HTTP_{name.upper().replace('-', '_')}"
            environ[key] = f"{environ[key]},{value}" if key in environ else value
    host, _, port = scope.server.rpartition(":")
    environ |= {
        "REQUEST_METHOD": scope.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        # Counted, since Django takes a body that came in chunks, without a length, for an empty one.
        "CONTENT_LENGTH": str(body.tell()),
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "SERVER_NAME": host,
        "SERVER_PORT": port,
        "SERVER_PROTOCOL": f"HTTP/{scope.http_version}",
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
    body.seek(0)
    return environ


class Reply:
    """Calls the site. Making a reply, advancing it and closing it all block, so they belong in a thread."""

    def __init__(self, site: WSGIApplication, environ: WSGIEnvironment) -> None:
        self.block, self.is_complete = b"", False
        self._response = site(environ, self._start)
        self._parts = iter(self._response)
        # A generated reply, such as an export, does its work as it is read. A page or a file is ready.
        is_stream = getattr(self._response, "streaming", False)
        self.is_generated = is_stream and all(name != "Content-Length" for name, _ in self.headers)
        if not self.is_generated:
            self.advance()

    def _start(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self.status, self.headers = int(status[:3]), headers

    def advance(self) -> None:
        """Replace `block` with the next one."""
        self.block = b""
        for part in self._parts:
            self.block += part
            if len(self.block) >= BLOCK_BYTES:
                return
        self.is_complete = True
        self.close()

    def close(self) -> None:
        if hasattr(self._response, "close"):
            self._response.close()
