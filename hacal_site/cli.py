"""The `hacal` command. Commands on files run without Django, so they need no database and no data folder."""

import os
import sys
from importlib.metadata import version

FILE_COMMANDS = {"describe", "analyse", "evaluate", "apply", "theory"}
SERVER_COMMANDS = {"demo", "serve", "web", "worker", "scheduler"}
HELP = """\
usage: hacal COMMAND [OPTIONS]

On files:
  describe         Print the counts and observed measures of a trial table
  analyse          Train a behaviour model, optimise a policy and write a report
  evaluate         Print the predicted gain of a policy that was made without these trials
  apply            Print a table with the advice as a policy shows it
  theory           Draw the best advice for an idealised person

On studies:
  demo             Run the whole loop with simulated people, then serve it
  serve            Run the web server, a worker and the scheduler
  import_trials    Store a file's trials as a study
  retrain          Queue training and optimisation
  export_study     Write a study's design and stimuli to one file
  import_study     Make a draft study from such a file
  deposit          Write a study's public package, for OSF or Zenodo
  bots             Have simulated people take a study

Running a site:
  web, worker, scheduler     Run one of the three processes
  prolific                   Run the worker for Prolific's API, which `serve` does if there is a token
  backup, restore            Save or bring back the database and the stimuli
  createsuperuser            Add a member of staff who sees every study
  drf_create_token           Print a user's API token

`hacal COMMAND --help` gives a command's options, and `hacal help` lists Django's commands too."""


def main() -> None:
    arguments = sys.argv[1:] or ["--help"]
    if arguments[0] in ("-h", "--help"):
        print(HELP)
    elif arguments[0] == "--version":
        print(version("hacal"))
    elif arguments[0] in FILE_COMMANDS:
        # Polars would keep freed memory for over a second, which is most of the time that reading a table takes.
        os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:50,muzzy_decay_ms:0")
        from analysis.cli.commands import main as run_on_files  # noqa: PLC0415

        sys.exit(run_on_files(arguments))
    elif arguments[0] in SERVER_COMMANDS and sys.platform == "win32":
        sys.exit(f"`hacal {arguments[0]}` does not run on Windows itself. Use WSL or Docker. Commands on files do run.")
    else:
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hacal_site.settings")
        from hacal_site.runtime.site_commands import run_on_site  # noqa: PLC0415

        run_on_site(arguments)
