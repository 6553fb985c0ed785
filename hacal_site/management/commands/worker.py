import gc
import os
import warnings
from argparse import ArgumentParser
from typing import Any

from celery.exceptions import SecurityWarning
from django.conf import settings

from hacal_site.celery import app
from studies.management import base


class Command(base.Command):
    help = "Run a worker, which trains, optimises and builds reports."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at a time, with Redis (default: 2)")

    def handle(self, concurrency: int, **options: Any) -> None:
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        # An analysis uses every core, so it gives way to participants' requests.
        os.nice(15)
        # Celery warns root users of pickled messages. Ours are JSON, and hold only a job's id.
        warnings.simplefilter("ignore", SecurityWarning)
        # Torch and matplotlib make many long-lived objects, and scanning them again and again slows a job.
        gc.set_threshold(100_000)
        # With the folder broker, Celery's pool hangs for good if an idle child is killed. So it is not used.
        pool = "--pool=solo" if settings.CELERY_BROKER_URL.startswith("filesystem:") else f"--concurrency={concurrency}"
        app.start(["--quiet", "worker", pool, "--without-heartbeat", "--without-gossip"])
