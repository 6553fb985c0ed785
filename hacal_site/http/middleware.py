from collections.abc import Callable

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase, HttpResponsePermanentRedirect
from django.middleware import common

Handler = Callable[[HttpRequest], HttpResponseBase]


def client_address(get_response: Handler) -> Handler:
    """Behind proxies, put the client's own address in REMOTE_ADDR, where every throttle looks for it."""
    if not settings.PROXIES:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponseBase:
        # Each of our proxies appends one address. The client could have forged any before those.
        if forwarded := request.META.get("HTTP_X_FORWARDED_FOR"):
            request.META["REMOTE_ADDR"] = forwarded.split(",")[-settings.PROXIES :][0].strip()
        return get_response(request)

    return middleware


class RedirectKeepingBody(HttpResponsePermanentRedirect):
    status_code = 308


class CommonMiddleware(common.CommonMiddleware):
    # After a 301, a client repeats an upload that lacked its final slash as a GET, and takes the 200 for success.
    response_redirect_class = RedirectKeepingBody
