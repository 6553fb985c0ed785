"""A study's results as they stand."""

from typing import Any

from analysis.results import describe
from studies.models import Study
from studies.services.dataset import data_marker, load_trials
from workers.models import Result
from workers.services.jobs import study_settings


def latest_result(study: Study) -> Result | None:
    return Result.objects.filter(job__study=study).select_related("job__study").defer("report").first()


def is_out_of_date(result: Result) -> bool:
    return result.data_marker != data_marker(result.job.study)


def current_results(study: Study) -> dict[str, Any]:
    """The keys of results.json, all from one set of data: that of the last job, or today's if nothing is trained."""
    result = latest_result(study)
    out_of_date = result is not None and is_out_of_date(result)
    if result and (result.optimisation_id or not out_of_date):
        return result.summary | {"out_of_date": out_of_date, "job": result.pk}
    described = describe(load_trials(study), study_settings(study))
    return described.model_dump(mode="json") | {"out_of_date": False, "job": None}
