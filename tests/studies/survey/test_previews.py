import pytest

from analysis.errors import InputError
from analysis.policies.kinds import PRESETS
from studies.models import Bonus, Trial
from studies.protocol.wording.texts import TEXTS, unknown_placeholders
from studies.services.changes import is_frozen
from studies.services.design.arms import add_arm, remove_arm
from studies.services.items.editing import remove_item
from studies.services.participation.links import private_path, start_preview
from studies.survey.printout import render_printout
from tests.support.factories import make_study
from tests.support.survey import edit
from tests.support.walk import Walker, enter

pytestmark = pytest.mark.django_db


def preview(study, arm=None):
    return Walker(private_path(start_preview(study, arm)))


@pytest.mark.parametrize("status", ["draft", "open", "closed"])
def test_any_arm_can_be_previewed_again_and_again(status):
    study = make_study(items=1, status=status, arms=("baseline", "other"))
    for arm in [*study.arms.all()] * 2:
        walker = preview(study, arm).finish()
        assert walker.participant.trials.get().arm == arm.name
        assert all("will not count" in page.text for page in walker.seen)
    assert not is_frozen(study)
    assert not Bonus.objects.exists()


def test_a_draft_needs_items_but_no_advice_to_be_previewed(study):
    with pytest.raises(InputError, match="needs items"):
        preview(make_study(status="draft"))
    edit(study, study.items.all(), advice=None)
    assert preview(study).finish().participant.trials_done == 3


@pytest.mark.parametrize(
    "change",
    [
        lambda study: remove_item(study.items.first(), None),
        lambda study: remove_arm(study.arms.last()),
        lambda study: edit(study, advice_source="none"),
        lambda study: edit(study, trials_per_participant=1),
    ],
    ids=["item", "arm", "norming", "trials"],
)
def test_a_preview_starts_again_when_its_draft_changes(change):
    study = make_study(items=3, status="draft", arms=("baseline", "other"))
    walker = preview(study, study.arms.last()).go_to("trials")
    for _ in range(3):
        walker.submit()
    change(study)
    # The answer in hand was to the old design.
    assert "has changed" in walker.submit().title
    walker.submit()
    assert (walker.participant.page, Trial.objects.count()) == ("consent", 0)
    assert walker.finish(source=study.advice_source).participant.state == "completed"


def test_a_preview_of_a_draft_that_has_lost_its_items_waits(study):
    walker = preview(study).go_to("check")
    study.items.all().delete()
    edit(study, status="draft")
    walker.reload()
    assert walker.post({"step": walker.participant.step}).title == "This study is not open yet"


def test_an_edited_text_shows_at_once_and_restarts_nothing(study):
    walker = preview(study).go_to("instructions")
    edit(study, texts={"instructions": "Brand new words"})
    assert "Brand new words" in walker.reload().text


def test_a_person_in_a_simulated_study_is_a_preview_whatever_their_link_says():
    study = make_study(items=1, kind="simulated", places=0)
    walker = enter(study, STUDY_ID="0" * 24, bot="1", **{"X-Hacal-Bot": "1"}).finish()
    assert (walker.participant.is_preview, walker.participant.state) == (True, "completed")
    assert all("simulated people" in page.text for page in walker.seen)
    assert enter(study, headers={"X-Hacal-Bot": "guess"}).page.response.status_code == 403


def test_the_printout_has_every_page_item_and_debrief(study):
    add_arm(study, "bolder", PRESETS["paper"])
    printout = render_printout(study)
    walker = enter(study).finish()
    headings = {page.between('<h1 tabindex="-1">') for page in walker.seen}
    assert [heading for heading in headings if heading not in printout] == []
    assert all(item.text in printout for item in study.items.all())
    # The debrief, and the withdrawals during and after the trials, of one arm.
    assert printout.count("We altered the confidence") == 3
    assert "Your Prolific ID" in printout
    assert "Completion code" in render_printout(make_study(advice_source="none", arms=()))


def test_unknown_placeholders_are_found_and_the_defaults_have_none():
    assert unknown_placeholders("{trials} of {trails}") == ["trails"]
    assert not any(unknown_placeholders(text.english) for text in TEXTS.values())
