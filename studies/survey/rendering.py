"""From a screen to a response. The templates are Jinja's, which renders a trial several times faster than Django's."""

from collections.abc import MutableMapping
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.template import engines
from django.templatetags.static import static
from django.utils.translation import ngettext
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, nodes
from jinja2.visitor import NodeTransformer

from studies.models import Study
from studies.protocol.step import Screen
from studies.protocol.texts import translate

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    # The address is a participant's only credential, so no other site, cache or search engine may get it.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
}
# Back shows such a page from the browser's own store, and any other visit fetches it again.
KEPT_FOR_BACK = HEADERS | {"Cache-Control": "private, no-cache"}
# Where a form posts to, the step that it answers, what was last sent, and what was wrong with that.
BLANK_FORM = {"action": "", "step": 0, "sent": {}, "errors": {}}


class TranslateOnce(NodeTransformer):
    """Replaces each `_("...")` in a parsed template with its translation, which then costs no more than fixed text."""

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        match node:
            case nodes.Call(node=nodes.Name(name="_"), args=[nodes.Const(value=str(text))], kwargs=[]):
                return nodes.Const(translate(text), lineno=node.lineno, environment=node.environment)
        return self.generic_visit(node)


class SurveyEnvironment(Environment):
    def compile(self, source: Any, name: str | None = None, filename: str | None = None, *options: Any) -> Any:
        return super().compile(TranslateOnce().visit(self.parse(source, name, filename)), name, filename, *options)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Jinja copies the globals for every render, and its own ChainMap is several times slower to copy than a dict.
        return {**self.globals, **(d or {})}


@cache
def _environment() -> Environment:
    environment = SurveyEnvironment(
        loader=FileSystemLoader(engines["django"].template_dirs),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals = {"language": settings.LANGUAGE_CODE, "_": translate}
    environment.install_gettext_callables(translate, ngettext)  # type: ignore[attr-defined]
    environment.filters["static"] = static
    return environment


@cache
def template(name: str) -> Template:
    return _environment().get_template(f"survey/{name}.html")


def render_screen(screen: Screen, layout: str, values: dict[str, Any]) -> str:
    """`layout` names the template that the screen's own template extends."""
    frame = {"layout": template(layout), "title": screen.title, "notice": screen.notice}
    return template(screen.template).render(frame | screen.context | BLANK_FORM | values)


def respond(
    screen: Screen,
    study: Study | None = None,
    *,
    counts: bool = True,
    can_withdraw: bool = False,
    page: str = "",
    **form: Any,
) -> HttpResponse:
    around = {
        "study": study.title if study else "",
        "banner": "" if counts or study is None else study.kind,
        "can_withdraw": can_withdraw,
        "page": page,
    }
    html = render_screen(screen, "layout", around | form)
    # A refused form cannot be fetched again. The entry page could, but its new ticket would start a second run.
    headers = KEPT_FOR_BACK if form.get("errors") or form.get("ticket") else HEADERS
    return HttpResponse(html, status=screen.status, content_type="text/html; charset=utf-8", headers=headers)
