import pytest

from studies.models import Demographics, Trial
from studies.services.data.dataset import data_marker, load_trials
from studies.services.participation.erasure import erase_participant
from tests.support.factories import make_participant, make_study

pytestmark = pytest.mark.django_db


def test_an_analysis_takes_every_finished_trial_of_everyone_who_counts():
    study = make_study()
    make_participant(study, trials=4)
    dropout = make_participant(study, trials=3, state="active")
    Trial.objects.filter(participant=dropout, position=3).update(response_2=None)
    for left_out in ({"is_preview": True}, {"exclusion_reason": "Too fast"}, {"consent_revoked": True}):
        make_participant(study, trials=5, **left_out)
    erase_participant(make_participant(study, trials=5))
    trials = load_trials(study)
    assert (trials.participants, len(trials)) == (2, 6)


def test_each_pooled_study_is_one_task_and_a_prolific_id_is_one_person():
    art, cities, simulated = make_study(slug="art"), make_study(slug="cities"), make_study(kind="simulated")
    art.pooled_with.set([cities, simulated])
    for study in (art, cities, simulated):
        make_participant(study, trials=2, platform_id="a" * 24)
        make_participant(study, trials=1, platform_id="p1", is_imported=True)
    trials = load_trials(art)
    assert trials.table["task"].to_list() == ["art"] * 3 + ["cities"] * 3
    assert trials.participants == 3
    assert len(load_trials(cities)) == 3


def test_a_study_with_nobody_has_no_trials():
    assert len(load_trials(make_study())) == 0


def test_the_marker_follows_the_data_and_nothing_else():
    study, pooled = make_study(), make_study()
    person = make_participant(study, trials=2)
    make_participant(pooled, trials=2)
    markers = [data_marker(study)]
    make_participant(study, trials=2, is_preview=True)
    make_participant(study, arm=None, state="declined")
    assert data_marker(study) == markers[0]
    for change in (
        lambda: make_participant(study, trials=1),
        lambda: Demographics.objects.create(participant=person, age=30),
        lambda: study.participants.filter(pk=person.pk).update(exclusion_reason="Too fast"),
        lambda: erase_participant(person),
        lambda: study.pooled_with.add(pooled),
    ):
        change()
        assert data_marker(study) not in markers
        markers.append(data_marker(study))
