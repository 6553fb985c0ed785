"""Joins Granian's asynchronous interface, RSGI, to the WSGI site, so that no thread ever waits for a client.

Granian receives and sends, and a slow client holds only a socket. A thread is given a request once all of it has
arrived, and makes a long reply one block at a time, as the client takes them.
"""

import asyncio
import shutil
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any, NamedTuple
from wsgiref.types import WSGIApplication

from granian.rsgi import RSGIProtocolClosed, RSGIReadError

from hacal_site.http.threads import ExportThread, Threads
from hacal_site.http.wsgi_call import BLOCK_BYTES, Reply, environ_of
from studies.api.error_format import Error

# A client that sends or takes nothing for this long is dropped.
CLIENT_TIMEOUT_SECONDS = 60
# The same limits are in docker/Caddyfile.
UPLOAD_PATHS = ("/admin/study/", "/admin/studies/", "/api/")
MAX_UPLOAD_BYTES = 510_000_000
MAX_BODY_BYTES = 3_000_000
# A large body waits on disk before anyone has checked who sent it. It must leave this much room for the database.
RESERVED_DISK_BYTES = 100_000_000
# An export under way holds about 7 MB, read or not. Further ones wait their turn, and hold almost nothing.
EXPORTS_AT_ONCE = 16


class Refusal(NamedTuple):
    """The reply to a request that did not arrive whole, and that the site therefore never sees."""

    status: int
    code: str
    detail: str

    def send(self, protocol: Any) -> None:
        error = Error(code=self.code, detail=self.detail, fields={})
        headers = [("Content-Type", "application/json"), ("Connection", "close")]
        protocol.write_str(self.status, headers, error.model_dump_json())


CUT_SHORT = Refusal(400, "invalid", "The request was cut short. Send it again.")
TOO_LARGE = Refusal(413, "too_large", "The request is too large. Send it in parts.")
DISK_FULL = Refusal(503, "unavailable", "The server's disk is too full to take this request.")


class Gateway:
    def __init__(self, site: WSGIApplication, threads: int) -> None:
        self.site = site
        # Each kind of work has its own threads, so that a silent bucket or a long import leaves the survey its own.
        # The threads never end, so each keeps one database connection and none is left behind.
        # The survey's work is brief, so it gets half as many. More would only compete for the GIL, at 4% more CPU.
        self.survey = Threads((threads + 1) // 2)
        self.pictures, self.staff = ThreadPoolExecutor(threads), ThreadPoolExecutor(threads)
        self.exports = ExportThread()
        self.export_places = asyncio.Semaphore(EXPORTS_AT_ONCE)

    async def __call__(self, scope: Any, protocol: Any) -> None:
        threads = self._threads_for(scope.path)
        with SpooledTemporaryFile(BLOCK_BYTES) as body:
            if refusal := await _receive(scope, protocol, body):
                refusal.send(protocol)
                return
            reply = await _run(threads, Reply, self.site, environ_of(scope, body))
            if reply.is_complete:
                protocol.write_bytes(reply.status, reply.headers, reply.block)
            elif reply.is_generated:
                writer = protocol.writer(reply.status, reply.headers)
                async with self.export_places:
                    await _stream(reply, writer, self.exports)
            else:
                await _stream(reply, protocol.writer(reply.status, reply.headers), threads)

    def _threads_for(self, path: str) -> Executor:
        if path.startswith("/s/i/"):
            return self.pictures
        return self.survey if path.startswith(("/s/", "/static/", "/healthz")) else self.staff


def _run(threads: Executor, function: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
    return asyncio.get_running_loop().run_in_executor(threads, function, *arguments)


async def _receive(scope: Any, protocol: Any, body: IO[bytes]) -> Refusal | None:
    limit = MAX_UPLOAD_BYTES if scope.path.startswith(UPLOAD_PATHS) else MAX_BODY_BYTES
    declared, reader, ended = int(scope.headers.get("content-length", 0)), protocol.reader(), False
    while not ended:
        if max(declared, body.tell()) > limit:
            return TOO_LARGE
        try:
            async with asyncio.timeout(CLIENT_TIMEOUT_SECONDS):
                part, ended = await reader.read()
        except (RSGIReadError, TimeoutError):
            return CUT_SHORT
        if body.tell() + len(part) > BLOCK_BYTES and shutil.disk_usage(gettempdir()).free < RESERVED_DISK_BYTES:
            return DISK_FULL
        body.write(part)
    return None


async def _stream(reply: Reply, writer: Any, threads: Executor) -> None:
    try:
        await _send(writer, reply.block)
        while not reply.is_complete:
            await _run(threads, reply.advance)
            await _send(writer, reply.block)
    except Exception as error:
        # Otherwise Granian would end the reply as if it were whole.
        writer.abort()
        await _run(threads, reply.close)
        if not isinstance(error, RSGIProtocolClosed | TimeoutError):
            raise


async def _send(writer: Any, block: bytes) -> None:
    # Granian limits the number of writes that it queues, not their size, so each must be small.
    for start in range(0, len(block), BLOCK_BYTES):
        async with asyncio.timeout(CLIENT_TIMEOUT_SECONDS):
            await writer.write_bytes(block[start : start + BLOCK_BYTES])
