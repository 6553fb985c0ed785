import pytest

from analysis.settings import Settings
from analysis.summary import describe
from analysis.tables.trial_table import read_trials
from studies.models import Trial
from studies.services.data.dataset import load_trials
from studies.services.data.exports import trial_csv
from tests.support.designs import LIKERT, block, make_design, short_protocol, take

pytestmark = pytest.mark.django_db

QUESTIONS = [LIKERT | {"name": name, "text": "How much?", "scale": "reliance"} for name in ("one", "two")]


def questions(name):
    return {"kind": "questions", "name": name, "questions": QUESTIONS}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer_format", "vary", "other_arm"),
    [
        ("slider", "between", {"timing": "never", "feedback": "trial"}),
        ("slider", "by_trial", {"withhold": "agrees", "display": "words"}),
        ("choice", "by_block", {"timing": "on_request"}),
        ("estimate", "by_block", {"timing": "together"}),
    ],
)
def test_a_surveys_exported_trials_give_the_studys_own_results(answer_format, vary, other_arm):
    rated = block("first", question=LIKERT | {"name": "ease", "text": "How easy?"})
    pages = rated, questions("middle"), block("second"), questions("end"), "ratings"
    protocol = short_protocol(*pages, answer_format=answer_format, conditions_vary=vary)
    study = make_design({}, other_arm, protocol=protocol)
    for seed in range(10):
        take(study, seed)
    own = load_trials(study)
    exported = read_trials(b"".join(trial_csv(study, Trial.objects.finished())), "trials.csv")
    assert (own.format, len(own)) == (answer_format, 80) and own.ratings.height and own.table["trial_rating"].count()
    assert describe(exported, Settings()) == describe(own, Settings())
