"""A browser with no script and no cookies: it knows nothing but the forms that it finds."""

import secrets
from html import unescape
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin

from django.http import HttpResponse
from django.test import Client
from django.test.client import ClientHandler

from studies.models import Participant
from studies.survey.fast_path import with_fast_path


class Page(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.response, self.html = response, response.content.decode()
        self.text = unescape(self.html)
        self.forms, self.tags = [], []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        if tag == "form":
            self.forms.append({"action": attributes["action"], "inputs": []})
        elif tag in ("input", "textarea"):
            self.forms[-1]["inputs"].append(attributes)

    def attribute(self, name):
        return next((attributes[name] for _, attributes in self.tags if name in attributes), None)

    def between(self, start, end="<"):
        return unescape(self.html.partition(start)[2].partition(end)[0])

    @property
    def title(self):
        return self.between("<title>")

    @property
    def sides(self):
        return self.between('class="left">'), self.between('class="right">')

    def filled(self, form=0, **answers):
        """Sliders are moved to 40, and the first of each set of radio buttons is chosen."""
        data = {}
        for field in self.forms[form]["inputs"]:
            if field.get("type") != "checkbox":
                data.setdefault(field["name"], "40" if field.get("type") == "range" else field.get("value", ""))
        return data | answers


def prolific_ids(**ids):
    return {"PROLIFIC_PID": secrets.token_hex(12), "STUDY_ID": "a" * 24, "SESSION_ID": secrets.token_hex(12)} | ids


class ProductionHandler(ClientHandler):
    """Sends answers down the fast path, as the web server does. Other requests get the test client's handling."""

    def __call__(self, environ):
        handled, started = [], []

        def site(environ, start_response):
            handled.append(ClientHandler.__call__(self, environ))
            return []

        body = b"".join(with_fast_path(site)(environ, lambda *status_and_headers: started.extend(status_and_headers)))
        if handled:
            return handled[0]
        response = HttpResponse(body, status=int(started[0][:3]), headers=dict(started[1]))
        response.wsgi_request = None
        return response


class Walker:
    def __init__(self, path, *, keeps_cookies=False, **headers):
        self.keeps_cookies = keeps_cookies
        self.client = Client(headers=headers)
        self.client.handler = ProductionHandler(enforce_csrf_checks=True)
        self.path, self.seen = path, []
        self.reload()

    def _arrive(self, response):
        # Only the Start button, which leads to a private link, may offer a cookie.
        assert not response.cookies or not self.path.startswith("/s/p/") or response.status_code == 303
        if not self.keeps_cookies:
            self.client.cookies.clear()
        if response.status_code in (302, 303):
            self.path = response["Location"]
            return self.reload()
        self.page = Page(response)
        self.seen.append(self.page)
        return self.page

    def visit(self, path):
        self.path = path
        return self.reload()

    def reload(self):
        return self._arrive(self.client.get(self.path))

    def post(self, data, path=None):
        body = urlencode(data)
        return self._arrive(self.client.post(path or self.path, body, "application/x-www-form-urlencoded"))

    def submit(self, form=0, **answers):
        return self.post(self.page.filled(form, **answers), self.page.forms[form]["action"])

    def go_to(self, page, **answers):
        while self.participant.page != page:
            assert self.page.forms and len(self.seen) < 400, self.page.title
            self.submit(**answers)
        return self

    def finish(self, **answers):
        while self.page.forms:
            assert len(self.seen) < 400, self.page.title
            self.submit(**answers)
        return self

    def withdraw(self):
        confirmation = Page(self.client.get(urljoin(self.path, self.page.between('<a href="', '">Withdraw'))))
        return self.post({}, confirmation.forms[0]["action"])

    @property
    def participant(self):
        return Participant.objects.get(token=self.path.split("/")[3])


def enter(study, headers=None, **ids):
    return Walker(f"/s/{study.slug}/?{urlencode(prolific_ids(**ids))}", **headers or {})
