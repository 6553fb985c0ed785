import io
import zipfile

import pytest

from analysis.policies.exploration import PERSON_SPREAD, TRIAL_SPREAD, explore
from analysis.policies.kinds import PRESETS
from analysis.tables.trial_table import read_trials
from studies.models import Participant, Trial
from studies.services.checklist import checklist
from studies.services.data.dataset import load_trials
from studies.services.data.exports import csv_archive
from studies.services.data.trial_import import store_trials
from studies.services.participation.links import private_path, start_preview
from studies.survey.printout import render_printout
from tests.support.api import at, member_client
from tests.support.factories import make_member, make_study
from tests.support.survey import edit
from tests.support.walk import Walker, enter

pytestmark = pytest.mark.django_db

DISCLOSURE = "We varied at random how sure the advice looked"
DRAWN = ["item", "advice_noise", "person_draw", "trial_draw", "advice_shown"]


def exploring_study(arm=(), **fields):
    study = make_study(**{"items": 6} | fields)
    return edit(study, study.arms.all(), explores=True, **dict(arm))


def test_what_is_shown_follows_from_the_stored_noise_policy_and_draws():
    study = exploring_study({"policy": PRESETS["paper"].as_dict(), "noise": 0.2})
    for _ in range(3):
        walker = enter(study).finish()
        practice, *on_screen = [
            int(page.attribute("data-advice")) for page in walker.seen if "data-advice" in page.html
        ]
        trials = walker.participant.trials.order_by("position")
        assert on_screen == [-trial.advice_shown if trial.option_1_on_left else trial.advice_shown for trial in trials]
        for trial in trials:
            by_policy = PRESETS["paper"].show(min(max(trial.advice + trial.advice_noise, -1), 1))
            assert trial.advice_shown / 100 == explore(by_policy, trial.person_draw + trial.trial_draw)
            assert abs(trial.person_draw) <= PERSON_SPREAD and abs(trial.trial_draw) <= TRIAL_SPREAD
        [own] = {trial.person_draw for trial in trials}
        assert practice / 100 == explore(PRESETS["paper"].show(0.5), own)
        assert len({trial.trial_draw for trial in trials}) > 1
    assert len(set(Trial.objects.values_list("person_draw"))) > 1


def test_exploring_changes_no_order_side_or_noise():
    runs = []
    for explores in (False, True):
        study = make_study(items=12)
        walker = enter(edit(study, study.arms.all(), noise=0.4, explores=explores)).go_to("belief")
        Participant.objects.update(seed=5)
        trials = walker.finish().participant.trials.order_by("position")
        runs.append(list(trials.values_list("item", "option_1_on_left", "advice_noise")))
        assert trials.filter(person_draw=None, trial_draw=None).count() == (0 if explores else 12)
    assert runs[0] == runs[1]


def test_a_norming_study_does_not_explore():
    study = exploring_study(advice_source="none")
    walker = enter(study).finish(source="none")
    assert set(Trial.objects.values_list("person_draw", "trial_draw")) == {(None, None)}
    assert DISCLOSURE not in walker.seen[-2].text
    assert not [check for check in checklist(study) if "Ethics" in check.text]


@pytest.mark.parametrize(
    ("arm", "practice", "sentence"),
    [({"explores": True}, "exploration", DISCLOSURE), ({"noise": 0.4}, "adding noise", "confidence at random")],
)
def test_the_checklist_the_preview_and_the_printout_all_disclose_it(arm, practice, sentence):
    study = make_study(items=2, arms=("plain", "varied"))
    edit(study, study.arms.filter(name="varied"), **arm)
    [ethics] = [check for check in checklist(study) if "Ethics approval" in check.text]
    assert (practice in ethics.text, ethics.blocks) == (True, False)
    debriefs = [
        Walker(private_path(start_preview(study, each))).go_to("debrief").page.text for each in study.arms.all()
    ]
    assert [sentence in text for text in debriefs] == [False, True]
    # The debrief, and the withdrawals during and after the trials.
    assert render_printout(study).count(sentence) == 3


def test_the_printout_shows_both_extremes():
    printout, widest = render_printout(exploring_study()), PERSON_SPREAD + TRIAL_SPREAD
    for draw in (-widest, widest):
        assert f'data-advice="{round(100 * explore(0.5, draw))}"' in printout


def test_draws_and_noise_reach_the_analysis_and_the_api_and_survive_an_export_and_import():
    study = exploring_study({"noise": 0.4}, items=12)
    for _ in range(3):
        enter(study).finish()
    stored = sorted((*row[:-1], row[-1] / 100) for row in Trial.objects.values_list(*DRAWN))
    assert any(row[1] for row in stored)
    assert sorted(load_trials(study).table.select(DRAWN).rows()) == stored
    served = member_client(study).get(at(study, "trials/")).json()["results"]
    assert sorted(tuple(row[name] for name in DRAWN) for row in served) == stored

    archive = zipfile.ZipFile(io.BytesIO(b"".join(csv_archive(study, make_member(study)))))
    copy, exported = make_study(arms=()), read_trials(archive.read("trials.csv"), "trials.csv")
    assert (store_trials(copy, exported), store_trials(copy, exported)) == (36, 0)
    assert sorted(load_trials(copy).table.select(DRAWN).rows()) == stored
