import pytest
from django.core.files.base import ContentFile

from studies.models import Demographics, Item, Trial
from studies.services.data.dataset import data_marker, load_trials
from studies.services.participation.erasure import erase_participant
from tests.support.api import add_image
from tests.support.factories import make_participant, make_study
from tests.support.walk import enter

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


def test_a_persons_pooled_studies_come_in_the_order_in_which_they_did_the_trials():
    art, cities = make_study(slug="art", items=2), make_study(slug="cities", items=2)
    art.pooled_with.set([cities])
    enter(cities, PROLIFIC_PID="a" * 24).finish()
    enter(art, PROLIFIC_PID="a" * 24).finish()
    entered_first = enter(cities, PROLIFIC_PID="b" * 24)
    enter(art, PROLIFIC_PID="b" * 24).finish()
    entered_first.finish()
    people = (
        load_trials(art).table.select("participant", "task", "position").partition_by("participant", include_key=False)
    )
    in_art, in_cities = [("art", 1), ("art", 2)], [("cities", 1), ("cities", 2)]
    assert [person.rows() for person in people] == [in_cities + in_art, in_art + in_cities]


def test_pooled_items_share_a_name_only_if_they_are_the_same_item():
    first, second, third = (make_study(slug=slug, items=5) for slug in ("first", "second", "third"))
    first.pooled_with.set([second, third])
    for study in (first, second, third):
        make_participant(study, trials=5)
        # Each study gets its own file of the same picture.
        for name in ("item-3", "item-4"):
            add_image(study.items.get(name=name))
    Item.objects.filter(study__in=[second, third], name="item-1").update(text="Another number")
    second.items.filter(name="item-2").update(option_0="Odd", option_1="Even", label=1)
    third.items.get(name="item-4").image.save("other.jpg", ContentFile(b"another picture"))
    names = load_trials(first).table["item"].to_list()
    assert names[:5] == ["item-0", "item-1", "item-2", "item-3", "item-4"]
    assert names[5:10] == ["item-0", "item-1 (second)", "item-2", "item-3", "item-4"]
    assert names[10:] == ["item-0", "item-1 (second)", "item-2", "item-3", "item-4 (third)"]


def test_imported_items_are_told_apart_by_their_label_and_advice():
    study, logs = make_study(items=2), make_study(slug="logs")
    study.pooled_with.set([logs])
    make_participant(study, trials=2)
    make_participant(logs, trials=2, is_imported=True).trials.filter(item="item-1").update(advice=-0.2)
    assert load_trials(study).table["item"].to_list() == ["item-0", "item-1", "item-0", "item-1 (logs)"]


def test_a_study_with_nobody_has_no_trials():
    study = make_study()
    assert len(load_trials(study)) == 0
    study.pooled_with.add(make_study())
    assert len(load_trials(study)) == 0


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
