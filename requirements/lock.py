"""Pins each .in file, with all that it needs, at the versions installed here. To upgrade, install and then lock."""

from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

FOLDER = Path(__file__).parent


def pins(source: str) -> set[str]:
    lines = (FOLDER / source).read_text().splitlines()
    pending = [Requirement(line) for line in lines if not line.startswith("-r")]
    seen, found = set(), set()
    while pending:
        requirement = pending.pop()
        installed = distribution(requirement.name)
        # Without the local part, so that any build of torch will do.
        found.add(f"{canonicalize_name(installed.name)}=={Version(installed.version).public}\n")
        for needed in map(Requirement, installed.requires or []):
            wanted = not needed.marker or any(needed.marker.evaluate({"extra": x}) for x in {"", *requirement.extras})
            if wanted and needed not in seen:
                seen.add(needed)
                pending.append(needed)
    return found


if __name__ == "__main__":
    header, base = "# Written by `make lock`.\n", pins("base.in")
    (FOLDER / "base.txt").write_text(header + "".join(sorted(base)))
    (FOLDER / "dev.txt").write_text(header + "-r base.txt\n" + "".join(sorted(pins("dev.in") - base)))
