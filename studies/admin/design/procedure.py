"""The pages that participants meet, in order, and the editors for each."""

from functools import cached_property
from typing import Any, NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from analysis.errors import InputError
from studies.admin.design.screens import Draft, ScreensPage
from studies.admin.forms.procedure import BlockForm, BuiltInForm, QuestionnaireForm, label_of
from studies.admin.forms.question import KINDS, NewQuestionnaireForm, QuestionForm
from studies.admin.page import StudyPage
from studies.models import Study
from studies.models.conditions import FeedbackTiming
from studies.protocol.allocation import Allocation
from studies.protocol.checks.shortfalls import arm_shortfalls, item_shortfalls
from studies.protocol.plan import MAX_BLOCKS, Block
from studies.protocol.questions.own import MAX_QUESTIONS
from studies.protocol.spec import MAX_PAGES, parse_protocol
from studies.protocol.step import Page
from studies.protocol.wording.texts import TEXTS
from studies.services.design.allocation import study_allocation
from studies.services.design.procedure import (
    BLOCK,
    CHECK,
    QUESTIONNAIRE,
    USUAL_PAGES,
    Entry,
    Procedure,
    editing_procedure,
    questions_of,
)
from studies.services.items.item_contents import ItemContents

GONE = "This has been renamed or removed meanwhile."


def editor_url(study: Study, page: Entry) -> str:
    """A page that is only read is edited on the Texts page."""
    if page["kind"] in TEXTS:
        return f"{reverse('lab:texts', args=[study.slug])}#id_{page['kind']}"
    route = {BLOCK: "lab:block", QUESTIONNAIRE: "lab:questionnaire"}.get(page["kind"], "lab:built_in")
    return f"{reverse(route, args=[study.slug])}?name={page['name']}"


class PageRow(NamedTuple):
    page: Page
    summary: str
    url: str
    # The page that it would follow if it moved up or down by one. Empty where it cannot.
    up: str
    down: str
    is_own: bool
    can_go: bool


class ProcedurePage(StudyPage):
    title = "Procedure"
    template_name = "admin/lab/procedure.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        procedure, allocation = Procedure(self.study.protocol), study_allocation(self.study)
        pages, names = parse_protocol(self.study.protocol).pages, ["", "", *procedure.names, ""]
        rows = []
        for place, (page, entry) in enumerate(zip(pages, procedure.pages, strict=True)):
            up, down = (
                after if self.can_design and after and procedure.allows(entry, after) else ""
                for after in (names[place], names[place + 3])
            )
            is_own = page.kind in (BLOCK, QUESTIONNAIRE)
            can_go = not page.required and (page.kind != BLOCK or len(allocation.plan.blocks) > 1)
            summary = _summary(page, entry, allocation) if page.applies(self.study) else "Skipped in this study."
            rows.append(PageRow(page, summary, editor_url(self.study, entry), up, down, is_own, can_go))
        return super().get_context_data(
            rows=rows,
            switched_off={name: label_of(USUAL_PAGES[name]) for name in procedure.switched_off()},
            shortfalls=arm_shortfalls(allocation) + item_shortfalls(allocation) if allocation.arms else [],
            previewed=self.study.arms.order_by("-is_baseline", "pk").first()
            if all(allocation.sizes.values())
            else None,
            limits={"pages": MAX_PAGES, "blocks": MAX_BLOCKS, "questions": MAX_QUESTIONS},
        )

    def post(self, request: HttpRequest) -> HttpResponse:
        """Each button's value is an action and the names that it needs, separated by spaces."""
        with editing_procedure(self.study, request.user) as procedure:
            match request.POST.get("action", "").split():
                case ["move", name, after]:
                    procedure.move(name, after)
                    return redirect(f"{request.path}#page-{name}")
                case ["remove", name]:
                    procedure.remove(name)
                case ["switch_on", name]:
                    procedure.switch_on(name)
                case ["move_question", page, name, before]:
                    procedure.move_question(page, name, before)
                    return redirect(editor_url(self.study, procedure.page(page)))
                case ["remove_question", page, name]:
                    procedure.remove_question(page, name)
                    return redirect(editor_url(self.study, procedure.page(page)))
        return self.done("The procedure is saved.")


def _summary(page: Page, entry: Entry, allocation: Allocation) -> str:
    questions = questions_of(entry)
    if isinstance(page, Block):
        return _block_summary(page, allocation)
    if page.kind == "questionnaire" and entry.get("without"):
        return f"Without: {', '.join(entry['without']).replace('_', ' ')}."
    if not questions:
        return ""
    checks = sum(bool(question.get("expected")) for question in questions) if page.kind == QUESTIONNAIRE else 0
    scales = dict.fromkeys(question["scale"] for question in questions if question.get("scale"))
    parts = [f"{_counted(len(questions), 'question')} of your own", *(f"the scale {scale}" for scale in scales)]
    return "; ".join(parts + [_counted(checks, "attention check")] * bool(checks)) + "."


def _block_summary(block: Block, allocation: Allocation) -> str:
    parts = [
        _counted(allocation.trials_in(block), "training trial" if block.is_training else "trial"),
        block.item_group and f"items of the group {block.item_group}",
        not block.gives_advice and "no advice",
        block.feedback and f"feedback: {FeedbackTiming(block.feedback).label.lower()}",
        block.attention_trials and _counted(block.attention_trials, "attention check"),
        block.question and "a question after each trial",
    ]
    return "; ".join(str(part) for part in parts if part) + "."


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


