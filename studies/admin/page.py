"""The base of every admin page that belongs to one study."""

from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.core.paginator import Page, Paginator
from django.db import transaction
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.views.generic import TemplateView

from analysis.errors import InputError
from studies.admin.navigation import navigation
from studies.admin.wording import reword_errors
from studies.models import Role
from studies.services.access import has_role, study_for
from studies.services.changes import is_frozen, lock_study
from studies.services.data.trial_import import takes_imports
from studies.services.items.editing import has_generated_items

ROWS_PER_PAGE = 50


class StudyPage(TemplateView):
    """Finds the study, checks the visitor's role, and shows a refused action as a message."""

    title = ""
    # The page to go to if this one cannot be shown.
    parent = "lab:home"
    role_to_read = Role.VIEWER
    role_to_change = Role.EDITOR

    @classmethod
    def at(cls, route: str, name: str) -> URLPattern:
        return path(route, admin.site.admin_view(cls.as_view()), name=name)

    def dispatch(self, request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
        reading = request.method in ("GET", "HEAD")
        self.study = study_for(request.user, slug, self.role_to_read if reading else self.role_to_change)
        try:
            return super().dispatch(request, **kwargs)
        except InputError as error:
            messages.error(request, str(error))
            return redirect(self.parent, slug) if reading else redirect(request.get_full_path())

    @cached_property
    def can_change(self) -> bool:
        return has_role(self.request.user, self.study, self.role_to_change)

    @cached_property
    def frozen(self) -> bool:
        return is_frozen(self.study)

    @cached_property
    def takes_imports(self) -> bool:
        return takes_imports(self.study)

    @cached_property
    def has_generated_items(self) -> bool:
        return has_generated_items(self.study)

    @property
    def can_design(self) -> bool:
        return self.can_change and not self.frozen

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        shared = {
            "study": self.study,
            "title": self.title,
            "tabs": navigation(self.study, self.request.path),
            "can_change": self.can_change,
        }
        return super().get_context_data(**admin.site.each_context(self.request) | shared | kwargs)

    def page_of(self, rows: QuerySet[Any], size: int = ROWS_PER_PAGE) -> "Page[Any]":
        return Paginator(rows, size).get_page(self.request.GET.get("page"))

    def done(self, message: str, page: str = "") -> HttpResponse:
        """Say what happened, and go to one of the study's pages, by default this one."""
        messages.success(self.request, message)
        return redirect(page, self.study.slug) if page else redirect(self.request.path)


class FormPage(StudyPage):
    """A page with one form. A refusal appears on the form, so that nothing typed is lost."""

    def make_form(self, *sent: Any) -> BaseForm:
        raise NotImplementedError

    def submit(self, form: Any) -> HttpResponseBase:
        raise NotImplementedError

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return self.show(self.make_form())

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        form = self.make_form(request.POST, request.FILES)
        try:
            if form.is_valid():
                return self.submit(form)
        except InputError as error:
            form.add_error(None, str(error))
        return self.show(form)

    def show(self, form: BaseForm, **context: Any) -> HttpResponse:
        reword_errors(form)
        return self.render_to_response(self.get_context_data(form=form, **context))


class EditPage(FormPage):
    """A page with an `EditForm`. The study is locked from when the form reads what is stored until it has saved."""

    @transaction.atomic
    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        self.study = lock_study(self.study)
        return super().post(request)
