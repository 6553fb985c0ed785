from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from analysis.cli.options import add_reader_options, trials_as_given
from analysis.stats.arms import check_baseline
from studies.management import base
from studies.models import Study
from studies.services.data.trial_import import deleted_on_failure, outcome_of, store_trials, study_for_import
from studies.services.design.arms import choose_baseline


class Command(base.Command):
    help = "Store a file's trials as a study. Trials that it already has are left as they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_reader_options(parser)
        parser.add_argument("--study", metavar="SLUG", required=True, help="The study, which is made if it is new.")
        parser.add_argument("--simulated", action="store_true", help="The people are simulated.")
        parser.add_argument("--baseline-arm", metavar="ARM", help="The arm that the others are compared with.")

    def handle(self, study: str, simulated: bool, baseline_arm: str | None, **options: Any) -> None:
        trials = trials_as_given(options)
        check_baseline(trials, baseline_arm)
        existed = Study.objects.filter(slug=study).exists()
        target = study_for_import(study, simulated)
        with nullcontext() if existed else deleted_on_failure(target):
            added = store_trials(target, trials)
        if baseline_arm:
            choose_baseline(target, baseline_arm)
        self.stdout.write(outcome_of(trials, added, f" to the study {study}"))
