from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

FOLDER = Path(__file__).parents[2] / "requirements"


def torch_in(name):
    [line] = [line for line in (FOLDER / name).read_text().splitlines() if line.startswith("torch")]
    return Requirement(line).specifier


def test_the_package_takes_any_build_of_the_locked_torch_and_nothing_newer():
    [pin], allowed = torch_in("base.txt"), torch_in("base.in")
    locked = Version(pin.version)

    assert f"{locked}+cpu" in allowed
    assert f"{locked.major}.{locked.minor}.{locked.micro + 1}" not in allowed
