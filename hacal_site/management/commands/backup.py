from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import filesizeformat

from hacal_site.backup.archive import write_backup
from studies.management import base


class Command(base.Command):
    help = "Save the database and the stimuli as one zip file. The site can go on serving."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="the new file, such as backup.zip")

    def handle(self, file: Path, **options: Any) -> None:
        for name in write_backup(file):
            self.stderr.write(f"The stimulus {name} is missing from storage, so the backup lacks it.")
        self.stdout.write(f"Saved {file} ({filesizeformat(file.stat().st_size)}). It holds participants' ids.")
