"""A study's results as they stand."""

from functools import lru_cache
from typing import Any

from analysis.records.context import StudyContext
from analysis.settings import Settings
from analysis.stats.validation import Validation, validation_of
from analysis.summary import describe
from studies.models import Study
from studies.services.data.dataset import data_marker, load_trials
from workers.models import Result
from workers.services.jobs import study_settings
from workers.services.reports import as_randomised, study_context
from workers.services.validation import validation_plan


def latest_result(study: Study) -> Result | None:
    return Result.objects.filter(job__study=study).select_related("job__study").defer("report").first()


def is_out_of_date(result: Result) -> bool:
    return not _is_current(result, data_marker(result.job.study))


def _is_current(result: Result, marker: str) -> bool:
    """A validation study's verdict depends on its planned size, as well as on its data."""
    validation = result.summary.get("validation")
    return result.data_marker == marker and (not validation or validation["planned"] == result.job.study.places)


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
    if result and (_is_current(result, marker) or (result.optimisation_id and not validation_plan(study))):
        return result.summary | {"out_of_date": not _is_current(result, marker), "job": result.pk}
    return _described(study, study.revision, marker, study_settings(study)) | {"out_of_date": False, "job": None}


@lru_cache(maxsize=16)
def _described(study: Study, revision: int, marker: str, settings: Settings) -> dict[str, Any]:
    """Cached until the design or the data changes, since programs poll for results."""
    return describe(load_trials(study), as_randomised(study, settings), study_context(study)).model_dump(mode="json")
