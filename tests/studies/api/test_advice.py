import numpy as np
import pytest

from analysis.policies.kinds import PRESETS, Responsive
from studies.models import Role
from tests.support.api import at, member_client
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db

RESPONSIVE = Responsive(alpha=1.5, beta=0.2, stretch=(0.1, -0.4))
STEP = PRESETS["step-0.95"].as_dict()


@pytest.fixture
def apply():
    client = member_client(make_study(), Role.VIEWER)
    return lambda **body: client.post("/api/v1/apply/", body).json()


def test_a_batch_is_shown_as_the_survey_would_show_each_piece(apply):
    advice, first = np.random.default_rng(0).uniform(-1, 1, (2, 200)).tolist()

    reply = apply(policy=RESPONSIVE.as_dict(), advice=advice, response_1=first)

    assert reply["advice_shown"] == list(map(RESPONSIVE.show, advice, first))
    assert reply["policy"] == RESPONSIVE.as_dict()


def test_the_reply_is_on_the_scale_of_the_request(apply):
    assert apply(policy=STEP, advice=[0.2, 0.5, 1], scale="probability")["advice_shown"] == [0.025, 0.5, 0.975]
    assert apply(policy=STEP, advice=[])["advice_shown"] == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"policy": RESPONSIVE.as_dict(), "advice": [0.5]}, "needs the first answer"),
        ({"policy": STEP, "advice": [0.5], "response_1": [0.1, 0.2]}, "one first answer for each"),
        ({"policy": STEP, "advice": [0.5, 80]}, "advice.1: Outside -1 to 1"),
        ({"policy": STEP, "advice": [0.5, None]}, "advice.1"),
        ({"policy": STEP, "advice": [True]}, "advice.0"),
        ({"policy": STEP, "advice": [0.3] * 100}, "scale is unclear"),
        ({"policy": {"kind": "sigmoid", "alpha": 2}, "advice": [0.5]}, "beta"),
    ],
)
def test_what_could_give_a_wrong_figure_is_refused(apply, body, cause):
    assert cause in apply(**body)["detail"]


def test_a_viewer_applies_an_arm_s_policy_where_it_has_one():
    study = make_study(arms=("uploaded", "step"))
    study.arms.update(policy=None)
    study.arms.filter(name="step").update(policy=STEP, noise=0.4)
    client = member_client(study, Role.VIEWER)

    unknown, step = (client.post(at(study, f"arms/{arm.pk}/apply/"), {"advice": [-0.1]}) for arm in study.arms.all())

    assert (unknown.status_code, step.json()["advice_shown"]) == (400, [-0.95])
