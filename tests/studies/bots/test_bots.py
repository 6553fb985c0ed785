import pytest
from django.core.management import CommandError, call_command

from analysis.errors import InputError
from studies.bots.crowd import run_bots
from studies.demo.build import create_demo_study
from studies.models import Bonus, Demographics, Trial
from studies.protocol.item_summary import summarise_items
from studies.services.changes import is_frozen
from studies.services.data.dataset import load_trials
from studies.services.participation.links import private_path, start_preview
from studies.services.participation.storage.design_cache import design_of
from tests.support.factories import make_study
from tests.support.processes import free_port
from tests.support.walk import Walker, enter
from workers.services.current_results import current_results

pytestmark = pytest.mark.django_db(transaction=True)


def test_bots_count_in_a_simulated_study_and_what_they_sent_is_stored(live_server):
    study = make_study(items=4, kind="simulated")
    bots = run_bots(study, 5, live_server.url)
    assert [(bot.finished, len(bot.acknowledged)) for bot in bots] == [(True, 8)] * 5
    assert len(load_trials(study)) == 20
    for bot in bots:
        trials = Trial.objects.filter(participant__platform_id=bot.platform_id)
        assert all(getattr(trials.get(item=sent.item), sent.column) == sent.value for sent in bot.acknowledged)
        stored = Demographics.objects.values(*bot.person.demographics).get(participant__platform_id=bot.platform_id)
        assert stored == pytest.approx(bot.person.demographics)


def test_previews_and_bots_change_nothing_in_a_real_study(live_server):
    study = make_study(items=2, places=2, arms=("baseline", "other"))
    assert all(bot.finished for bot in run_bots(study, 3, live_server.url))
    for _ in range(3):
        Walker(private_path(start_preview(study, study.arms.first()))).finish()
    assert not is_frozen(study)
    assert (len(load_trials(study)), Bonus.objects.count(), current_results(study)["trials"]) == (0, 0, 0)
    assert {enter(study).finish().participant.arm.name for _ in range(2)} == {"baseline", "other"}
    assert (len(load_trials(study)), Bonus.objects.count()) == (4, 2)


def test_the_command_says_who_finished_and_why_the_rest_did_not(live_server, capsys):
    study = make_study(items=1, kind="simulated", places=3, advice_source="none")
    call_command("bots", study.slug, participants=2, url=live_server.url + "/")
    assert "2 of 2 simulated people finished" in capsys.readouterr().out
    with pytest.raises(CommandError, match="1 stopped at “This study is full”"):
        call_command("bots", study.slug, participants=2, url=live_server.url)


def test_bots_name_a_wrong_address_at_once(study):
    with pytest.raises(InputError, match="does not answer"):
        run_bots(study, 1, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(InputError, match="not a site's address"):
        run_bots(study, 1, "127.0.0.1:8000")


def test_the_demo_is_open_balanced_and_made_once():
    study = create_demo_study()
    assert create_demo_study() == study
    assert (study.status, study.kind, study.recruitment, design_of(study).trials) == (
        "open",
        "simulated",
        "open_link",
        32,
    )
    assert set(study.items.values_list("kind", flat=True)) == {"image", "text", "fields"}
    summary = summarise_items(study.items.all())
    assert (summary.count, study.items.filter(is_kept_back=True).count()) == (603, 297)
    assert summary.labels == pytest.approx((301, 301), abs=30)
    assert summary.accuracy == pytest.approx(0.8, abs=0.04)
    for bill in study.items.filter(kind="fields"):
        total, budget = sum(float(price[1:]) for _, price in bill.fields), float(bill.question[-3:-1])
        assert [bill.option_0, bill.option_1][bill.label] == ("Over" if total > budget else "Under")
    assert Walker("/s/demo/").finish().participant.is_preview
