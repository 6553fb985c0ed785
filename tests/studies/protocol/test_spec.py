"""The survey, the printout, the monitor and the bots all follow the stored protocol."""

from typing import Literal

import pytest
from django.urls import reverse

from analysis.errors import InputError
from studies.bots.crowd import run_bots
from studies.models import Bonus, Demographics, Feedback
from studies.models.study import default_protocol
from studies.protocol.run import Answers
from studies.protocol.spec import PAGE_KINDS, parse_protocol
from studies.protocol.step import Outcome, Screen, SimplePage, SimulatedReply
from studies.services.design.editing import update_study
from studies.services.monitoring.progress import Census
from studies.survey.printout import render_printout
from tests.support.factories import make_study
from tests.support.walk import enter

DEFAULT = {page["name"]: page for page in default_protocol()["pages"]}
SHORTEST = ["consent", "advice", "bonus", "trials", "debrief"]


def protocol(*pages, assign_after="consent", **keys):
    stored = [DEFAULT[page] if isinstance(page, str) else page for page in pages]
    return default_protocol() | {"pages": stored, "assign_after": assign_after} | keys


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([], "valid dictionary"),
        (protocol(*SHORTEST, version=2), "at version"),
        (protocol(*SHORTEST, answer_format="essay"), "at answer_format"),
        (protocol(*SHORTEST) | {"pages": ["consent"]}, "list of objects"),
        (protocol(*SHORTEST, {"kind": ["video"]}), "not a kind of page"),
        (protocol(*SHORTEST[:-1]), "exactly one page of the kind 'debrief'"),
        (protocol("consent", "bonus", "trials", "debrief"), "exactly one page of the kind 'advice'"),
        (protocol("instructions", *SHORTEST), "consent must be the first"),
        (protocol(*SHORTEST, "problems"), "debrief the last"),
        (protocol("consent", "belief", "belief", *SHORTEST[1:]), "name of its own"),
        (protocol("consent", {"kind": "instructions", "name": "finished"}, *SHORTEST[1:]), "name of its own"),
        (protocol("consent", {"kind": "instructions", "name": "a" * 31}, *SHORTEST[1:]), "name"),
        (protocol("consent", DEFAULT["belief"] | {"skip_if": "x"}, *SHORTEST[1:]), "skip_if"),
        (protocol(*SHORTEST, assign_after="check"), "assign_after must be"),
        (protocol(*SHORTEST, assign_after="trials"), "'trials' must come after"),
        (protocol("consent", "check", *SHORTEST[1:]), "retry_from must be"),
        (protocol("consent", "instructions", *SHORTEST[1:-1], "check", "debrief"), "check must come before"),
        (protocol("consent", "done", *SHORTEST[1:]), "must come after the trials"),
    ],
)
def test_a_protocol_that_could_not_run_is_refused_with_the_reason(stored, cause):
    with pytest.raises(InputError, match=cause):
        parse_protocol(stored)


def test_a_study_stores_only_a_valid_protocol_and_keeps_it_once_people_have_entered(db):
    study = make_study(items=1)
    with pytest.raises(InputError, match="protocol is not valid"):
        update_study(study, protocol=protocol("consent"))
    update_study(study, protocol=protocol(*SHORTEST))
    assert enter(study).finish().participant.trials_done == 1
    with pytest.raises(InputError, match="frozen"):
        update_study(study, protocol=default_protocol())


def test_the_arm_is_drawn_once_where_the_protocol_says(db):
    pages = ["consent", "instructions", "check", *SHORTEST[1:]]
    walker = enter(make_study(items=1, arms=("baseline", "other"), protocol=protocol(*pages)))
    assert walker.participant.arm is None
    assigned = walker.go_to("check").participant
    walker.submit(source="people")
    finished = walker.finish().participant
    assert assigned.arm
    assert (finished.arm, finished.seed, finished.state) == (assigned.arm, assigned.seed, "completed")


def test_pay_is_earned_at_the_end_of_the_trials_wherever_they_are(db):
    study = make_study(items=1, protocol=protocol("consent", "problems", *SHORTEST[1:-1], "belief", "debrief"))
    enter(study).go_to("problems").withdraw()
    assert not Bonus.objects.exists()
    enter(study).go_to("belief").withdraw()
    assert Bonus.objects.count() == 1


class Pledge(SimplePage):
    kind: Literal["pledge"] = "pledge"

    @property
    def label(self):
        return "A pledge"

    def show(self, design):
        return Screen("text", "Will you try your best?", {"text": "", "lead": "", "points": []})

    def read(self, run, form):
        return Outcome(Answers(Feedback, {"problem": form.get("promise", "none")}))

    def simulate(self, simulated, html):
        return SimulatedReply({"promise": "I will"})


def test_a_new_kind_of_page_and_a_new_order_reach_every_part(transactional_db, live_server, admin_client, monkeypatch):
    monkeypatch.setitem(PAGE_KINDS, "pledge", Pledge)
    pages = ["consent", "about_you", {"kind": "pledge", "name": "pledge"}, *SHORTEST[1:]]
    study = make_study(items=2, kind="simulated", protocol=protocol(*pages))

    titles = [page.title for page in enter(study).finish().seen]
    assert titles[:4] == ["Do you agree to take part?", "About you", "Will you try your best?", "You will get advice"]
    printout = render_printout(study)
    places = [printout.index(f">{title}</h1>") for title in titles[:5]]
    assert places == sorted(places)
    assert "Practice" not in printout

    [bot] = run_bots(study, 1, live_server.url)
    assert (bot.finished, len(bot.acknowledged)) == (True, 4)
    assert Feedback.objects.get(participant__is_preview=False).problem == "I will"
    assert Demographics.objects.get(participant__is_preview=False).age == bot.person.demographics["age"]

    funnel = [(page.label, page.reached) for page in Census(study).by_page()]
    assert funnel[:3] + funnel[-1:] == [("Consent", 1), ("Demographics", 1), ("A pledge", 1), ("Completion", 1)]
    assert "A pledge" in admin_client.get(reverse("lab:monitor", args=[study.slug])).text
