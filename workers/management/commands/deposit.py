from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from analysis.errors import InputError
from studies.management import base
from workers.services.deposit.package import write_deposit
from workers.services.deposit.statement import LICENCES, Statement


class Command(base.Command):
    help = "Write a study's public package, for OSF or Zenodo: its data, design, report and scripts, as one zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("file", metavar="FILE", type=Path)
        parser.add_argument("--author", action="append", default=[], metavar="NAME", help="Repeat it for each author.")
        parser.add_argument("--description", default="", metavar="TEXT", help="What the study asked and found.")
        parser.add_argument("--licence", "--license", choices=LICENCES, help="By default, none is granted.")
        parser.add_argument("--share-stimuli", action="store_true", help="Include the stimuli, if you have the right.")
        parser.add_argument("--overwrite", action="store_true", help="Replace FILE if it exists.")

    def handle(self, slug: str, file: Path, **options: Any) -> None:
        study = base.study_named(slug)
        statement = Statement(
            tuple(options["author"]), options["description"], options["licence"] or "", options["share_stimuli"]
        )
        if not file.parent.is_dir() or (file.exists() and not file.is_file()):
            raise InputError(f"Cannot write {file}. Name a file in a folder that exists, such as {slug}.zip.")
        if file.exists() and not options["overwrite"]:
            raise InputError(f"{file} exists. Choose another name, or pass --overwrite.")
        # The zip is moved into place once it is whole, so a failure leaves nothing behind and damages nothing.
        with TemporaryDirectory(prefix=".deposit-", dir=file.parent) as scratch:
            unfinished = Path(scratch) / "deposit.zip"
            with unfinished.open("wb") as opened:
                write_deposit(study, statement, None, opened)
            unfinished.replace(file)
        self.stdout.write(f"Wrote {file}, {'with' if statement.shares_stimuli else 'without'} the stimuli.")
