"""From a screen to a response. The templates are Jinja's, which renders a trial several times faster than Django's."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.template import engines
from django.templatetags.static import static
from django.utils.translation import gettext
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from jinja2.ext import Extension

from studies.models import Study

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # The address is a participant's key, so it goes to no other site, cache or search engine.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}

# A site speaks one language, so each sentence is looked up once.
translate = cache(gettext)


@dataclass
class Screen:
    template: str
    title: str
    context: dict[str, Any] = field(default_factory=dict)
    notice: str = ""
    status: int = 200

    def render(self, **form: Any) -> str:
        """`form` may give the address and step to post to, what was sent, and what was wrong with it."""
        blank = {"action": "", "step": 0, "sent": {}, "errors": {}}
        return render(self.template, title=self.title, notice=self.notice, **self.context | blank | form)


class Translation(Extension):
    """Translates each `_("...")` as its template is compiled, so that it costs no more than fixed text."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return re.sub(r'\b_\("([^"]*)"\)', lambda call: repr(gettext(call[1])), source)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(engines["django"].template_dirs),
        extensions=[Translation],
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals = {"language": settings.LANGUAGE_CODE}
    environment.filters["static"] = static
    return environment


@cache
def _template(name: str) -> Template:
    return _environment().get_template(f"survey/{name}.html")


def render(template: str, **context: Any) -> str:
    return _template(template).render(context)


def respond(
    screen: Screen, study: Study | None = None, *, counts: bool = True, can_withdraw: bool = False, **form: Any
) -> HttpResponse:
    banner = "" if counts or study is None else study.kind
    before, end_tag, after = _layout(screen.title, study.title if study else "", banner, can_withdraw)
    html = "".join([before, screen.render(**form), end_tag, after])
    return HttpResponse(html, status=screen.status, content_type="text/html; charset=utf-8", headers=HEADERS)


@lru_cache(maxsize=1024)
def _layout(title: str, study: str, banner: str, can_withdraw: bool) -> tuple[str, str, str]:
    return render("layout", title=title, study=study, banner=banner, can_withdraw=can_withdraw).rpartition("</main>")
