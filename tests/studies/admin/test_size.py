import html
import subprocess
import sys

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Sample
from benchmarks.designs import Layout, simulate
from studies.models import Role
from studies.protocol.analysis_plan import parse_plan
from studies.services.data.dataset import load_trials
from studies.services.data.trial_import import new_imported_study, store_trials
from studies.services.design.editing import clone_study, create_study, update_plan, update_study
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.items.generated.pool import add_generated_items
from studies.services.preregistration.size import size_reasons
from studies.services.preregistration.size_design import SizeDesign
from tests.support.designs import block, make_design, short_protocol, take
from tests.support.factories import make_member, make_participant
from tests.support.uploads import form_at
from workers.services.reports import study_context


@pytest.fixture
def study(db):
    return make_design({}, {"display": "bar"}, items=60, status="draft", primary_outcome="agreement")


@pytest.fixture
def look(client, owner, at):
    return lambda **fields: html.unescape(client.post(at("size"), form_at(client, at("size")) | fields).text)


def stored(study):
    study.refresh_from_db()
    return parse_plan(study.analysis_plan).size


def imported(user, slug, kind="real"):
    pilot = new_imported_study(user, slug, kind)
    store_trials(pilot, simulate(Layout(), people=16, trials=12, items=12))
    return pilot


def test_the_button_saves_the_plan_and_the_places_that_the_page_advised(client, study, at, look, fill):
    page = look(smallest_effect="6")
    assert stored(study) is None and size_reasons(study) == []
    places = page.split('name="set_places" value="')[1].split('"')[0]
    assert f"{places} people give 80% power to find a difference of 6\N{NO-BREAK SPACE}points in agreement" in page

    assert "The advice has changed" in look(smallest_effect="5", set_places=places)
    assert stored(study) is None
    assert fill(at("size"), smallest_effect="6", set_places=places) == ""
    assert (stored(study).smallest_effect, stored(study).advised.places, study.places) == (0.06, *[int(places)] * 2)
    assert f"With its {places} places and 60 items, the study has 80% power." in size_reasons(study)[0]
    assert size_reasons(study)[2] in html.unescape(client.get(at("size")).text)


def test_the_reasons_follow_the_design_and_read_no_trials(study, owner):
    update_plan(study, size={"smallest_effect": 0.06, "outcome": "agreement"})

    def power():
        return int(size_reasons(study)[0].split("the study has ")[1].split("%")[0])

    before = power()
    update_study(study, places=150)
    more = power()
    study.arms.create(name="third", display="words")
    assert before < more > power()
    with CaptureQueriesContext(connection) as queries:
        assert size_reasons(clone_study(study, "copy", owner)) == size_reasons(study)
    assert not any('"studies_trial"' in query["sql"] for query in queries)
    update_study(study, primary_outcome="accuracy")
    assert "which the study no longer tests" in size_reasons(study)[0]


@pytest.mark.slow
def test_the_reasons_need_no_matplotlib():
    code = "import django, sys; django.setup(); import studies.admin.size; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("design", STARTING_DESIGNS)
def test_every_starting_design_can_be_planned(client, owner, fill, design):
    study = create_study(design, design, owner, design=design)
    path = reverse("lab:size", args=[design])
    assert "No size can be planned" in client.get(path).text
    add_generated_items(study, owner, 40)
    effect = "0.1" if SizeDesign(study).outcome == "weight-of-advice" else "10"
    assert fill(path, smallest_effect=effect, typical_error="40", save="") == ""
    assert stored(study).advised.power > 0.05 and study.places == 100
    assert len(size_reasons(study)) == 3


@pytest.mark.parametrize(
    ("second", "settings"),
    [
        ({"display": "bar"}, {}),
        ({"feedback": "trial"}, {}),
        ({"timing": "together"}, {}),
        ({"display": "bar"}, {"conditions_vary": "by_trial"}),
    ],
)
@pytest.mark.slow
def test_the_plan_expects_the_trials_and_the_adjustment_that_the_analysis_finds(db, second, settings):
    protocol = short_protocol(block(), **settings)
    study = make_design({}, second, items=6, protocol=protocol, trials_per_participant=4, primary_outcome="accuracy")
    update_plan(study, size={"smallest_effect": 0.05, "outcome": "accuracy"})
    planner = SizeDesign(study).planner(stored(study))
    for seed in range(4):
        take(study, seed)
    design = Design.of(load_trials(study), Settings(), study_context(study))
    (found,) = Sample.of(design, list(design.arms.items())).compare("accuracy")
    assert planner.forecasts[0].is_adjusted == found.adjusted_for_first_answers
    for arm, rows in design.arms.items():
        assert len(rows) == 2 * sum(cohort.trials[arm] for cohort in planner.layout.cohorts)


def test_over_reliance_rests_on_the_items_with_wrong_advice(study):
    update_study(study, primary_outcome="over-reliance")
    tested = study.items.filter(role="test")
    wrong = [item.pk for item in tested if item.advice and (item.advice > 0) != item.label]
    assert SizeDesign(study).layout.arms["arm-0"].item_share == len(wrong) / len(tested)
    tested.filter(pk__in=wrong).delete()
    assert "items on which the advice is wrong" in SizeDesign(study).obstacle


