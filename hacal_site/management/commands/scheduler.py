from typing import Any

from hacal_site.celery import app
from studies.management import base


class Command(base.Command):
    help = "Run the scheduler, which has workers recover lost jobs and start automatic retraining."

    def handle(self, **options: Any) -> None:
        app.start(["--quiet", "beat"])
