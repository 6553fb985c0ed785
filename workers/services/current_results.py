"""A study's results as they stand."""

from functools import lru_cache
from typing import Any

from analysis.records.context import StudyContext
from analysis.records.plan import FrozenPlan
from analysis.settings import Settings
from analysis.stats.validation import Validation, validation_of
from analysis.summary import describe
from studies.models import Study
from studies.services.data.dataset import data_marker, load_trials
from workers.models import Result
from workers.services.jobs import study_settings
from workers.services.plans import frozen_plan, trials_without_exclusions
from workers.services.reports import as_randomised, study_context
from workers.services.validation import validation_plan


def latest_result(study: Study) -> Result | None:
    return Result.objects.filter(job__study=study).select_related("job__study").defer("report").first()


def why_out_of_date(result: Result, marker: str = "") -> str:
    """What has changed, or "" if the result is current. Pass the study's `marker` if it is at hand."""
    job, study = result.job, result.job.study
    if result.data_marker != (marker or data_marker(study)):
        return "the study's data has changed since"
    then = [Settings.model_validate(each) for each in (job.settings, job.study_settings)]
    if study_settings(study) not in then:
        return "the analysis settings have changed since"
    if (validation := result.summary.get("validation")) and validation["planned"] != study.places:
        return "the planned size has changed since"
    confirmatory = result.summary.get("confirmatory")
    if confirmatory and FrozenPlan.model_validate(confirmatory["plan"]) != frozen_plan(study):
        return "the departures from the plan, or its address, have changed since"
    # Only an imported study's baseline can change once it has trials.
    comparison, chosen = result.summary.get("comparison"), study.arms.filter(is_baseline=True, policy__isnull=True)
    if comparison and chosen.exclude(name=comparison["baseline_arm"]).exists():
        return "the baseline arm has changed since"
    return ""


def current_validation(study: Study, result: Result | None) -> Validation | None:
    """What a validation study has found, or how far it has got. None for any other study, or until it is analysed."""
    if (plan := validation_plan(study)) is None:
        return None
    if not plan.is_complete:
        return validation_of(StudyContext(primary_outcome=study.primary_outcome, validation=plan), None)
    if result and result.summary.get("validation") and result.summary["verdict"]:
        return Validation.model_validate(result.summary["validation"])
    return None


def current_results(study: Study) -> dict[str, Any]:
    """The keys of results.json, all from one set of data: that of the last job, or today's where no model is needed."""
    result, marker = latest_result(study), data_marker(study)
    if result:
        out_of_date = bool(why_out_of_date(result, marker))
        # A verdict stands until the next analysis, as it does on the study's pages.
        validation = current_validation(study, result)
        has_verdict = validation.verdict if validation else result.optimisation_id and not validation_plan(study)
        if has_verdict or not out_of_date:
            return result.summary | {"out_of_date": out_of_date, "job": result.pk}
    return _described(study, study.revision, marker, study_settings(study)) | {"out_of_date": False, "job": None}


@lru_cache(maxsize=16)
def _described(study: Study, revision: int, marker: str, settings: Settings) -> dict[str, Any]:
    """Cached until the design or the data changes, since programs poll for results."""
    context = study_context(study)
    everyone = trials_without_exclusions(study, context)
    return describe(load_trials(study), as_randomised(study, settings), context, everyone).model_dump(mode="json")
