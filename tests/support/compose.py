"""The Compose file's own commands and variables, to run without containers."""

import re
import sys
from pathlib import Path

import yaml

DOCKER = Path(__file__).parents[2] / "docker"
PROGRAMS = {"hacal": [sys.executable, "-m", "hacal_site"], "python": [sys.executable]}


def compose_services(**variables):
    """The services, with Compose's two kinds of substitution made."""

    def value(match):
        name, operator, default = match.groups()
        return variables[name] if operator == "?" else variables.get(name, default)

    text = re.sub(r"\$\{(\w+):([-?])(.*?)\}", value, (DOCKER / "compose.yaml").read_text())
    return yaml.safe_load(text)["services"]


def on_loopback(command, port):
    """A container's command, with nothing changed but the address that it listens on or asks."""
    program, *arguments = command[1:] if command[0] == "CMD" else command
    return PROGRAMS[program] + [part.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port)) for part in arguments]
