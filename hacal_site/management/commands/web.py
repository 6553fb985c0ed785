from argparse import ArgumentParser
from typing import Any

from hacal_site.http.web_server import run_web_server
from hacal_site.runtime.stack import add_address_options
from studies.management import base


class Command(base.Command):
    help = "Run the web server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)
        parser.add_argument("--workers", type=int, default=1, help="processes; one for each core (default: 1)")
        parser.add_argument(
            "--threads", type=int, default=4, help="for staff and for pictures; half for the survey (default: 4)"
        )

    def handle(self, host: str, port: int, workers: int, threads: int, **options: Any) -> None:
        run_web_server(host, port, workers, threads)
