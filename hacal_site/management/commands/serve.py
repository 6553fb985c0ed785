from argparse import ArgumentParser
from typing import Any

from hacal_site.stack import Stack, add_address_options
from studies.management import base


class Command(base.Command):
    help = "Run the web server, a worker and the scheduler, until interrupted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, host: str, port: int, **options: Any) -> None:
        with Stack(host, port) as stack:
            stack.wait_until_listening()
            self.stdout.write(f"Admin: {stack.url}/admin/")
            stack.wait_until_interrupted()
