import os
import sys
from argparse import ArgumentParser
from typing import Any

from hacal_site.runtime.stack import add_address_options
from studies.management import base


class Command(base.Command):
    help = "Run the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)
        parser.add_argument("--workers", type=int, default=1, help="processes; one for each core (default: 1)")
        parser.add_argument("--threads", type=int, default=4, help="threads in each process (default: 4)")

    def handle(self, host: str, port: int, workers: int, threads: int, **options: Any) -> None:
        granian = [
            *(sys.executable, "-P", "-m", "granian", "hacal_site.wsgi:application", "--interface=wsgi", "--no-ws"),
            *(f"--host={host}", f"--port={port}", f"--workers={workers}", f"--blocking-threads={threads}"),
            *("--respawn-failed-workers", "--workers-kill-timeout=5", "--log-level=error"),
            # A burst waits its turn. By default it would be refused after a second.
            *("--backlog=4096", "--backpressure=4096"),
        ]
        os.execv(sys.executable, granian)
