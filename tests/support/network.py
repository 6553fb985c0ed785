"""A proxy in front of the live server, which can lose, hold or refuse requests in the same way for any browser."""

from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from urllib.parse import urlsplit


class Network(ThreadingHTTPServer):
    """`faults` maps the start of a path to "lost", "reply lost", "held", "502 once" or "404"."""

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), Relay)
        self.site, self.url = urlsplit(site).netloc, f"http://127.0.0.1:{self.server_port}"
        self.faults, self.requests, self.holding, self.let_go, self.is_closed = {}, [], Event(), Event(), False
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.is_closed = True
        self.let_go.set()
        self.shutdown()
        self.server_close()


class Relay(BaseHTTPRequestHandler):
    def do_GET(self):
        network, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        network.requests.append(self)
        start, fault = next((pair for pair in list(network.faults.items()) if self.path.startswith(pair[0])), ("", ""))
        if fault == "held":
            network.holding.set()
            network.let_go.wait()
        if fault == "502 once":
            del network.faults[start]
        if fault in ("502 once", "404"):
            return self.send_error(int(fault[:3]))
        if fault == "lost" or network.is_closed:
            return None
        with closing(HTTPConnection(network.site)) as site:
            site.request(self.command, self.path, body, dict(self.headers))
            reply = site.getresponse()
            content = reply.read()
        if fault != "reply lost":
            with suppress(ConnectionError):
                self.send_response_only(reply.status)
                for header in reply.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(content)
        return None

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
