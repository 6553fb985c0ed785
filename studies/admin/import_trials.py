"""Importing trials that were collected elsewhere."""

from contextlib import nullcontext
from functools import cached_property
from http import HTTPStatus
from typing import Any

from django.contrib import admin, messages
from django.forms.utils import ErrorDict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.generic import FormView

from analysis.errors import InputError
from studies.admin.forms.trial_table import ImportedStudyForm, TrialTableForm
from studies.admin.wording import reword_errors
from studies.models import Role, Study
from studies.services.access import study_for
from studies.services.data.trial_import import deleted_on_failure, new_imported_study, outcome_of, store_trials


class ImportTrialsPage(FormView):
    """Makes a study of a file or, with ?study=SLUG, adds the file to that one.

    The file stays in the browser until it is imported, so the server has nothing to keep or to erase.
    """

    template_name = "admin/lab/import_trials.html"

    @cached_property
    def target(self) -> Study | None:
        slug = self.request.GET.get("study")
        return study_for(self.request.user, slug, Role.EDITOR) if slug else None

    def get_form_class(self) -> Any:
        return TrialTableForm if self.target else ImportedStudyForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**admin.site.each_context(self.request), title="Import trials", **kwargs)

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "list_columns" not in request.POST:
            return super().post(request, *args, **kwargs)
        form = self.get_form()
        # Nothing is being saved yet, so nothing is wrong yet.
        form._errors = ErrorDict()
        return self.render_to_response(self.get_context_data(form=form))

    def form_valid(self, form: TrialTableForm) -> HttpResponse:
        try:
            study = self._import(form)
        except InputError as error:
            form.add_error(None, str(error))
            return self.form_invalid(form)
        if "by_script" in self.request.POST:
            # A script that followed a redirect would use up the message.
            return HttpResponse(status=HTTPStatus.CREATED, headers={"Location": study.get_absolute_url()})
        return redirect(study)

    def form_invalid(self, form: TrialTableForm) -> HttpResponse:
        reword_errors(form)
        return super().form_invalid(form)

    def _import(self, form: TrialTableForm) -> Study:
        trials, user, given = form.read(), self.request.user, form.cleaned_data
        study = self.target or new_imported_study(user, given["slug"], given["kind"], given["title"])
        with nullcontext() if self.target else deleted_on_failure(study):
            added = store_trials(study, trials, user)
        messages.success(self.request, outcome_of(trials, added))
        return study
