"""The commands that work on files. They need no database and no data folder."""

import atexit
import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from analysis.api.arguments import AnalyseOptions, ArgumentError, DescribeOptions, EvaluateOptions, options_of
from analysis.api.functions import analyse, describe, evaluate
from analysis.api.outputs import as_json, write_files
from analysis.cli.options import (
    add_reader_options,
    add_settings_options,
    add_table_options,
    cents,
    renames_from,
    trials_from,
)
from analysis.errors import InputError
from analysis.policies.kinds import load_policy
from analysis.records.context import Outcome, Scope
from analysis.records.fitted import Evaluation
from analysis.report import theory
from analysis.report.text.verdicts import policy_verdict
from analysis.settings import Settings
from analysis.tables.advice_table import with_advice_shown
from analysis.tables.reader import read_file

COMMANDS = {
    "describe": "Print the counts and observed measures of a trial table",
    "analyse": "Train a behaviour model, optimise a policy and write a report",
    "evaluate": "Print the predicted gain of a policy that was made without these trials",
    "apply": "Print a table with the advice as a policy shows it",
    "theory": "Draw the best advice for an idealised person",
}
INTERRUPTED = 130
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_args(argv)
    # Torch and matplotlib load many long-lived objects. Frequent garbage collection over them costs a sixth of a run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        options.run(options)
    except BrokenPipeError:
        # The reader closed the pipe, as `head` does. Without this, Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except ArgumentError as error:
        return _fail(options, error.with_flags)
    except InputError as error:
        return _fail(options, str(error))
    except OSError as error:
        return _fail(options, f"Cannot write {error.filename or 'the output'}: {error.strerror}.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="hacal")
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=text, description=f"{text}.") for name, text in COMMANDS.items()}

    command = parsers["describe"]
    command.set_defaults(run=_describe)
    add_reader_options(command)
    add_settings_options(command, _settings_among(DescribeOptions))
    _add_comparison_options(command)

    command = parsers["analyse"]
    command.set_defaults(run=_analyse)
    command.add_argument("--out", metavar="DIR", type=Path, required=True, help="The folder to write to.")
    add_reader_options(command)
    add_settings_options(command)
    command.add_argument("--title", help="The report's title. Default: the file's name.")
    _add_comparison_options(command)
    command.add_argument("--simulated", action="store_true", help="The people are simulated, and the report says so.")
    command.add_argument("--cost", metavar="AMOUNT", type=cents, help="What one recruit costs, to price a validation.")
    command.add_argument("--budget", metavar="AMOUNT", type=cents, help="The most that a validation may cost.")

    command = parsers["evaluate"]
    command.set_defaults(run=_evaluate)
    command.add_argument("policy_file", metavar="POLICY", type=Path, help="A policy file, such as candidate.json.")
    add_reader_options(command)
    add_settings_options(command, _settings_among(EvaluateOptions))

    command = parsers["apply"]
    command.set_defaults(run=_apply)
    command.add_argument("policy", metavar="POLICY", type=Path, help="A policy file, such as policy.json.")
    command.add_argument("table", metavar="TABLE", type=Path, help="A table with advice and, if needed, response_1.")
    add_table_options(command)
    explore = "Also re-shape the advice at random, for each participant and row. Needs --seed."
    command.add_argument("--explore", action="store_true", help=explore)
    command.add_argument("--seed", metavar="N", type=int, help="With the same seed, a person keeps their draw.")

    command = parsers["theory"]
    command.set_defaults(run=_theory)
    margin = "How much surer than the person the advice must be before they take it."
    command.add_argument("--epsilon", metavar="E", type=float, required=True, help=margin)
    bias = "A first answer r is right with probability r to the power K, so 1 is calibrated."
    command.add_argument("--human-exponent", metavar="K", type=float, required=True, help=bias)
    command.add_argument("--out", metavar="DIR", type=Path, required=True, help="The folder to write to.")
    return parser


def _add_comparison_options(command: ArgumentParser) -> None:
    command.add_argument("--baseline-arm", metavar="ARM", help="The arm that the others are compared with.")
    outcome = "The outcome that decides the comparison of arms. Default: the objective."
    command.add_argument("--primary-outcome", choices=get_args(Outcome), help=outcome)
    scope = "Which comparison of arms is primary. Default: new-items."
    command.add_argument("--primary-scope", choices=get_args(Scope), default="new-items", help=scope)


def _settings_among(accepted: type) -> list[str]:
    return [name for name in Settings.model_fields if name in accepted.__annotations__]


def _given(options: Namespace, accepted: type) -> Any:
    """The options for a function of the API. They are checked at once, before a large file is read."""
    given = {name: value for name in accepted.__annotations__ if (value := getattr(options, name)) is not None}
    given |= {name: given[name] / 100 for name in ("cost", "budget") if name in given}
    options_of(given, accepted)
    return given


def _describe(options: Namespace) -> None:
    given = _given(options, DescribeOptions)
    _print(as_json(describe(trials_from(vars(options)), **given)))


def _analyse(options: Namespace) -> None:
    options.title = os.fsencode(options.title or options.trials.name).decode(errors="replace")
    given = _given(options, AnalyseOptions)
    _say(analyse(trials_from(vars(options)), out=options.out, **given).headline)
    _say(f"The report is {options.out / 'report.html'}")


def _evaluate(options: Namespace) -> None:
    policy, given = load_policy(options.policy_file), _given(options, EvaluateOptions)
    evaluation = evaluate(policy, trials_from(vars(options)), **given)
    _print(as_json(evaluation))
    _say(policy_verdict(Evaluation.model_validate_json(as_json(evaluation))))


def _apply(options: Namespace) -> None:
    if options.explore != (options.seed is not None):
        raise InputError("--explore and --seed go together. The seed and a participant's id fix that person's draw.")
    policy, data = load_policy(options.policy), read_file(options.table)
    reading = {"renames": renames_from(vars(options)), "scale": options.scale}
    _print(with_advice_shown(policy, data, options.table.name, explore_seed=options.seed, **reading))


def _theory(options: Namespace) -> None:
    person = options.epsilon, options.human_exponent
    files = {f"heat-map.{ending}": theory.heat_map(*person, ending) for ending in ("svg", "pdf")}
    write_files(options.out, {"grid.csv": theory.grid_csv(*person)} | files)
    _say(f"Wrote grid.csv, {' and '.join(files)} to {options.out}")


def _print(text: str) -> None:
    """Write UTF-8 whatever the locale, since the output is a file's content."""
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _fail(options: Namespace, message: str) -> int:
    _say(f"hacal {options.command}: {message}")
    return 1
