from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from studies.management import base
from studies.services.design.study_file import import_study


class Command(base.Command):
    help = "Make a draft study from a file that export_study wrote."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--slug", default="", help="The new study's short name. By default, the one in the file.")

    def handle(self, file: Path, slug: str, **options: Any) -> None:
        with file.open("rb") as content:
            study = import_study(content, None, slug)
        self.stdout.write(f"Created the draft {study}, with {study.items.count():,} items: {study.get_absolute_url()}")
