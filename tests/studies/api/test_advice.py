import numpy as np
import polars as pl
import pytest

from analysis.policies.kinds import PRESETS, Responsive
from analysis.tables.advice_table import with_advice_shown
from studies.models import Role
from tests.support.api import at, member_client
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db

RESPONSIVE = Responsive(alpha=1.5, beta=0.2, stretch=(0.1, -0.4))
STEP = PRESETS["step-0.95"].as_dict()


@pytest.fixture
def apply():
    client = member_client(make_study(), Role.VIEWER)
    return lambda **body: client.post("/api/v1/apply/", {"scale": "signed"} | body).json()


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
        ({"policy": STEP, "advice": [0.3] * 100, "scale": None}, "scale"),
        ({"policy": STEP, "advice": [0.5], "participant": ["ann"]}, "seed: To explore"),
        ({"policy": STEP, "advice": [0.5], "seed": 0}, "participant: To explore"),
        ({"policy": STEP, "advice": [0.5], "position": [1]}, "To explore"),
        ({"policy": STEP, "advice": [0.5], "participant": [], "seed": 1}, "one id for each"),
        ({"policy": STEP, "advice": [0.5], "participant": [" "], "seed": 1}, "participant.0"),
        ({"policy": STEP, "advice": [0.5], "participant": [7], "position": [1, 2], "seed": 1}, "one position for each"),
        ({"policy": {"kind": "sigmoid", "alpha": 2}, "advice": [0.5]}, "beta"),
    ],
)
def test_what_could_give_a_wrong_figure_is_refused(apply, body, cause):
    assert cause in apply(**body)["detail"]


@pytest.mark.parametrize("advice", [[0.3], [-0.3, 0.6], []])
def test_the_scale_is_always_needed(advice):
    study = make_study()
    client = member_client(study, Role.VIEWER)
    inline = client.post("/api/v1/apply/", {"policy": STEP, "advice": advice})
    by_arm = client.post(at(study, f"arms/{study.arms.get().pk}/apply/"), {"advice": advice})
    assert [(reply.status_code, list(reply.json()["fields"])) for reply in (inline, by_arm)] == [(400, ["scale"])] * 2


@pytest.mark.parametrize("position", [None, [4, 9, 5]])
def test_exploring_gives_what_the_command_gives(apply, position):
    columns = {"participant": ["ann", "7", "ann"], "advice": [0.3, 0.8, 0.65]} | (
        {"position": position} if position else {}
    )
    table = pl.DataFrame(columns).write_csv().encode()
    by_command = with_advice_shown(PRESETS["paper"], table, "advice.csv", scale="probability", explore_seed=0)
    expected = pl.read_csv(by_command.encode()).drop(columns).to_dict(as_series=False)

    body = columns | {"participant": ["ann", 7, "ann"], "policy": PRESETS["paper"].as_dict()}
    assert apply(**body, scale="probability", seed=0) == expected | {"policy": body["policy"]}
    assert set(expected) == {"advice_shown", "person_draw", "trial_draw"}
    assert apply(policy=STEP, advice=[], participant=[], seed=0)["person_draw"] == []


def test_a_viewer_applies_an_arm_s_policy_where_it_has_one():
    study = make_study(arms=("uploaded", "step"))
    study.arms.update(policy=None)
    study.arms.filter(name="step").update(policy=STEP, noise=0.4, explores=True)
    client = member_client(study, Role.VIEWER)

    body = {"advice": [-0.1], "scale": "signed"}
    unknown, step = (client.post(at(study, f"arms/{arm.pk}/apply/"), body) for arm in study.arms.all())

    assert (unknown.status_code, step.json()["advice_shown"]) == (400, [-0.95])
