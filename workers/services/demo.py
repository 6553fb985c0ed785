"""The whole loop with simulated people: baseline, model, policy, validation, report. A step that is done is skipped."""

from collections.abc import Callable

from analysis.settings import Settings
from analysis.stats.power import plan_study
from studies.bots.crowd import run_bots
from studies.demo.build import create_demo_study
from studies.models import Study
from studies.models.study import Status
from studies.services.design.editing import update_study
from studies.services.design.status import set_status
from workers.models import Optimisation, Result
from workers.models.job import UNFINISHED
from workers.services.current_results import latest_result
from workers.services.jobs import count_finishers, queue_job
from workers.services.validation import create_validation
from workers.services.waiting import wait_for_result

BASELINE_PEOPLE = 150
MOST_PER_ARM = 200


def run_demo(url: str, say: Callable[[str], None]) -> list[Study]:
    """Needs the site to be served at `url`, and a worker."""
    baseline = create_demo_study()
    if not baseline.analysis_settings:
        # Its gain is the largest, so its validation needs the fewest people and the demo is the quickest.
        update_study(baseline, analysis_settings=Settings(policy="responsive").model_dump())
    optimisation = _collect_and_analyse(baseline, BASELINE_PEOPLE, url, say).optimisation
    if optimisation is None:
        return [baseline]
    say(optimisation.found.headline)
    validation = Study.objects.filter(prediction__source=baseline).order_by("pk").first() or _plan(optimisation)
    if latest_result(validation) is None:
        set_status(validation, Status.OPEN, None)
        _collect_and_analyse(validation, validation.places, url, say)
        set_status(validation, Status.CLOSED, None)
    return [baseline, validation]


def _plan(optimisation: Optimisation) -> Study:
    advised = plan_study(optimisation.found, dropout=0, cost_cents=0, budget_cents=None, arms=3).advised
    people_per_arm = min(advised.people_per_arm, MOST_PER_ARM) if advised else MOST_PER_ARM
    return create_validation(optimisation, "demo-validation", people_per_arm, ["aligned"])


def _collect_and_analyse(study: Study, people: int, url: str, say: Callable[[str], None]) -> Result:
    if result := latest_result(study):
        return result
    if (missing := people - count_finishers(study)) > 0:
        say(f"{missing} simulated people are taking the study {study}.")
        run_bots(study, missing, url)
    say(f"Analysing the study {study}.")
    return wait_for_result(study.jobs.filter(state__in=UNFINISHED).first() or queue_job(study))
