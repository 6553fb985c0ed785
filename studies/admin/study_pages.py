"""The pages for a study's settings and texts, and for the study as a whole."""

from tempfile import TemporaryFile
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect

from studies.admin.design.screens import Draft, ScreensPage
from studies.admin.forms.base import EditForm
from studies.admin.forms.study import CloneForm, SettingsForm, TextsForm
from studies.admin.page import EditPage, FormPage, StudyPage
from studies.models import Role, Study
from studies.models.conditions import AdviceSource
from studies.protocol.sequence import pages_of
from studies.protocol.wording.texts import PLACEHOLDERS, TEXTS
from studies.services.changes import values_of
from studies.services.design.editing import clone_study, delete_study, update_study
from studies.services.design.study_file import export_study
from studies.services.design.study_settings import FROZEN_FIELDS
from studies.services.items.norming import has_norms, read_norms, takes_norms
from studies.survey.printout import render_printout


class SettingsPage(EditPage):
    title = "Settings"
    template_name = "admin/lab/settings.html"

    def make_form(self, *sent: Any) -> EditForm:
        form = SettingsForm(*sent, study=self.study, user=self.request.user)
        form.lock(form.fields if not self.can_change else FROZEN_FIELDS if self.frozen else [])
        return form

    def submit(self, form: SettingsForm) -> HttpResponse:
        update_study(self.study, self.request.user, **form.changes)
        return self.done("The settings are saved.")


class TextsPage(ScreensPage):
    title = "Texts"
    template_name = "admin/lab/texts.html"
    extra_context = {"placeholders": PLACEHOLDERS}
    save = "Save the texts"

    def make_form(self, *sent: Any) -> TextsForm:
        return TextsForm(*sent, study=self.study)

    def draft(self, draft: Draft, form: TextsForm) -> None:
        if form.is_bound:
            draft.study.texts = form.applied_to(self.study.texts)
        draft.pages = tuple(page.name for page in pages_of(self.study) if page.kind in TEXTS)

    def submit(self, form: TextsForm) -> HttpResponse:
        update_study(self.study, self.request.user, texts=form.applied_to(self.study.texts))
        return self.done("The texts are saved.")


class ClonePage(FormPage):
    title = "Clone"
    template_name = "admin/lab/clone.html"
    role_to_read = Role.EDITOR

    def make_form(self, *sent: Any) -> CloneForm:
        initial = values_of(self.study, CloneForm.Meta.fields) | {"slug": f"{self.study.slug[:48]}-2"}
        if has_norms(self.study):
            initial["advice_source"] = AdviceSource.AI
        return CloneForm(data=sent[0] if sent else None, initial=initial)

    @transaction.atomic
    def submit(self, form: CloneForm) -> HttpResponse:
        keep_out = form.cleaned_data.pop("keep_out")
        clone = clone_study(self.study, user=self.request.user, **form.cleaned_data)
        if keep_out and clone.kind == self.study.kind:
            update_study(clone, self.request.user, keeps_out=[*clone.keeps_out.all(), self.study])
        messages.success(self.request, f"This is a new draft, cloned from {self.study}.")
        if takes_norms(clone, self.study):
            self._report_norms(clone)
        return redirect(clone)

    def _report_norms(self, clone: Study) -> None:
        norms = read_norms(clone, self.study, self.request.user)
        if norms.problems:
            messages.warning(self.request, f"The items have no advice yet. {norms.problems[0]}")
        else:
            messages.success(self.request, " ".join([f"Its advice comes from {self.study}.", *norms.notes]))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(has_norms=has_norms(self.study), **kwargs)


class Printout(StudyPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return HttpResponse(render_printout(self.study))


class StudyFileDownload(StudyPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        file = TemporaryFile()  # noqa: SIM115
        export_study(self.study, file)
        file.seek(0)
        return FileResponse(file, as_attachment=True, filename=f"{self.study.slug}-design.zip")


class DeletePage(StudyPage):
    title = "Delete"
    template_name = "admin/lab/delete.html"
    role_to_read = role_to_change = Role.OWNER

    def post(self, request: HttpRequest) -> HttpResponse:
        delete_study(self.study)
        messages.success(request, f"The study {self.study} is deleted.")
        return redirect("admin:index")
