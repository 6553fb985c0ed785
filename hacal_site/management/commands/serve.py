from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from hacal_site.runtime.stack import Stack, add_address_options
from studies.management import base


class Command(base.Command):
    help = "Run the web server, a worker and the scheduler, until interrupted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, host: str, port: int, **options: Any) -> None:
        with Stack(host, port) as stack:
            stack.wait_until_listening()
            self.stdout.write(f"Admin: {stack.url}/admin/")
            if settings.EMBEDDED_DATABASE and not User.objects.exists():
                self.stdout.write("Nobody can log in yet. `hacal createsuperuser` makes the first account.")
            stack.wait_until_interrupted()