def test_in_a_mixed_design_the_factor_between_people_needs_the_most(db):
    arms = [{"levels": {"who": who, "how": how}, "display": how} for who in "ab" for how in ("bar", "words")]
    protocol = short_protocol(block("one"), block("two"), conditions_vary="by_block", between_factors=["who"])
    study = make_design(*arms, items=80, protocol=protocol, primary_outcome="weight-of-advice")
    update_plan(study, size={"smallest_effect": 0.06, "outcome": "weight-of-advice"})
    planner = SizeDesign(study).planner(stored(study))
    assert planner.layout.cohorts[0].trials == {"arm-0": 40, "arm-1": 40}
    needed = dict(zip((each.family for each in planner.contrasts), planner.places_by_contrast, strict=True))
    assert planner.places == needed["factor who"] > 3 * needed["factor how"]


def test_arms_with_their_own_items_need_more(study):
    update_plan(study, size={"smallest_effect": 0.1, "outcome": "agreement"})
    shared = SizeDesign(study).planner(stored(study)).power(100)
    for label, arm in enumerate(study.arms.all()):
        study.items.filter(label=label).update(group=arm.name)
        study.arms.filter(pk=arm.pk).update(item_group=arm.name)
    assert SizeDesign(study).planner(stored(study)).power(100) < shared - 0.1


def test_a_study_with_nothing_to_plan_says_why(client, owner):
    norming = create_study("norming", "Norming", owner, design="paper", advice_source="none")
    for study, why in ((norming, "A norming study tests nothing"), (imported(owner, "file"), "no contrast to test")):
        path = reverse("lab:size", args=[study.slug])
        assert why in client.get(path).text
        assert client.post(path, {"smallest_effect": "5", "save": ""}, follow=True).status_code == 200
        assert stored(study) is None


def test_time_is_planned_in_per_cent(client, study, at, fill):
    update_study(study, primary_outcome="time")
    assert fill(at("size"), smallest_effect="25", people="50", save="") == ""
    assert (stored(study).smallest_effect, stored(study).stated.people) == pytest.approx((0.2231, 0.4055), abs=1e-4)
    assert form_at(client, at("size"))["smallest_effect"] == ["25"]
    assert "a difference of 25% in time taken" in size_reasons(study)[0]


@pytest.mark.parametrize("field", ["smallest_effect", "power", "people", "dropout", "cost"])
def test_absurd_numbers_are_refused(study, at, fill, field):
    small = ["0", "1e-300"] if field in ("smallest_effect", "power") else []
    for value in ["-1", "1e30", "nan", "inf", "many", *small]:
        refusal = fill(at("size"), **{"smallest_effect": "5", "save": "", field: value})
        assert "Please correct the marked fields" in refusal, value
    assert stored(study) is None


def test_a_pilot_is_one_that_the_member_may_see_and_of_the_same_kind(client, study, owner, at, fill):
    imported(owner, "ours"), imported(owner, "bots", "simulated"), imported(None, "theirs")
    for slug in ("bots", "theirs"):
        assert f'value="{slug}"' not in client.get(at("size")).text
        assert "Please correct" in fill(at("size"), smallest_effect="5", pilot=slug, save="")
    assert fill(at("size"), smallest_effect="5", pilot="ours", save="") == ""
    measured = stored(study).pilot
    assert "“ours”, had 16 people and 12 items" in size_reasons(study)[2]

    # A colleague who cannot see the pilot keeps what was measured in it.
    client.force_login(make_member(study, Role.EDITOR))
    assert fill(at("size"), smallest_effect="7", save="") == ""
    assert (stored(study).smallest_effect, stored(study).pilot) == (0.07, measured)


def test_two_editors_keep_each_others_changes(client, study, at, fill):
    fill(at("size"), smallest_effect="5", save="")
    opened = form_at(client, at("size"))
    fill(at("size"), power="90", save="")
    assert fill(at("size"), opened, dropout="20", save="") == ""
    assert (stored(study).power, stored(study).dropout) == (0.9, 0.2)
    assert "Someone else changed this" in fill(at("size"), opened, power="85", save="")
    update_study(study, primary_outcome="accuracy")
    assert "What the study tests has changed" in fill(at("size"), opened, save="")


def test_a_frozen_plan_can_only_be_read(client, study, at, fill):
    fill(at("size"), smallest_effect="5", save="")
    opened = form_at(client, at("size"))
    make_participant(study)
    page = client.get(at("size")).text
    assert "people give 80% power" in page and 'name="save"' not in page
    for pressed in ({"save": "", "smallest_effect": "9"}, {"remove": ""}):
        assert "its design is frozen" in client.post(at("size"), opened | pressed, follow=True).text
    assert stored(study).smallest_effect == 0.05


def test_a_saved_plan_can_be_removed(study, at, fill):
    fill(at("size"), smallest_effect="5", save="")
    assert fill(at("size"), remove="") == ""
    assert stored(study) is None
