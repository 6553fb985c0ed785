"""The real server and gateway around a tiny site, with a short time limit, one export at a time and no room on disk."""

from itertools import repeat

from django.http import HttpResponse, StreamingHttpResponse
from granian.rsgi import impl

from hacal_site.http import gateway
from hacal_site.http.answer_route import AnswerRoute

gateway.CLIENT_TIMEOUT_SECONDS, gateway.EXPORTS_AT_ONCE, gateway.RESERVED_DISK_BYTES = 0.5, 1, 2**60


def failing():
    yield bytes(100_000)
    raise ValueError


def site(environ, start_response):
    path = environ["PATH_INFO"]
    if path.endswith("/crash"):
        raise ValueError
    parts = {"/endless": repeat(bytes(100_000)), "/short": [b"whole"], "/failing": failing()}
    start_response("200 OK", [])
    if path in parts:
        return StreamingHttpResponse(parts[path])
    return HttpResponse(f"{path} {environ['QUERY_STRING']}".encode("latin-1"))


impl.AsyncIORSGIApp = AnswerRoute
application = gateway.Gateway(site, threads=1)
