import os
from argparse import ArgumentParser
from typing import Any

from hacal_site.celery import app
from studies.management import base


class Command(base.Command):
    help = "Run a worker, which trains, optimises and builds reports."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at a time (default: 2)")

    def handle(self, concurrency: int, **options: Any) -> None:
        # Messages are JSON and hold only a job's id, so Celery's warning to root users does not apply.
        os.environ |= {"CELERY_SKIP_CHECKS": "1", "C_FORCE_ROOT": "1"}
        app.start(["--quiet", "worker", f"--concurrency={concurrency}", "--without-heartbeat", "--without-gossip"])
