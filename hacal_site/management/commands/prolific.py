from contextlib import suppress
from typing import Any

from studies.management import base
from studies.services.prolific.client import is_connected
from workers.prolific import tend_for_ever


class Command(base.Command):
    help = "Run the worker that makes every call to Prolific's API."

    def handle(self, **options: Any) -> None:
        if not is_connected():
            self.stderr.write("HACAL_PROLIFIC_TOKEN is not set, so this process has nothing to do.")
        with suppress(KeyboardInterrupt):
            tend_for_ever()
