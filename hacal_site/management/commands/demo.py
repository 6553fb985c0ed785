import secrets
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.urls import reverse

from hacal_site.runtime.data_folder import data_folder
from hacal_site.runtime.stack import Stack, add_address_options, address
from studies.management import base
from studies.models import Role, Study
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.participation.links import entry_path
from workers.demo import run_demo

USERNAME = "demo"


class Command(base.Command):
    help = "Run the whole loop with simulated people, then serve it. Running it again does no harm."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)
        parser.add_argument("--design", choices=STARTING_DESIGNS, help="run this starting design, under its own name")
        parser.add_argument("--no-serve", action="store_true", help="stop once the results are ready")

    def handle(self, host: str, port: int, no_serve: bool, design: str | None, **options: Any) -> None:
        with Stack(host, 0 if no_serve else port) as stack:
            stack.wait_until_listening()
            studies = run_demo(stack.url, lambda message: print(message, flush=True), design)
            url = address(host, port) if no_serve else stack.url
            self.stdout.write(f"\nAdmin:    {url}{reverse('admin:index')}")
            self.stdout.write(f"Username: {USERNAME}\nPassword: {demo_login(studies)}")
            self.stdout.write(f"Survey:   {url}{entry_path(studies[0])}\n\n")
            if no_serve:
                self.stdout.write("`hacal serve` serves it.")
            else:
                stack.wait_until_interrupted()


def demo_login(studies: list[Study]) -> str:
    """The generated password, kept in the data folder so that a second run can print it and need not change it."""
    password_file = data_folder() / "demo_password"
    password_file.touch(mode=0o600)
    user = User.objects.filter(username=USERNAME).first()
    if user is None:
        password_file.write_text(secrets.token_urlsafe(12))
        # On a site that is already in use, the demo's login sees the demo alone.
        is_first = not User.objects.exists()
        user = User.objects.create_user(USERNAME, None, password_file.read_text(), is_staff=True, is_superuser=is_first)
    for study in studies:
        study.memberships.get_or_create(user=user, defaults={"role": Role.OWNER})
    password = password_file.read_text()
    return password if user.check_password(password) else "(the one that you set)"
