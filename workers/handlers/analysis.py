"""The jobs that analyse a study: a behaviour model, a policy and a report, all from one reading of its data."""

from dataclasses import dataclass
from typing import Any

from analysis.data.trials import Trials
from analysis.pipeline import ANALYSIS_SHARE, Analysis, analyse, library_versions
from analysis.records.fitted import Training
from analysis.settings import Settings, part_of
from analysis.summary import results_of
from studies.services.data.dataset import data_marker, load_trials
from workers.handlers.base import Handler, RetryRule
from workers.models import BehaviourModel, Optimisation, Result
from workers.services.jobs import count_finishers
from workers.services.plans import trials_without_exclusions
from workers.services.reports import as_randomised, report_archive, report_context

NO_NEW_FIT = "A validation study only tests its policies. To fit a new one on its trials, pool it into another study."


@dataclass(frozen=True)
class Analysed:
    analysis: Analysis
    reused_model: BehaviourModel | None
    data_marker: str
    summary: dict[str, Any]
    report: bytes


class TrainHandler(Handler[Analysed]):
    # An analysis changes nothing until it is stored, so it is safe to repeat.
    retry = RetryRule(attempts=3)

    def work(self) -> Analysed:
        # The web process imports the handlers too, and should not load matplotlib.
        from analysis.report.build import build_report, draft_report  # noqa: PLC0415

        claim, study = self.claim, self.job.study
        settings = as_randomised(study, Settings.model_validate(self.job.settings))
        claim.report(0, "Loading the trials")
        # Read the marker before the trials, so that a change in between marks the result as out of date.
        marker = data_marker(study)
        claim.update(finishers=count_finishers(study))
        context = report_context(study)
        trials, everyone = load_trials(study), trials_without_exclusions(study, context)

        model = None
        if context.validation:
            analysis = Analysis(trials, settings, not_trained=NO_NEW_FIT)
        else:
            model = self.reusable_model(trials, settings)
            reuse = (Training.model_validate(model.summary), bytes(model.weights)) if model else None
            analysis = analyse(trials, settings, part_of(claim.report, 0, ANALYSIS_SHARE), context=context, reuse=reuse)
        claim.report(ANALYSIS_SHARE, "Building the report")
        draft = draft_report(trials, settings, context, everyone)
        summary = results_of(analysis, context, draft.findings).model_dump(mode="json")
        return Analysed(analysis, model, marker, summary, report_archive(build_report(analysis, context, draft)))

    def reusable_model(self, trials: Trials, settings: Settings) -> BehaviourModel | None:
        return None

    def store(self, outcome: Analysed) -> None:
        Result.objects.create(
            job=self.job,
            optimisation=self._store_optimisation(outcome),
            data_marker=outcome.data_marker,
            summary=outcome.summary,
            report=outcome.report,
        )

    def _store_optimisation(self, outcome: Analysed) -> Optimisation | None:
        analysis, settings = outcome.analysis, outcome.analysis.settings.model_dump()
        if outcome.summary["validation"] and outcome.summary["verdict"]:
            tested = {
                name: outcome.summary[name] for name in ("recommended_policy", "fitted_policy", "gain", "verdict")
            }
            return Optimisation.objects.create(settings=settings, summary=tested)
        if not (analysis.training and analysis.weights and analysis.optimisation):
            return None
        model = outcome.reused_model or BehaviourModel.objects.create(
            study=self.job.study,
            data_hash=analysis.trials.digest,
            settings=settings,
            versions=analysis.versions,
            summary=analysis.training.model_dump(mode="json"),
            weights=analysis.weights,
        )
        return model.optimisations.create(settings=settings, summary=analysis.optimisation.model_dump(mode="json"))


class OptimiseHandler(TrainHandler):
    """Skips training where a stored model was trained on the same data, in the same way, by the same software."""

    def reusable_model(self, trials: Trials, settings: Settings) -> BehaviourModel | None:
        for model in self.job.study.behaviour_models.filter(data_hash=trials.digest).defer("weights"):
            if model.versions == library_versions() and settings.trains_like(Settings.model_validate(model.settings)):
                return model
        return None
