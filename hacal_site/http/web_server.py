"""Granian's master process, and what each of its web processes loads."""

import gc
import os
import resource
from functools import partial

from django.conf import settings
from django.db import connection
from granian import Granian
from granian.constants import HTTPModes, Interfaces, Loops
from granian.log import LogLevels
from granian.rsgi import impl

from hacal_site.http.answer_route import AnswerRoute
from hacal_site.http.gateway import Gateway
from hacal_site.runtime.orphans import exit_with_parent
from hacal_site.runtime.sqlite.wal import keep_wal_empty

# Every client needs a socket, and the usual limit of open files is 1,024, or 256 on macOS.
OPEN_FILES = 10_240


def run_web_server(host: str, port: int, workers: int, threads: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, OPEN_FILES)), hard))
    Granian(
        "hacal",
        address=host,
        port=port,
        workers=workers,
        interface=Interfaces.RSGI,
        loop=Loops.uvloop,
        http=HTTPModes.http1,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        # A burst waits its turn. By default it would be refused after a second.
        backlog=4096,
        backpressure=OPEN_FILES,
    ).serve(target_loader=partial(_load_site, os.getpid(), threads), wrap_loader=False)


def _load_site(master_id: int, threads: int) -> Gateway:
    """Runs in each new web process."""
    exit_with_parent(master_id)
    from hacal_site.wsgi import application  # noqa: PLC0415  (the master serves no request)

    if settings.EMBEDDED_DATABASE:
        keep_wal_empty(connection.settings_dict["NAME"])
    # No thread runs during a garbage collection, so collect less often, and skip everything imported so far.
    gc.freeze()
    gc.set_threshold(20_000)
    # Granian wraps the gateway in the class of this name, and has no option for choosing another.
    impl.AsyncIORSGIApp = AnswerRoute  # type: ignore[misc]
    return Gateway(application, threads)
