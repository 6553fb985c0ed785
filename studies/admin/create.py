"""The ways to start a study. Any member of staff may, and then owns it."""

from typing import Any

from django.contrib import admin
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.generic import FormView

from analysis.errors import InputError
from studies.admin.forms.study import NewStudyForm, StudyFileForm
from studies.admin.wording import reword_errors
from studies.models import Study
from studies.services.design.editing import create_study
from studies.services.design.study_file import import_study
from studies.services.items.generated.pool import add_generated_items


class NewStudyPage(FormView):
    template_name = "admin/lab/new.html"
    form_class: Any = NewStudyForm
    title = "New study"
    button = "Create the draft"
    introduction = (
        "Choose the design that is nearest to yours. You can change all of it until someone takes part. "
        "It comes with generated items, so that you can preview it before you upload your own."
    )

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**admin.site.each_context(self.request), title=self.title, **kwargs)

    @transaction.atomic
    def create(self, **given: Any) -> Study:
        study = create_study(user=self.request.user, **given)
        add_generated_items(study, self.request.user)
        return study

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
