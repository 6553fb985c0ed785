"""From a screen to a response. The templates are Jinja's, which renders a trial several times faster than Django's."""

from collections.abc import MutableMapping
from functools import cache
from typing import Any, cast

from django.http import HttpResponse
from django.template import engines
from django.templatetags.static import static
from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, nodes
from jinja2.visitor import NodeTransformer

from studies.models import Study
from studies.protocol.step import Screen
from studies.protocol.wording.language import Language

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
    """Fills in each `_("...")` and `language.NAME` of a parsed template, which then cost no more than fixed text."""

    def __init__(self, language: Language) -> None:
        self.language = language

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:
        match node:
            case nodes.Getattr(node=nodes.Name(name="language"), attr=name):
                return nodes.Const(getattr(self.language, name), lineno=node.lineno, environment=node.environment)
        return self.generic_visit(node)

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        match node:
            case nodes.Call(node=nodes.Name(name="_"), args=[nodes.Const(value=str(text))], kwargs=[]):
                translation = self.language.catalogue.get(text, text)
                return nodes.Const(translation, lineno=node.lineno, environment=node.environment)
        return self.generic_visit(node)


class SurveyEnvironment(Environment):
    def compile(self, source: Any, name: str | None = None, filename: str | None = None, *options: Any) -> Any:
        translated = TranslateOnce(cast(Language, self.globals["language"])).visit(self.parse(source, name, filename))
        return super().compile(translated, name, filename, *options)

    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        # Jinja copies the globals for every render, and its own ChainMap is several times slower to copy than a dict.
        return {**self.globals, **(d or {})}


@cache
def _environment(language: Language) -> Environment:
    """One for each language, so that each compiles its templates once."""
    environment = SurveyEnvironment(
        loader=FileSystemLoader(engines["django"].template_dirs),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals = {"language": language}
    environment.filters["static"] = static
    return environment


@cache
def template(name: str, language: Language) -> Template:
    return _environment(language).get_template(f"survey/{name}.html")


def render_screen(screen: Screen, layout: str, values: dict[str, Any]) -> str:
    """`layout` names the template that the screen's own template extends."""
    frame = {"layout": template(layout, screen.language), "title": screen.title, "notice": screen.notice}
    return template(screen.template, screen.language).render(frame | screen.context | BLANK_FORM | values)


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
        "records_activity": study and study.records_activity,
    }
    html = render_screen(screen, "layout", around | form)
    # A refused form cannot be fetched again. The entry page could, but its new ticket would start a second run.
    headers = KEPT_FOR_BACK if form.get("errors") or form.get("ticket") else HEADERS
    return HttpResponse(html, status=screen.status, content_type="text/html; charset=utf-8", headers=headers)
