import pytest
from django.urls import reverse

from studies.models import Study
from studies.protocol.checks.shortfalls import item_shortfalls
from studies.services.design.allocation import study_allocation
from studies.services.design.starting_designs import STARTING_DESIGNS
from tests.support.uploads import digest_in, send


@pytest.fixture
def new_study(client, fill):
    def new_study(design):
        assert not fill(reverse("admin:studies_study_add"), title="New", slug="new", contact="Lab", design=design)
        return Study.objects.get(slug="new"), lambda name, *keys: reverse(f"lab:{name}", args=["new", *keys])

    return new_study


@pytest.mark.parametrize("design", STARTING_DESIGNS)
def test_each_starting_design_can_be_previewed_and_edited_but_not_opened(client, fill, new_study, design):
    study, at = new_study(design)
    arm = study.arms.last()
    assert client.post(at("preview", arm.pk)).url.startswith("/s/p/")
    assert "Question 1 of" in client.get(at("arm", arm.pk)).context["sheets"][0]
    assert not fill(at("arm", arm.pk)) and study.arms.values().last().items() <= vars(arm).items()
    assert "generated" in client.post(at("home"), {"status": "open"}, follow=True).text
    assert Study.objects.get(slug="new").status == "draft"


def test_generated_items_follow_the_design_and_never_replace_uploaded_ones(client, fill, new_study):
    study, at = new_study("explore")
    assert "an estimate has neither" in fill(at("answers"), answer_format="estimate")
    assert not fill(at("answers"), answer_format="estimate", stop_exploring="on")
    assert Study.objects.get(slug="new").kept_back_share == 0
    assert not fill(at("block") + "?training") and "Generate items that suit" in client.get(at("procedure")).text
    client.post(at("items"))
    assert item_shortfalls(study_allocation(Study.objects.get(slug="new"))) == []

    files = {"table": b"text,truth,generated\nHow many?,7,yes"}
    send(client, at("upload"), files, confirm=digest_in(send(client, at("upload"), files)))
    assert "items of its own" in client.post(at("items"), follow=True).text
    assert not fill(at("answers"), answer_format="choice")
    assert (study.items.get().truth, study.items.get().is_generated) == (7, False)
