from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from studies.admin.dry_run import LISTED, DryRunPage
from studies.admin.forms.base import table_field
from studies.admin.prolific_api import DraftForm, act, api_context
from studies.models import Role
from studies.services.prolific.drafts import require_api, uses_api
from studies.services.recruiters.prolific import import_export, match_export, remedy_for, status_differences
from studies.services.recruiters.prolific_export import read_prolific_export


class ExportForm(forms.Form):
    table = table_field("Prolific's demographic export")


class ProlificPage(DryRunPage):
    title = "Prolific"
    template_name = "admin/lab/prolific.html"
    role_to_read = Role.VIEWER

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        revoked = self.study.participants.counted().filter(consent_revoked=True).count()
        rows = self.page_of(status_differences(self.study).select_related("bonus"))
        return super().get_context_data(
            rows=rows,
            remedies=[(person, remedy_for(person)) for person in rows],
            revoked=revoked,
            api=api_context(self.study) if uses_api(self.study) else None,
            **{"draft_form": DraftForm(study=self.study)} | kwargs,
        )

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "action" not in request.POST:
            return super().post(request)
        require_api(self.study)
        if request.POST["action"] != "draft":
            return self.done(act(request, self.study))
        form = DraftForm(request.POST, study=self.study)
        if not form.save(request):
            return self.show(self.make_form(), draft_form=form)
        return self.done("HACAL is making the draft. Check it on Prolific, and publish it there.")

    def make_form(self, *sent: Any) -> ExportForm:
        return ExportForm(*sent)

    def submit(self, form: ExportForm) -> HttpResponseBase:
        file = form.cleaned_data["table"]
        table, notes = read_prolific_export(file.read(), file.name)
        if table.problems:
            return self.show_dry_run(form, table.problems, table.problem_count)
        if self.is_confirmed(form):
            matching = import_export(self.study, table.frame, self.request.user)
            return self.done(f"The export is imported. Participants matched: {matching.matched:,}.")
        matching = match_export(self.study, table.frame)
        return self.show_dry_run(form, matching=matching, notes=notes, for_review=matching.for_review[:LISTED])
