"""Runs one job, from its claim to its result."""

import logging

from django.db import InterfaceError, OperationalError, transaction

from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.pipeline import ANALYSIS_SHARE, Analysis, analyse
from analysis.records.fitted import Training
from analysis.settings import Settings, part_of
from analysis.summary import results_of
from studies.services.data.dataset import data_marker, load_trials
from workers.models import BehaviourModel, Job, Optimisation, Result
from workers.models.job import JobKind, JobState
from workers.services.claim import Claim, ClaimLost
from workers.services.jobs import count_finishers
from workers.services.reports import report_archive, study_context

logger = logging.getLogger(__name__)


def run_job(job_id: int) -> None:
    claim = Claim.take(job_id)
    if claim is None:
        return
    try:
        with claim:
            _work(claim)
    except ClaimLost:
        logger.info("%s was cancelled or passed on.", claim.job)
    except (OperationalError, InterfaceError):
        logger.exception("The database went away during %s, which will run again.", claim.job)
    except InputError as error:
        claim.finish(JobState.FAILED, error=str(error))
    except Exception as error:
        logger.exception("%s crashed.", claim.job)
        claim.finish(JobState.FAILED, error=f"A fault in HACAL ({type(error).__name__}). The worker's log has more.")


def _work(claim: Claim) -> None:
    job, study = claim.job, claim.job.study
    settings = Settings.model_validate(job.settings)
    claim.report(0, "Loading the trials")
    # Before the trials, so that a change in between marks the result out of date and is never missed.
    marker = data_marker(study)
    claim.update(finishers=count_finishers(study))
    context = study_context(study)
    trials = load_trials(study)

    model = _reusable_model(job, trials, settings)
    reuse = (Training.model_validate(model.summary), bytes(model.weights)) if model else None
    analysis = analyse(trials, settings, part_of(claim.report, 0, ANALYSIS_SHARE), reuse=reuse)
    claim.report(ANALYSIS_SHARE, "Building the report")
    summary, report = results_of(analysis, context).model_dump(mode="json"), report_archive(analysis, context)

    with transaction.atomic():
        if not claim.finish(JobState.DONE, progress=1):
            raise ClaimLost
        optimisation = _store_optimisation(job, analysis, model)
        Result.objects.create(job=job, optimisation=optimisation, data_marker=marker, summary=summary, report=report)


def _reusable_model(job: Job, trials: Trials, settings: Settings) -> BehaviourModel | None:
    if job.kind == JobKind.OPTIMISE:
        for model in job.study.behaviour_models.filter(data_hash=trials.digest).defer("weights"):
            if settings.trains_like(Settings.model_validate(model.settings)):
                return model
    return None


def _store_optimisation(job: Job, analysis: Analysis, reused: BehaviourModel | None) -> Optimisation | None:
    if not (analysis.training and analysis.weights and analysis.optimisation):
        return None
    model = reused or BehaviourModel.objects.create(
        study=job.study,
        data_hash=analysis.trials.digest,
        settings=job.settings,
        versions=analysis.versions,
        summary=analysis.training.model_dump(mode="json"),
        weights=analysis.weights,
    )
    return model.optimisations.create(settings=job.settings, summary=analysis.optimisation.model_dump(mode="json"))
