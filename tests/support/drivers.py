"""Debian's Firefox and WebKit, by the standard protocols. Playwright can drive only its own builds of them."""

import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import requests
import websocket

from tests.support.processes import free_port

PATIENCE = 20


class DriverError(Exception):
    pass


def eventually(attempt):
    """The first true result. An error counts as false, since a browser may be starting or between pages."""
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            if result := attempt():
                return result
        except (DriverError, OSError):
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "The browser never got there."
        time.sleep(0.01)


@contextmanager
def _running(command, home):
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")} | {"HOME": str(home)}
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


class Firefox:
    """Over WebDriver BiDi, which needs no separate driver."""

    def __init__(self, port):
        self.ids = count()
        address = f"ws://127.0.0.1:{port}/session"
        self.socket = eventually(lambda: websocket.create_connection(address, 2 * PATIENCE, suppress_origin=True))
        self.send("session.new", capabilities={})

    @classmethod
    @contextmanager
    def launch(cls, home):
        port = free_port()
        with _running(["firefox-esr", "--headless", "--profile", home, "--remote-debugging-port", str(port)], home):
            yield cls(port)

    def send(self, method, **params):
        sent = next(self.ids)
        self.socket.send(json.dumps({"id": sent, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv())).get("id") != sent:
            pass
        if reply["type"] == "error":
            raise DriverError(reply["message"])
        return reply["result"]

    def open(self):
        return self.send("browsingContext.create", type="window")["context"]

    def close(self, window):
        self.send("browsingContext.close", context=window)

    def navigate(self, window, url):
        self.send("browsingContext.navigate", context=window, url=url, wait="complete")

    def leave(self, window, way):
        self.run(window, "String(location.reload())" if way == "refresh" else f"String(history.{way}())")

    def run(self, window, promise):
        reply = self.send("script.evaluate", target={"context": window}, expression=promise, awaitPromise=True)
        if reply["type"] == "exception":
            raise DriverError(reply["exceptionDetails"]["text"])
        return reply["result"]["value"]

    def perform(self, window, source):
        self.send("input.performActions", context=window, actions=[source])

    def resize(self, window, size):
        self.send("browsingContext.setViewport", context=window, viewport=size)

    def screenshot(self, window):
        return self.send("browsingContext.captureScreenshot", context=window)["data"]


class WebKit:
    """WebKitGTK's MiniBrowser on a virtual screen, over classic WebDriver."""

    def __init__(self, port):
        self.url, self.http, self.window = f"http://127.0.0.1:{port}/session", requests.Session(), None
        self.http.trust_env = False
        options = {
            "binary": str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))),
            "args": ["--automation"],
        }
        session = eventually(lambda: self.send("", capabilities={"alwaysMatch": {"webkitgtk:browserOptions": options}}))
        self.url += f"/{session['sessionId']}"
        self.first = self.send("/window", method="GET")
        # The driver times scripts by the page's clock, which tests wind forward.
        self.send("/timeouts", script=2**31 - 1)

    @classmethod
    @contextmanager
    def launch(cls, home):
        port, screen = free_port(), ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1200x24"]
        with _running([*screen, "WebKitWebDriver", f"--port={port}"], home):
            yield cls(port)

    def send(self, path, window=None, method="POST", **body):
        if window and window != self.window:
            self.send("/window", handle=window)
            self.window = window
        reply = self.http.request(method, self.url + path, json=body if method == "POST" else None, timeout=PATIENCE)
        if not reply.ok:
            raise DriverError(reply.text)
        return reply.json()["value"]

    def open(self):
        return self.send("/window/new", self.first, type="window")["handle"]

    def close(self, window):
        self.send("/window", window, "DELETE")

    def navigate(self, window, url):
        self.send("/url", window, url=url)

    def leave(self, window, way):
        self.send(f"/{way}", window)

    def run(self, window, promise):
        return self.send("/execute/sync", window, script=f"return {promise}", args=[])

    def perform(self, window, source):
        self.send("/actions", window, actions=[source])

    def resize(self, window, size):
        """The toolbar keeps the window about 450 pixels wide at the least."""
        toolbar = self.run(window, "outerHeight - innerHeight")
        self.send("/window/rect", window, width=size["width"], height=size["height"] + toolbar)
        eventually(lambda: self.run(window, "innerHeight") == size["height"])

    def screenshot(self, window):
        return self.send("/screenshot", window, "GET")