class ProcedureEditor(ScreensPage):
    """Its form has `apply_to`, which changes a `Procedure` and returns the name of the page."""

    template_name = "admin/lab/page_editor.html"
    parent = "lab:procedure"

    @cached_property
    def procedure(self) -> Procedure:
        return Procedure(self.study.protocol)

    def named(self, kind: str = "", parameter: str = "name") -> Entry | None:
        return self.procedure.find(self.request.GET.get(parameter), kind)

    def before(self, page: Entry) -> str:
        return self.procedure.names[self.procedure.pages.index(page) - 1]

    def draft(self, draft: Draft, form: Any) -> None:
        procedure, name = Procedure(self.study.protocol), form.page["name"]
        if form.is_bound:
            name = form.apply_to(procedure)
        elif not procedure.find(name):
            procedure.add(form.page, form["after"].initial)
        draft.study.protocol, draft.pages = procedure.finished(), (name,)
        if not form.is_bound and isinstance(form, NewQuestionnaireForm):
            raise InputError("Write the first question, and it will appear here.")

    def show(self, form: Any, **context: Any) -> HttpResponse:
        page = self.procedure.find(form.page["name"], form.page["kind"]) if not form.is_new else None
        questions = questions_of(page or {})
        rows = [
            (each, KINDS[each["kind"]], earlier) for each, earlier in zip(questions, [None, *questions], strict=False)
        ]
        if self.is_gone(form) and not form.is_bound:
            raise InputError(GONE)
        return super().show(
            form,
            page=page,
            questions=rows,
            title=label_of(page) if page else self.title,
            is_gone=self.is_gone(form),
            max_questions=MAX_QUESTIONS,
            **context,
        )

    def is_gone(self, form: Any) -> bool:
        """Whether the address names something that no longer exists, so that the form would add it."""
        return bool(form.is_new and "name" in self.request.GET)

    def submit(self, form: Any) -> HttpResponseBase:
        if self.is_gone(form) and "as_new" not in self.request.POST:
            raise InputError(f"{GONE} Save again to add it as a new one.")
        with editing_procedure(self.study, self.request.user) as procedure:
            name = form.apply_to(procedure)
        if isinstance(form, QuestionForm):
            messages.success(self.request, "The question is saved.")
            return redirect(editor_url(self.study, procedure.page(name)))
        return self.done("The page is saved.", "lab:procedure")


class BlockPage(ProcedureEditor):
    """Edits the block that ?name= gives, or else adds one: a copy of ?like=, a ?training block, or a plain one."""

    title = "A new block"
    save = "Save the block"

    def make_form(self, *sent: Any) -> BlockForm:
        options: dict[str, Any] = {"procedure": self.procedure, "groups": ItemContents.of(self.study).groups}
        if page := self.named(BLOCK):
            return BlockForm(*sent, page=page, after=self.before(page), **options)
        blocks = [page for page in self.procedure.pages if page["kind"] == BLOCK]
        if "training" in self.request.GET:
            page = {"kind": BLOCK, "is_training": True, "gives_advice": False, "feedback": FeedbackTiming.TRIAL.value}
            page, after = page | {"name": self.procedure.free_page_name("training")}, self.before(blocks[0])
        else:
            like = self.named(BLOCK, "like")
            page = (like or {"kind": BLOCK}) | {"name": self.procedure.free_page_name("block", len(blocks) + 1)}
            after = (like or blocks[-1])["name"]
        return BlockForm(*sent, page=page, after=after, is_new=True, **options)


class QuestionnairePage(ProcedureEditor):
    title = "A new questionnaire"
    save = "Save the questionnaire"

    def make_form(self, *sent: Any) -> QuestionnaireForm | NewQuestionnaireForm:
        if page := self.named(QUESTIONNAIRE):
            return QuestionnaireForm(*sent, procedure=self.procedure, page=page, after=self.before(page))
        return NewQuestionnaireForm(*sent, procedure=self.procedure)


class BuiltInPage(ProcedureEditor):
    title = "A built-in page"
    save = "Save the page"

    def make_form(self, *sent: Any) -> BuiltInForm:
        page = self.procedure.page(self.request.GET.get("name", ""))
        return BuiltInForm(*sent, procedure=self.procedure, page=page, after=self.before(page))


class QuestionPage(ProcedureEditor):
    """On the page that ?page= gives, edits the question ?name=, or else adds one, which may be ?like= another."""

    title = "A question"
    save = "Save the question"
    template_name = "admin/lab/question.html"

    def make_form(self, *sent: Any) -> QuestionForm:
        page = self.procedure.page(self.request.GET.get("page", ""))
        if page["kind"] not in (BLOCK, QUESTIONNAIRE, CHECK):
            raise InputError("Questions of your own go in a questionnaire, in the check, or after a block's trials.")
        questions = {question["name"]: question for question in questions_of(page)}
        if question := questions.get(self.request.GET.get("name")):
            return QuestionForm(*sent, page=page, question=question, is_new=False)
        start = questions.get(self.request.GET.get("like"), {"kind": "choice" if page["kind"] == CHECK else "likert"})
        question = start | {"name": self.procedure.free_question_name(start.get("scale") or "question"), "text": ""}
        return QuestionForm(*sent, page=page, question=question, is_new=True)

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        page = kwargs["form"].page
        return super().get_context_data(back=editor_url(self.study, page), page_label=label_of(page), **kwargs)
