"""The ways to start a study. Any member of staff may, and then owns it."""

from contextlib import nullcontext
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.generic import FormView

from analysis.errors import InputError
from analysis.tables.trial_table import read_trials
from studies.admin.forms.study import ImportedStudyForm, NewStudyForm, StudyFileForm, TrialTableForm
from studies.admin.wording import reword_errors
from studies.models import Role, Study
from studies.services.access import study_for
from studies.services.data.trial_import import deleted_on_failure, new_imported_study, store_trials
from studies.services.design.editing import create_study
from studies.services.design.study_file import import_study


class NewStudyPage(FormView):
    template_name = "admin/lab/new.html"
    form_class: Any = NewStudyForm
    title = "New study"
    button = "Create the draft"
    introduction = (
        "It starts with two answers on a slider, advice said to be 80% accurate, "
        "and a bonus for the first answer. You can change all of that until someone takes part."
    )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**admin.site.each_context(self.request), title=self.title, **kwargs)

    def create(self, **given: Any) -> Study:
        return create_study(user=self.request.user, **given)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            return redirect(self.create(**form.cleaned_data))
        except InputError as error:
            form.add_error(None, str(error))
            return self.form_invalid(form)

    def form_invalid(self, form: Any) -> HttpResponse:
        reword_errors(form)
        return super().form_invalid(form)


class ImportStudyPage(NewStudyPage):
    form_class = StudyFileForm
    title = "Import a study"
    introduction = "A study file holds a design with its items, stimuli and arms. It becomes a new draft."

    def create(self, **given: Any) -> Study:
        return import_study(user=self.request.user, **given)


class ImportTrialsPage(NewStudyPage):
    """Makes a study of a file or, with ?study=SLUG, adds the file to that one."""

    title = "Import trials"
    button = "Import"

    @cached_property
    def target(self) -> Study | None:
        slug = self.request.GET.get("study")
        return study_for(self.request.user, slug, Role.EDITOR) if slug else None

    def get_form_class(self) -> Any:
        return TrialTableForm if self.target else ImportedStudyForm

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        outcome = (
            f"The file's trials are added to {self.target}. Any that it already has are left as they are."
            if self.target
            else "Trials that were collected elsewhere become a study that you can analyse."
        )
        self.introduction = (
            f"{outcome} The table needs the columns participant, label, response_1, advice and response_2."
        )
        return super().get_context_data(**kwargs)

    def create(self, **given: Any) -> Study:
        table, options = given.pop("table"), {name: given.pop(name) or None for name in ("scale", "positive_label")}
        trials = read_trials(table.read(), table.name, **options)
        study = self.target or new_imported_study(self.request.user, **given)
        with nullcontext() if self.target else deleted_on_failure(study):
            added = store_trials(study, trials, self.request.user)
        messages.success(self.request, f"Added {added:,} of the file's {len(trials):,} trials.")
        return study
