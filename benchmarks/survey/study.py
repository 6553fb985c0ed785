"""The study that the benchmark takes. It is loaded by `hacal shell`, in the benchmark's own installation."""

from analysis.policies.kinds import PRESETS
from tests.support.factories import make_study

study = make_study(slug="bench", items=32, arms=("baseline", "bolder"), places=1000)
study.arms.filter(is_baseline=False).update(policy=PRESETS["paper"].as_dict())
