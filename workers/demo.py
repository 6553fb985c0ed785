"""A study with simulated people, by default the whole loop from exploration to validation. What is done is skipped."""

from collections.abc import Callable

from analysis.report.text.verdicts import policy_verdict
from analysis.stats.power import Terms, plan_study
from studies.bots.crowd import run_bots
from studies.demo.build import create_demo_study, planned_people
from studies.models import Study
from studies.models.study import Status
from studies.services.design.editing import update_study
from studies.services.design.starting_designs import DEFAULT_DESIGN
from studies.services.design.status import set_status
from studies.services.items.kept_back import count_kept_back
from workers.admin.finding import measured_verdict
from workers.models import Optimisation, Result
from workers.models.job import JobState
from workers.services.current_results import latest_result
from workers.services.jobs import count_finishers, queue_job
from workers.services.validation import create_validation
from workers.services.waiting import wait_for_result
from workers.sweep import analyse_complete_validations

# After its planned people, a demo study stays open for visitors and more bots.
OPEN_PLACES = 10_000
# The advised size would leave one demo in five without its gain, so the demo takes a few times as many.
TIMES_ADVISED, FEWEST_PER_ARM, MOST_PER_ARM = 3, 100, 200


def run_demo(url: str, say: Callable[[str], None], design: str | None = None) -> list[Study]:
    """Needs the site to be served at `url`, and a worker. A starting design gives the study its name."""
    source = create_demo_study(design or "demo", design or DEFAULT_DESIGN)
    optimisation = _collect_and_analyse(source, planned_people(design or DEFAULT_DESIGN), url, say).optimisation
    update_study(source, places=OPEN_PLACES)
    if design not in (None, DEFAULT_DESIGN):
        return [source]
    validation = Study.objects.filter(prediction__source=source).order_by("pk").first()
    if optimisation is None or not (validation or count_kept_back(source)):
        return [source]
    say(policy_verdict(optimisation.found))
    validation = validation or _plan(source, optimisation)
    if latest_result(validation) is None:
        set_status(validation, Status.OPEN, None)
        result = _collect_and_analyse(validation, validation.places, url, say)
        set_status(validation, Status.CLOSED, None)
        say(measured_verdict(result))
    return [source, validation]


def _plan(source: Study, optimisation: Optimisation) -> Study:
    advised = plan_study(
        optimisation.found, Terms(dropout=0, cost_cents=0, items=count_kept_back(source))
    ).people_at_hand
    people_per_arm = min(max(TIMES_ADVISED * (advised or MOST_PER_ARM), FEWEST_PER_ARM), MOST_PER_ARM)
    return create_validation(optimisation, f"{source.slug}-validation", people_per_arm)


def _collect_and_analyse(study: Study, people: int, url: str, say: Callable[[str], None]) -> Result:
    if result := latest_result(study):
        return result
    if (missing := people - count_finishers(study)) > 0:
        say(f"{missing} simulated people are taking the study {study}.")
        run_bots(study, missing, url)
    say(f"Analysing the study {study}.")
    analyse_complete_validations()
    job = study.jobs.exclude(state__in=[JobState.FAILED, JobState.CANCELLED]).first()
    return wait_for_result(job or queue_job(study))
