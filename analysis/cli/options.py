"""Command-line options that the commands on files share with the commands on studies."""

import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from analysis.data.interpretation import interpreted
from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.settings import Settings
from analysis.tables.options import ReadOptions
from analysis.tables.scales import RANGES
from analysis.tables.trial_table import trials_at

METAVARS = {"by": "COLUMN"}


def add_table_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        metavar="OURS=THEIRS",
        type=_rename,
        action="append",
        default=[],
        help="Read one of our columns from the file's column of another name. May be repeated.",
    )
    parser.add_argument("--scale", choices=RANGES, help="Answers and advice run from -1 to 1, 0 to 1, or 0 to 100.")
    parser.add_argument("--positive-label", metavar="VALUE", help="The label that high answers and advice point to.")


def add_reader_options(parser: ArgumentParser) -> None:
    """The trial table, and the options that say how to read it."""
    parser.add_argument("trials", metavar="TRIALS", type=Path, help="A trial table: CSV, TSV or .xlsx.")
    add_table_options(parser)
    sure = "For choices: the confidences that mean a guess and certainty, such as 50:100 or 1:7."
    parser.add_argument("--confidence-range", metavar="GUESS:SURE", help=sure)
    parser.add_argument("--advice-confidence-range", metavar="GUESS:SURE", help="The same, if the advice's differs.")
    where = "Keep only these rows. Also takes !=, <, >, <= and >=, in quotes. May be repeated."
    parser.add_argument("--where", metavar="COLUMN=VALUE", action="append", default=[], help=where)
    parser.add_argument("--drop-incomplete", action="store_true", help="Leave out rows with gaps, and count them.")


def trials_from(options: Mapping[str, Any]) -> Trials:
    return interpreted(trials_as_given(options))


def trials_as_given(options: Mapping[str, Any]) -> Trials:
    names = ("scale", "positive_label", "confidence_range", "advice_confidence_range", "where", "drop_incomplete")
    reading = ReadOptions.of(renames_from(options), **{name: options[name] for name in names})
    return trials_at(Path(options["trials"]), reading)


def renames_from(options: Mapping[str, Any]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for ours, theirs in options["column"]:
        if renames.setdefault(ours, theirs) != theirs:
            raise InputError(f"--column maps {ours} twice: to {renames[ours]!r} and to {theirs!r}.")
    return renames


def add_settings_options(parser: ArgumentParser, names: Iterable[str] = Settings.model_fields) -> None:
    """One option for each setting. An option that is not given is None."""
    for name in names:
        field = Settings.model_fields[name]
        flag, text = "--" + name.replace("_", "-"), str(field.description).replace("%", "%%")
        choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
        if field.annotation is bool:
            parser.add_argument(flag, action="store_const", const=True, help=text)
        else:
            text += f" Default: {'none' if field.default is None else field.default}."
            parser.add_argument(
                flag, choices=choices or None, metavar=None if choices else METAVARS.get(name, "N"), help=text
            )


def settings_from(options: Mapping[str, Any], defaults: Settings | None = None) -> Settings:
    """The defaults, with the options that were given in their place."""
    given = {name: options[name] for name in Settings.model_fields if options.get(name) is not None}
    try:
        return Settings.model_validate(dict(defaults or {}) | given)
    except ValidationError as error:
        raise InputError.of_options(error) from None


def cents(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]{1,2})?", text):
        raise ArgumentTypeError(f"{text!r} is not an amount, such as 2.50")
    return round(float(text) * 100)


def _rename(text: str) -> tuple[str, str]:
    ours, _, theirs = map(str.strip, text.partition("="))
    if not (ours and theirs):
        raise ArgumentTypeError(f"{text!r} is not of the form OURS=THEIRS, such as advice=AI_conf")
    return ours, theirs
