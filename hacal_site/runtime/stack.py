"""The web server, a worker, the scheduler and, with a token, Prolific's worker, as children of one process."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from argparse import ArgumentParser
from typing import Self

from django.conf import settings

from analysis.errors import InputError
from hacal_site.runtime.orphans import PARENT_VARIABLE

# SIGTERM would have a worker finish its job first. The job runs again after a restart, so it need not.
# The scheduler has no state to save, and prints a traceback if a gentler signal follows the terminal's Ctrl+C.
STOP_SIGNALS = {
    "web": signal.SIGTERM,
    "worker": signal.SIGQUIT,
    "scheduler": signal.SIGKILL,
    "prolific": signal.SIGTERM,
}


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
    parser.add_argument("--port", type=int, default=8000, help="the port to listen on (default: 8000)")


def address(host: str, port: int) -> str:
    """Where a browser on this machine finds the server."""
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


def available_port(host: str, port: int) -> int:
    """Check that the port is free, or choose one for 0. Granian would quietly share a port that is taken."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return probe.getsockname()[1]
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}. Choose another with --port.") from error


class Stack:
    """Inside its `with` block they all run, and one that dies is started again."""

    def __init__(self, host: str, port: int) -> None:
        self.host, self.port = host, available_port(host, port)
        self.url = address(host, self.port)
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._restart_the_dead, daemon=True)

    def _start(self, name: str) -> subprocess.Popen[bytes]:
        options = ["--host", self.host, "--port", str(self.port)] if name == "web" else []
        command = [sys.executable, "-P", "-m", "hacal_site", name, *options]
        return subprocess.Popen(
            command, env=os.environ | {PARENT_VARIABLE: str(os.getpid())}, stdout=subprocess.DEVNULL
        )

    def _restart_the_dead(self) -> None:
        while not self._stopping.wait(2):
            for name, child in self._children.items():
                if child.poll() is not None:
                    print(f"The {name} process stopped. Starting it again.", file=sys.stderr)
                    self._children[name] = self._start(name)

    def wait_until_listening(self) -> None:
        while self._children["web"].poll() is None:
            try:
                socket.create_connection((self.host, self.port), timeout=1).close()
                return
            except OSError:
                time.sleep(0.1)
        raise InputError("The web server could not start. Its message is above.")

    def wait_until_interrupted(self) -> None:
        print("Press Ctrl+C to stop.", flush=True)
        self._watcher.join()

    def __enter__(self) -> Self:
        for interruption in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            # Under nohup, a closed terminal must not end a study.
            if interruption != signal.SIGHUP or signal.getsignal(interruption) != signal.SIG_IGN:
                signal.signal(interruption, lambda *_: sys.exit())
        names = [name for name in STOP_SIGNALS if name != "prolific" or settings.PROLIFIC_TOKEN]
        self._children = {name: self._start(name) for name in names}
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stopping.set()
        self._watcher.join()
        for name, child in self._children.items():
            # With the folder broker a worker has no pool, and Celery answers SIGQUIT in mid-task with a traceback.
            has_no_pool = name == "worker" and settings.CELERY_BROKER_URL.startswith("filesystem:")
            child.send_signal(signal.SIGKILL if has_no_pool else STOP_SIGNALS[name])
        for child in self._children.values():
            try:
                child.wait(10)
            except subprocess.TimeoutExpired:
                child.kill()
