"""The two or three figures of a stored report that matter most for its kind of study."""

from base64 import b64encode
from io import BytesIO
from typing import NamedTuple
from zipfile import ZipFile

from workers.models import Result

MOST = 3
# Each is by its name in the report, and in order of importance.
GLANCE = {"at-a-glance": "What people did"}
OF_ARMS = {
    "factor-means": "The primary outcome in each arm, with 95% intervals",
    "primary-outcome": "Each arm against the baseline, with 95% intervals",
}
OF_POLICY = {
    "policy-curves": "The confidence that the fitted policy would show",
    "gain-against-distortion": "What it is predicted to gain, by how far it departs from the AI's own confidence",
}
OF_ESTIMATES = {"errors": "Error before and after advice", "weight-of-advice": "How far people moved to the advice"}
OF_ADVICE = {"advice-distribution": "How right and how sure the advice was"}


class Chart(NamedTuple):
    title: str
    address: str


def charts(result: Result, *, has_policy: bool) -> list[Chart]:
    stored = ZipFile(BytesIO(result.report))
    # Release 0.1.0 drew a gain in log loss with the other sign. Its results name no format.
    wanted = (GLANCE | OF_ARMS if "format" in result.summary else {}) | (OF_POLICY if has_policy else {}) | OF_ESTIMATES
    titles = {f"figures/{name}.svg": title for name, title in (wanted | OF_ADVICE).items()}
    paths = [path for path in titles if path in stored.namelist()]
    # The advice's own figure only makes up a pair.
    telling = sum(f"figures/{name}.svg" in paths for name in wanted)
    return [
        Chart(titles[path], f"data:image/svg+xml;base64,{b64encode(stored.read(path)).decode()}")
        for path in paths[: min(max(telling, 2), MOST)]
    ]
