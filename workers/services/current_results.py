"""A study's results as they stand."""

from functools import lru_cache
from typing import Any

from analysis.settings import Settings
from analysis.summary import describe
from studies.models import Study
from studies.services.data.dataset import data_marker, load_trials
from workers.models import Result
from workers.services.jobs import study_settings


def latest_result(study: Study) -> Result | None:
    return Result.objects.filter(job__study=study).select_related("job__study").defer("report").first()


def is_out_of_date(result: Result) -> bool:
    return result.data_marker != data_marker(result.job.study)


def current_results(study: Study) -> dict[str, Any]:
    """The keys of results.json, all from one set of data: that of the last job, or today's if nothing is trained."""
    result, marker = latest_result(study), data_marker(study)
    if result and (result.optimisation_id or result.data_marker == marker):
        return result.summary | {"out_of_date": result.data_marker != marker, "job": result.pk}
    return _described(study, marker, study_settings(study)) | {"out_of_date": False, "job": None}


@lru_cache(maxsize=16)
def _described(study: Study, marker: str, settings: Settings) -> dict[str, Any]:
    """Kept until the marker changes, since programs poll for results."""
    return describe(load_trials(study), settings).model_dump(mode="json")
