from argparse import ArgumentParser
from io import BytesIO
from pathlib import Path
from typing import Any

from studies.management import base
from studies.services.design.study_file import export_study


class Command(base.Command):
    help = "Write a study's design and stimuli to one zip file. It holds no participants' data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("file", type=Path)

    def handle(self, slug: str, file: Path, **options: Any) -> None:
        # Build the zip in memory first, so that a failure does not damage an existing file.
        content = BytesIO()
        export_study(base.study_named(slug), content)
        file.write_bytes(content.getbuffer())
        self.stdout.write(f"Wrote {file}")
