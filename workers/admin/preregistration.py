"""A study's plan: writing it, its document, and what staff add once people have taken part."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from analysis.errors import InputError
from studies.admin.forms.base import EditForm
from studies.admin.forms.preregistration import AfterwardsForm, PlanForm
from studies.admin.page import EditPage, StudyPage
from studies.services.checklist import plan_checks
from studies.services.design.editing import annotate_plan, plan_with, update_study
from studies.services.preregistration.freezing import document_of, sha256_of
from workers.services.plans import frozen_plan
from workers.services.validation import validation_plan

# A stored page runs apart from the admin's origin, and loads nothing.
DOCUMENT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'"


class PreregistrationPage(EditPage):
    title = "Preregistration"
    template_name = "admin/lab/preregistration.html"

    def make_form(self, *sent: Any) -> EditForm:
        # A page that was loaded before the first consent still gets its own form back, with the reason for the refusal.
        is_afterwards = "stated_departures" in sent[0] if sent else self.frozen
        form: EditForm
        if is_afterwards and self.study.registration:
            form = AfterwardsForm(*sent, registration=self.study.registration)
        elif is_afterwards:
            form = EditForm(*sent)
        else:
            # A validation study's verdict rests on each policy against the baseline.
            form = PlanForm(*sent, study=self.study, offers_contrasts=validation_plan(self.study) is None)
        form.lock([] if self.can_change else form.fields)
        return form

    def submit(self, form: EditForm) -> HttpResponse:
        if not isinstance(form, PlanForm):
            annotate_plan(self.study, self.request.user, **form.changes)
            return self.done("Saved. The report will have it after the next analysis.")
        user = self.request.user
        update_study(self.study, user, analysis_plan=plan_with(self.study, form.plan_changes), **form.study_changes)
        return self.done("The plan is saved.")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        study, registration = self.study, self.study.registration
        plan = frozen_plan(study) if self.frozen else None
        return super().get_context_data(
            registration=registration,
            sha256=registration.sha256 if registration else "" if self.frozen else sha256_of(document_of(study)),
            departures=plan and plan.known_departures,
            obstacles=[] if self.frozen else [check.text for check in plan_checks(study) if check.blocks],
            **kwargs,
        )


class PlanDocument(StudyPage):
    parent = "lab:preregistration"

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.frozen and not self.study.registration:
            raise InputError("This study had participants before any plan was frozen, so it has no preregistration.")
        headers = {"Content-Security-Policy": DOCUMENT_POLICY}
        if "download" in request.GET:
            headers["Content-Disposition"] = f'attachment; filename="{self.study.slug}-preregistration.html"'
        return HttpResponse(document_of(self.study), headers=headers)
