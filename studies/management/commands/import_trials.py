from argparse import ArgumentParser
from contextlib import nullcontext
from typing import Any

from analysis.cli.options import add_reader_options, trials_from
from studies.management import base
from studies.models import Study
from studies.services.data.trial_import import deleted_on_failure, store_trials, study_for_import


class Command(base.Command):
    help = "Store a file's trials as a study. Trials that it already has are left as they are."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_reader_options(parser)
        parser.add_argument("--study", metavar="SLUG", required=True, help="The study, which is made if it is new.")
        parser.add_argument("--simulated", action="store_true", help="The people are simulated.")

    def handle(self, study: str, simulated: bool, **options: Any) -> None:
        trials = trials_from(options)
        existed = Study.objects.filter(slug=study).exists()
        target = study_for_import(study, simulated)
        with nullcontext() if existed else deleted_on_failure(target):
            added = store_trials(target, trials)
        self.stdout.write(f"Added {added:,} of the file's {len(trials):,} trials to the study {study}.")
