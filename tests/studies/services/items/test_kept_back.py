import io
import json
import zipfile

import pytest

from analysis.errors import InputError
from analysis.stats.item_pool import KEPT_BACK_SHARE, what_items_allow
from studies.models import Study, Trial
from studies.services.checklist import checklist
from studies.services.design.editing import clone_study, create_study, update_study
from studies.services.design.status import set_status
from studies.services.design.study_file import export_study, import_study
from studies.services.items.editing import remove_item, replace_items, update_item, use_kept_back_items
from studies.services.items.kept_back import count_kept_back
from studies.services.items.table.reader import read_items
from studies.survey.printout import render_printout
from tests.support.factories import make_participant, make_study
from tests.support.uploads import zip_file
from tests.support.walk import enter

pytestmark = pytest.mark.django_db


def kept(study):
    return set(study.items.filter(is_kept_back=True).values_list("name", flat=True))


def uploaded_study(items, slug="new", **options):
    study = create_study(slug, "Numbers", question="Which?", contact="The lab", **options)
    table = "text,option_0,option_1,label,advice\n" + "".join(f"{n},Even,Odd,{n % 2},0.7\n" for n in range(items))
    replace_items(study, read_items(table.encode(), "items.csv", None, "probability").items, None, None)
    return study


@pytest.fixture
def study(db):
    """Ten items and a practice item, of which four are kept back."""
    study = make_study(items=11, trials_per_participant=3)
    update_item(study.items.last(), None, role="practice")
    update_study(study, kept_back_share=0.4)
    return study


@pytest.mark.parametrize(("items", "count"), [(200, round(200 * KEPT_BACK_SHARE)), (36, 4), (32, 0), (5, 0)])
def test_the_default_design_keeps_back_what_it_can_spare_and_opens_with_any_pool(items, count):
    study = uploaded_study(items)
    assert count_kept_back(study) == count
    assert list(study.arms.values_list("explores", "is_baseline")) == [(True, True)]
    set_status(study, "open", None)
    assert enter(study).go_to("trials").page.title == f"Question 1 of {min(items, 32)}"


def test_the_papers_design_shows_every_item_unaltered():
    study = uploaded_study(60, design="paper")
    assert (count_kept_back(study), study.trials_per_participant) == (0, None)
    assert list(study.arms.values_list("name", "explores", "is_baseline")) == [("baseline", False, True)]
    with pytest.raises(InputError, match="explore, paper"):
        create_study("other", "Other", design="unknown")


def test_the_new_study_form_offers_each_design(admin_client):
    form = {"title": "T", "advice_source": "ai", "recruitment": "prolific", "kind": "real"}
    assert admin_client.get("/admin/studies/study/add/").context["form"]["design"].value() == "explore"
    for design in ("explore", "paper"):
        admin_client.post("/admin/studies/study/add/", form | {"slug": design, "design": design})
    assert dict(Study.objects.values_list("slug", "arms__explores")) == {"explore": True, "paper": False}


def test_the_choice_is_random():
    assert kept(uploaded_study(100, "first")) != kept(uploaded_study(100, "second"))


def test_the_choice_follows_the_settings_and_items_and_changes_no_more_than_it_must(study):
    first = kept(study)
    update_study(study, kept_back_share=0.9)
    assert (len(first), len(kept(study)), first < kept(study)) == (4, 7, True)
    update_study(study, trials_per_participant=8)
    assert len(kept(study)) == 2
    update_item(study.items.filter(is_kept_back=True).first(), None, role="practice")
    assert len(kept(study)) == 2
    remove_item(study.items.filter(is_kept_back=False, role="test").first(), None)
    assert len(kept(study)) == 1


def test_they_are_never_shown_and_are_fixed_once_people_have_entered(study):
    for _ in range(4):
        enter(study).finish()
    shown = set(Trial.objects.values_list("item", flat=True))
    assert (len(shown), shown & kept(study)) == (6, set())
    printout = render_printout(study)
    assert {f"item-{n}" for n in range(10) if f"Item item-{n} " in printout} == shown
    for change in ({"kept_back_share": 0}, {"primary_scope": "these-items"}):
        with pytest.raises(InputError, match="frozen"):
            update_study(study, **change)


def test_a_clone_keeps_back_the_same_items_unless_it_is_a_norming_study(study):
    assert kept(clone_study(study, "clone", None)) == kept(study)
    norming = clone_study(study, "norming", None, advice_source="none")
    assert kept(norming) == set()
    assert len(kept(clone_study(norming, "advised", None, advice_source="ai"))) == 4


def test_a_study_file_keeps_its_choice_or_gets_one(study):
    file = io.BytesIO()
    export_study(study, file)
    assert kept(import_study(file, None, "copy")) == kept(study)
    design = json.loads(zipfile.ZipFile(file).read("study.json"))

    def imported(slug, is_kept_back):
        items = [item | {"is_kept_back": is_kept_back and item["role"] == "test"} for item in design["items"]]
        return import_study(zip_file({"study.json": json.dumps(design | {"items": items})}), None, slug)

    assert len(kept(imported("unmarked", False))) == 4
    with pytest.raises(InputError, match="room to keep back 7"):
        imported("all-marked", True)


def test_a_validation_study_shows_only_what_its_source_kept_back(study):
    clone = clone_study(study, "validation", None, trials_per_participant=9)
    use_kept_back_items(clone, study, None)
    assert (count_kept_back(clone), clone.kept_back_share, study.items.count()) == (0, 0, 11)
    set_status(clone, "open", None)
    walker = enter(clone).go_to("practice")
    assert "The number 10" in walker.page.text
    assert set(walker.finish().participant.trials.values_list("item", flat=True)) == kept(study)
    with pytest.raises(InputError, match="kept back no items"):
        use_kept_back_items(clone_study(clone, "again", None), clone, None)


def test_an_item_that_a_pooled_study_has_shown_is_no_longer_new(study):
    other = make_study()
    make_participant(other, trials=1).trials.update(item=min(kept(study)))
    update_study(study, pooled_with=[other])
    assert count_kept_back(study) == 3


def test_the_items_page_and_the_checklist_say_what_the_pool_allows(study, admin_client):
    page = admin_client.get(f"/admin/study/{study.slug}/items/").text
    assert (page.count(">Kept back<"), what_items_allow(6) in page) == (4, True)
    [advice] = [check for check in checklist(study) if what_items_allow(6) in check.text]
    assert (advice.passed, advice.blocks) == (False, False)
