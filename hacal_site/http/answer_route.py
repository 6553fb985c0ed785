"""Hands a participant's answer from Granian straight to a thread, once it has all arrived.

The gateway's event loop would add a tenth to the CPU of an answer, so answers use Granian's callbacks instead.
Every other request goes on to the gateway.
"""

import logging
import time
from asyncio import AbstractEventLoop
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any

from granian.rsgi.impl import AsyncIORSGIApp

from hacal_site.http import gateway
from hacal_site.http.wsgi_call import BLOCK_BYTES, Reply, environ_of

logger = logging.getLogger(__name__)


@dataclass
class Arrival:
    began: float
    stop_reading: Any = None


class AnswerRoute(AsyncIORSGIApp):
    def __init__(self, application: gateway.Gateway, loop: AbstractEventLoop, *options: Any) -> None:
        super().__init__(application, loop, *options)
        self.gateway, self.loop = application, loop
        # Whichever thread removes a request from here must reply to it.
        self.arriving: dict[Any, Arrival] = {}
        self._drop_stalled()

    def on_request(self, proto: Any, scope: Any) -> None:
        """Runs in Granian's network thread, like the two callbacks, so none of them may block."""
        if scope.path.startswith("/s/p/") and 0 < int(scope.headers.get("content-length", 0)) <= BLOCK_BYTES:
            arrival = self.arriving[proto] = Arrival(time.monotonic())
            arrival.stop_reading = proto.read(partial(self._arrived, proto, scope), partial(self._refuse, proto))
        else:
            super().on_request(proto, scope)

    def _arrived(self, proto: Any, scope: Any, data: bytes) -> None:
        if self.arriving.pop(proto, None):
            self.gateway.survey.start(partial(self._answer, proto, scope, data))

    def _answer(self, proto: Any, scope: Any, data: bytes) -> None:
        body = BytesIO()
        body.write(data)
        try:
            reply = Reply(self.gateway.site, environ_of(scope, body))
            page = reply.block
            while not reply.is_complete:
                reply.advance()
                page += reply.block
            proto.write_bytes(reply.status, reply.headers, page)
        except Exception:
            logger.exception("The reply to an answer could not be sent.")
        finally:
            proto.close()

    def _refuse(self, proto: Any) -> None:
        if self.arriving.pop(proto, None):
            gateway.CUT_SHORT.send(proto)
            proto.close()

    def _drop_stalled(self) -> None:
        self.loop.call_later(1, self._drop_stalled)
        for proto, arrival in self.arriving.copy().items():
            if time.monotonic() - arrival.began > gateway.CLIENT_TIMEOUT_SECONDS:
                self._refuse(proto)
                arrival.stop_reading()
