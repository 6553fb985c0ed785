"""The ids that Prolific puts in a study's link."""

import re

PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")
# A whole id with something stuck to it, such as a slash or a second query.
ID_AMONG_DEBRIS = re.compile(r"\W*([0-9a-f]{24})(?![0-9a-z])")
PART_OF_AN_ID = re.compile(r"[0-9a-f]{12}")


def repaired(value: str) -> str:
    found = ID_AMONG_DEBRIS.match(value)
    return found[1] if found else value


def are_mock_ids(person: str, submission: str) -> bool:
    """Whether a link is from Prolific's Preview. A real link that was cut short or mangled is not."""
    return bool(person and submission) and not PART_OF_AN_ID.search(person)
