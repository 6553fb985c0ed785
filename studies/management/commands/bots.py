from argparse import ArgumentParser
from collections import Counter
from typing import Any

from rich.console import Console
from rich.progress import Progress

from analysis.errors import InputError
from analysis.simulation import POPULATIONS
from studies.bots.crowd import run_bots
from studies.management import base

MOST_PARTICIPANTS = 100_000


class Command(base.Command):
    help = "Have simulated people take a study over HTTP. They count only in a simulated study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--participants", type=int, required=True)
        parser.add_argument("--url", default="http://127.0.0.1:8000", help="the site (default: %(default)s)")
        parser.add_argument("--population", choices=POPULATIONS, default="under-use", help="how they use advice")
        parser.add_argument("--seed", type=int, default=0)

    def handle(self, slug: str, participants: int, url: str, population: str, seed: int, **options: Any) -> None:
        if not 1 <= participants <= MOST_PARTICIPANTS or seed < 0:
            raise InputError(f"--participants must be from 1 to {MOST_PARTICIPANTS:,}, and --seed at least 0.")
        study, console = base.study_named(slug), Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("Simulated people", total=participants)
            bots = run_bots(study, participants, url, seed, population, lambda bot: progress.advance(bar))
        note = "" if study.is_simulated else " This is a real study, so they do not count."
        self.stdout.write(f"{sum(bot.finished for bot in bots)} of {participants} simulated people finished.{note}")
        if stopped := Counter(bot.last_heading for bot in bots if not bot.finished):
            raise InputError(" ".join(f"{count} stopped at “{heading}”." for heading, count in stopped.items()))
