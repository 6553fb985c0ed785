import pytest

from analysis.settings import Settings
from analysis.simulation import POPULATIONS, simulate_trials
from studies.services.data.trial_import import store_trials
from tests.support.factories import make_study
from workers.runner import run_job
from workers.services.jobs import queue_job


@pytest.fixture
def trainable_study(db):
    """Just enough simulated people to train on."""
    study = make_study(arms=(), kind="simulated", analysis_settings=Settings(model="paper").model_dump())
    store_trials(study, simulate_trials(POPULATIONS["under-use"], 24, trials=16))
    return study


@pytest.fixture
def run():
    """Queue a job and run it in this process."""

    def run(study, *arguments):
        job = queue_job(study, *arguments)
        run_job(job.pk)
        job.refresh_from_db()
        return job

    return run
