"""The ids that Prolific puts in a study's link."""

import re

PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")


PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
