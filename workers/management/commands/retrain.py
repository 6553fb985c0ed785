from argparse import ArgumentParser
from typing import Any

from analysis.cli.options import add_settings_options, settings_from
from analysis.errors import InputError
from analysis.report.numbers import has_explained_gain
from analysis.report.text.planned import primary_headline
from analysis.report.text.verdicts import policy_verdict
from studies.management import base
from workers.admin.finding import findings_in, measured_verdict
from workers.services.jobs import queue_job, study_settings
from workers.services.waiting import wait_for_result


class Command(base.Command):
    help = "Queue training, then optimisation and the report. Settings that are not given are the study's own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--wait", action="store_true", help="Show progress until the job has finished.")
        add_settings_options(parser)

    def handle(self, slug: str, wait: bool, **options: Any) -> None:
        study = base.study_named(slug)
        job = queue_job(study, settings=settings_from(options, study_settings(study)))
        self.stdout.write(f"Queued {job}.")
        if wait:
            result = wait_for_result(job)
            if result.summary["validation"]:
                self.stdout.write(measured_verdict(result))
                return
            findings = findings_in(result)
            if comparison := primary_headline(findings) if findings else "":
                self.stdout.write(comparison)
            if result.optimisation:
                self.stdout.write(policy_verdict(result.optimisation.found, explain=not has_explained_gain(comparison)))
            elif result.summary["trials"] and not result.summary["modelled_trials"]:
                # The design has no trials of the kind that a model takes, which is no failure.
                self.stdout.write(result.summary["not_trained"])
            else:
                raise InputError(f"No model was trained. {result.summary['not_trained']}")
