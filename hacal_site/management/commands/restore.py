from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.db import transaction

from hacal_site.backup.archive import restore_backup
from studies.management import base
from studies.models import Study, Trial
from studies.services.payment.bonuses import hold_restored_bonuses
from studies.services.prolific.debriefs import doubt_restored_debriefs
from studies.services.prolific.payouts import doubt_restored_payouts


class Command(base.Command):
    help = "Bring back the database and the stimuli from a backup. Stop the site first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `hacal backup` wrote")
        parser.add_argument("--replace", action="store_true", help="set aside the data that is there now")

    def handle(self, file: Path, replace: bool, **options: Any) -> None:
        if aside := restore_backup(file, replace=replace):
            self.stdout.write(f"The replaced database is kept as {aside}. Delete it when you are sure.")
        call_command("migrate", verbosity=0)
        with transaction.atomic():
            doubt_restored_payouts()
            doubt_restored_debriefs()
            unpaid = hold_restored_bonuses()
        self.stdout.write(f"Restored. Studies: {Study.objects.count():,}. Trials: {Trial.objects.count():,}.")
        if unpaid:
            self.stdout.write(
                f"Bonuses that may have been paid since the backup: {unpaid:,}. Review them under Bonuses."
            )
