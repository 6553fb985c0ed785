import pytest
from django.core.files.base import ContentFile
from django.urls import reverse

from analysis.errors import InputError
from studies.models import Study, Trial
from studies.services.checklist import obstacles
from studies.services.design.editing import clone_study, update_study
from studies.services.items.editing import replace_items, reword_option
from studies.services.items.norming import NORMED_SOURCES, apply_norms, read_norms
from studies.services.items.option_order import swap_options
from tests.support.factories import make_member, make_participant
from tests.support.uploads import digest_in, form_at


@pytest.fixture
def norming(study, owner):
    """Those who count answer 30 on average toward option 1."""
    source = clone_study(study, "norming", owner, advice_source="none")
    for answer, fields in ((20, {}), (40, {}), (-100, {"is_preview": True}), (-100, {"exclusion_reason": "Fast"})):
        person = make_participant(source, **fields)
        Trial.objects.bulk_create(
            Trial(participant=person, position=item.pk, item=item.name, label=item.label, response_1=answer)
            for item in source.items.all()
        )
    return source


def advice(study):
    return list(study.items.values_list("advice", flat=True))


def test_advice_is_the_mean_answer_whichever_way_round_the_options_are(client, study, norming, at):
    turned = study.items.get(name="item-1")
    swap_options(turned)
    turned.save()
    before, dry_run = advice(study), client.post(at("norming"), {"source": norming.pk})
    assert "The fewest answers to an item is 2" in dry_run.text and advice(study) == before
    client.post(at("norming"), {"source": norming.pk, "confirm": digest_in(dry_run)})
    assert advice(study) == [0.3, -0.3, 0.3, 0.3]


def test_the_debrief_names_the_true_source_until_the_items_are_replaced(client, owner, study, norming, at):
    apply_norms(study, norming, owner)
    assert NORMED_SOURCES["slider"] in client.get(at("printout")).text
    replace_items(study, [], None, owner)
    assert study.true_source == ""


@pytest.mark.parametrize("change", [{"name": "other"}, {"text": "Other"}, {"option_1": "Other"}, {"label": 1}])
def test_an_item_that_differs_from_its_namesake_stops_everything(owner, study, norming, change):
    study.items.filter(name="item-2").update(**change)
    before = advice(study)
    with pytest.raises(InputError, match=r"Item (item-2|other): "):
        apply_norms(study, norming, owner)
    assert advice(study) == before


def test_the_practice_item_gets_advice_though_nobody_normed_it(owner, study, norming):
    study.items.filter(name="item-0").update(name="practice", role="practice", advice=None)
    apply_norms(study, norming, owner)
    assert advice(study) == [-0.5, 0.3, 0.3, 0.3]


def test_the_source_must_be_ones_own_and_of_the_same_kind(owner, study, norming):
    simulated = clone_study(study, "simulated", owner, kind="simulated")
    for target, user in ((study, make_member(study)), (simulated, owner)):
        with pytest.raises(InputError, match="norming study that you belong to"):
            read_norms(target, norming, user)


def test_a_typed_true_source_stays_and_the_norming_people_are_kept_out(owner, study, norming):
    update_study(study, true_source="the mean of 50 art students")
    apply_norms(study, norming, owner)
    assert (study.true_source, study.keeps_out.get()) == ("the mean of 50 art students", norming)


def test_reworded_options_take_their_advice(owner, study, norming):
    for old, new in (("Odd", "Uneven"), ("Even", "Divisible by 2")):
        reword_option(study, old, new, owner)
    turned = study.items.get(name="item-1")
    swap_options(turned)
    turned.save()
    assert "odd as uneven" in " ".join(read_norms(study, norming, owner).notes)
    apply_norms(study, norming, owner)
    assert advice(study) == [0.3, -0.3, 0.3, 0.3]


def test_options_that_have_changed_words_are_not_a_rewording(owner, study, norming):
    study.items.update(option_0="Odd", option_1="Even")
    assert len(read_norms(study, norming, owner).problems) == 4


@pytest.mark.parametrize(("picture", "problems"), [(b"one", 0), (b"another", 1)])
def test_a_reworded_image_item_must_have_the_same_picture(owner, study, norming, picture, problems):
    for each, content in ((norming, b"one"), (study, picture)):
        each.items.first().image.save("picture.jpg", ContentFile(content))
    reword_option(study, "Odd", "Uneven", owner)
    assert len(read_norms(study, norming, owner).problems) == problems


def clone_in_the_admin(client, norming):
    path = reverse("lab:clone", args=[norming.slug])
    page = client.post(path, form_at(client, path), follow=True)
    return Study.objects.get(slug="norming-2"), page.text


def test_a_clone_of_a_norming_study_takes_its_advice(client, norming):
    clone, page = clone_in_the_admin(client, norming)
    assert (advice(clone), clone.gives_advice, clone.true_source) == ([0.3] * 4, True, NORMED_SOURCES["slider"])
    assert norming in clone.keeps_out.all() and "Its advice comes from norming" in page


def test_a_clone_of_an_incomplete_norming_study_cannot_open_on_the_old_advice(client, norming):
    Trial.objects.filter(item="item-2").delete()
    clone, page = clone_in_the_admin(client, norming)
    assert (advice(clone), obstacles(clone)) == ([None] * 4, ["Advice on every item"])
    assert "Item item-2: nobody has answered" in page
