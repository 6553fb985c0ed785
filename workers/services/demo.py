"""The whole loop with simulated people: baseline, model, policy, validation, report. A step that is done is skipped."""

from collections.abc import Callable

from studies.demo.build import create_demo_study
from studies.services.bots import run_bots

from studies.models import Study
from studies.models.study import Status
from studies.services.launch import set_status
from workers.models import Result
from workers.models.job import UNFINISHED
from workers.services.jobs import count_finishers, queue_job
from workers.services.results import latest_result
from workers.services.validation import create_validation
from workers.services.waiting import wait_for_result

BASELINE_PEOPLE = 150
PEOPLE_PER_ARM = 50


def run_demo(url: str, say: Callable[[str], None]) -> list[Study]:
    """Needs the site to be served at `url`, and a worker."""
    baseline = create_demo_study()
    result = _collect_and_analyse(baseline, BASELINE_PEOPLE, url, say)
    validation = Study.objects.filter(prediction__source=baseline).order_by("pk").first()
    if validation is None and result.optimisation:
        say(result.optimisation.found.headline)
        validation = create_validation(result.optimisation, f"{baseline.slug}-validation", PEOPLE_PER_ARM, ["aligned"])
    if validation is None:
        return [baseline]
    if validation.status == Status.DRAFT:
        set_status(validation, Status.OPEN, None)
    _collect_and_analyse(validation, validation.places, url, say)
    return [baseline, validation]


def _collect_and_analyse(study: Study, people: int, url: str, say: Callable[[str], None]) -> Result:
    if result := latest_result(study):
        return result
    if (missing := people - count_finishers(study)) > 0:
        say(f"{missing} simulated people are taking the study {study}.")
        run_bots(study, missing, url)
    say(f"Analysing the study {study}.")
    return wait_for_result(study.jobs.filter(state__in=UNFINISHED).first() or queue_job(study))
