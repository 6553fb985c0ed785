"""A study's results: start and watch jobs, read the outcome, download it."""

import json
from functools import cached_property
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header

from analysis.data.formats import OUR_COLUMNS
from analysis.policies.kinds import parse_policy
from analysis.stats import subgroups
from studies.admin.page import FormPage, StudyPage
from studies.services.data.trial_frames import TrialFrames
from studies.services.design.editing import update_study
from workers.admin.charts import charts
from workers.admin.finding import finding
from workers.admin.key_figures import arm_table, key_figures
from workers.admin.settings_form import SettingsForm
from workers.models import Prediction, Result
from workers.models.job import UNFINISHED, JobKind
from workers.services.current_results import latest_result, why_out_of_date
from workers.services.heartbeat import worker_alive
from workers.services.jobs import cancel_job, queue_job, study_settings
from workers.services.reports import report_download, report_page

JOBS_PER_PAGE = 10
POLICY_FILES = {"policy.json": "recommended_policy", "candidate.json": "fitted_policy"}
# The report is a stored page, so it runs apart from the admin's origin and loads nothing.
REPORT_POLICY = "sandbox allow-downloads; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class ResultsPage(FormPage):
    title = "Results"
    template_name = "admin/results/results.html"

    @cached_property
    def fits_policy(self) -> bool:
        """Only an analysis tells, since two options with confidence count as the slider."""
        result = latest_result(self.study)
        return result is None or result.summary.get("format", "slider") == "slider"

    def make_form(self, *sent: Any) -> forms.Form:
        initial = dict(study_settings(self.study)) | {"retrain_every": self.study.retrain_every}
        form = SettingsForm(*sent, initial=initial)
        added = TrialFrames(self.study).added_columns(restricted=True)
        form.offer_subgroups([*(each.name for each in added if each.name not in OUR_COLUMNS), *subgroups.KNOWN_COLUMNS])
        if not self.fits_policy:
            form.hide_model_settings()
        form.fields["randomised"].help_text += " For imported trials: HACAL knows this of its own."
        return form

    def submit(self, form: SettingsForm) -> HttpResponse:
        user, chosen = self.request.user, form.settings().model_dump()
        update_study(self.study, user, analysis_settings=chosen, retrain_every=form.cleaned_data["retrain_every"])
        if "save" in self.request.POST:
            return self.done("Saved the settings.")
        return self.done(f"Queued {queue_job(self.study, JobKind.OPTIMISE, user=user)}.")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        latest = finding(self.study)
        jobs = self.page_of(self.study.jobs.all(), JOBS_PER_PAGE)
        # A validation study's figures wait for its verdict, like its numbers.
        is_final = not latest["is_validation"] or (latest["validation"] and latest["validation"].verdict)
        # A study that compares arms has no use for a policy that is not expected to help.
        has_policy = latest["found"] and not (latest["compared"] and latest["found"].verdict == "no_evidence")
        return super().get_context_data(
            charts=latest["result"] and is_final and charts(latest["result"], has_policy=bool(has_policy)),
            figures=latest["result"] and key_figures(latest["result"].summary),
            by_arm=latest["compared"] and arm_table(latest["result"].summary),
            fits_policy=self.fits_policy,
            jobs=jobs,
            busy=self.study.jobs.filter(state__in=UNFINISHED).exists(),
            worker_alive=worker_alive(),
            prediction=Prediction.objects.filter(study=self.study).first(),
            **latest | kwargs,
        )


class CancelJob(StudyPage):
    http_method_names = ["post"]

    def post(self, request: HttpRequest, pk: int) -> HttpResponse:
        job = get_object_or_404(self.study.jobs, pk=pk)
        cancel_job(job, request.user)
        return self.done(f"Job {job.pk} is {job.state}.", "lab:results")


class ResultFile(StudyPage):
    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        result = get_object_or_404(Result, job__study=self.study, pk=kwargs["pk"])
        match kwargs["name"]:
            case "report.html":
                page = report_page(result, why_out_of_date(result))
                return HttpResponse(page, headers={"Content-Security-Policy": REPORT_POLICY})
            case "report.zip":
                content, content_type = report_download(result, why_out_of_date(result)), "application/zip"
            case "results.json":
                content, content_type = json.dumps(result.summary, indent=2).encode(), "application/json"
            case name if name in POLICY_FILES and (policy := result.summary[POLICY_FILES[name]]):
                content, content_type = parse_policy(policy).as_file(), "application/json"
            case _:
                raise Http404
        saved_as = content_disposition_header(True, f"{self.study.slug}-{kwargs['name']}")
        return HttpResponse(content, content_type, headers={"Content-Disposition": saved_as})
