"""The Methods of a study that HACAL ran agree with its survey, and give away nobody and no stimulus."""

import html
import json
import re
from datetime import UTC, datetime
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.urls import reverse
from PIL import Image

from analysis.pipeline import Analysis
from analysis.records.fieldwork import Bonus as BonusTerms
from analysis.report.methods.participants import bonus_against_outcome
from analysis.report.methods.whole import methods
from analysis.report.sources import Sources
from analysis.report.stimuli import without_stimuli
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, simulate_trials
from studies.demo.build import create_demo_study
from studies.models import Bonus, Demographics, Feedback
from studies.services.data.dataset import load_trials
from studies.services.data.trial_import import store_trials
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.items.stimuli import store_image
from tests.support.designs import LIKERT, block, make_design, short_protocol, take
from tests.support.factories import make_participant, make_study
from tests.support.survey import edit
from workers.services.fieldwork.account import fieldwork_of
from workers.services.reports import report_context

pytestmark = pytest.mark.django_db


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


# A job's heartbeat has a connection of its own, which must see what the test has written.
@pytest.mark.django_db(transaction=True)
def test_the_methods_follow_the_survey_and_hold_no_ones_words_and_one_removable_stimulus(run, admin_client):
    study = make_design(
        {"name": "plain"},
        {"name": "told", "advice_source": "expert", "explanation": "text", "note": "Trust **it** <b>"},
        protocol=short_protocol(block(trials=3), "ratings", assign_after="consent"),
        bonus_rule="first_answer",
        currency="GBP",
        texts={"bonus": "Your code is SESAME42."},
        code_completed="SESAME42",
    )
    study.items.update(text="STIMULUS text", question="STIMULUS question", explanations={"explanation": "STIMULUS why"})
    edit(study, places=7)
    seen = []
    for seed in range(7):
        take(study, seed, before_each=lambda walker, form: seen.append(words(walker.page.html)))
    people = list(study.participants.order_by("pk"))
    study.participants.update(entered_at=datetime(2024, 3, 1, 12, tzinfo=UTC))
    study.participants.filter(pk=people[0].pk).update(exclusion_reason="PRIVATE reason")
    Feedback.objects.update(problem="PRIVATE words")
    for person, age in zip(people, [99, 20, 22, 24, 26, 28, 77], strict=True):
        Demographics.objects.create(participant=person, age=age, sex="male" if age == 77 else "female")

    result = run(study).result
    files = {name: ZipFile(BytesIO(result.report)).read(name) for name in ZipFile(BytesIO(result.report)).namelist()}
    page = files.pop("report.html")
    methods = words(page.decode().partition('id="methods"')[2])
    earned = sum(Bonus.objects.values_list("cents", flat=True)) / 7
    for expected in (
        "Of the 7 people who entered the study, 7 completed it.",
        "18 trials by 6 participants",
        "Their mean age was 32.8 years",
        "fewer than 5 were not female",
        "recruited on Prolific",
        "in English from 1 March 2024 to",
        f"a bonus of up to £0.30, and earned £{round(earned) / 100:.2f} on average",
        "The bonus rewarded something other than the primary outcome",
        "misstating the source of the advice",
        "excluded 1 participant by hand",
        "Trust it <b>",
        "STIMULUS text",
        "STIMULUS why",
    ):
        assert expected in methods
    told = fieldwork_of(study)
    for sentence in (*told.bonus.rule, "We told you that the advice came from an expert. In fact, it was an AI."):
        assert sentence in methods and any(sentence in each for each in seen)
    assert {"tables/advice-ratings.csv", "tables/items.csv", "tables/times.csv"} <= files.keys()
    assert b"Whole sitting" in files["tables/times.csv"]

    shared = b"".join([without_stimuli(page), *files.values(), json.dumps(result.summary).encode()])
    private = ["STIMULUS", "PRIVATE", "SESAME42", *(each.platform_id for each in people), *map(str, people)]
    assert [each for each in private if each.encode() in shared] == []
    assert b"For the authors to add" in without_stimuli(page)

    for name in ("lab:home", "lab:results"):
        shown = admin_client.get(reverse(name, args=[study.slug]))
        sentences = [*shown.context["plain"][0], *shown.context["in_detail"]]
        assert len(sentences) > 3
        assert all(words(each) in words(text) for each in sentences for text in (page.decode(), shown.text))
    assert [chart.title[:4] for chart in shown.context["charts"]] == ["What", "Each"]


def test_a_study_in_another_language_is_quoted_in_it_and_explained_in_english():
    told = fieldwork_of(make_design({"explores": True}, language="de"))
    assert told.language == "German" and "advice from an AI" in told.briefings["arm-0"][0]
    assert "We varied at random" in told.debriefs["arm-0"] and "Only your final answer" in told.bonus.rule[0]
    assert "KI" in " ".join(each for passage in told.passages for each in passage.paragraphs)


def test_a_sentence_that_the_labs_own_text_replaced_is_not_said_to_have_been_read():
    told = fieldwork_of(make_design(texts={"advice": "Our own words. {final_answer}"}))
    briefing = " ".join(told.briefings["arm-0"])
    assert "final answer" in briefing and "marker" not in briefing
    assert any("Our own words." in each for passage in told.passages for each in passage.paragraphs)


@pytest.mark.slow
@pytest.mark.parametrize("design", STARTING_DESIGNS)
def test_no_starting_design_has_a_stimulus_outside_its_example(design):
    study = create_demo_study(design, design)
    study.items.update(question="STIMULUS", text="STIMULUS")
    study.items.exclude(option_0="").update(option_0="STIMULUS 0", option_1="STIMULUS 1")
    edit(study, places=5)
    told = fieldwork_of(study)
    assert told.materials.example.question == "STIMULUS" and told.materials.example.advice
    assert "STIMULUS" not in told.model_dump_json(exclude={"materials": {"example"}})


def test_the_question_after_each_trial_is_quoted():
    asked = LIKERT | {"name": "effort", "text": "How hard was that?"}
    told = fieldwork_of(make_design(protocol=short_protocol(block(question=asked))))
    assert ["How hard was that?"] in [passage.paragraphs for passage in told.passages]


def test_a_pool_names_each_study_and_asks_for_what_imported_trials_lack():
    study, imported = make_study(items=4, slug="own"), make_study(arms=())
    make_participant(study, trials=4)
    store_trials(imported, simulate_trials(POPULATIONS["under-use"], 2, trials=4))
    study.pooled_with.add(imported)
    sections = methods(Sources(Analysis(load_trials(study), Settings()), report_context(study)))
    pay = next(each for each in sections if each.heading == "Pay and bonus")
    assert [each[:12] for each in pay.paragraphs] == ["Study “own”:"]
    assert pay.to_add.startswith("For the imported trials: The pay")


def test_a_picture_is_shown_small_and_a_lost_one_stops_no_report():
    study, file = make_study(items=4), BytesIO()
    Image.new("RGB", (1200, 600), "red").save(file, "PNG")
    study.items.update(kind="image", image=store_image(file.getvalue()))
    edit(study, places=5)
    assert 0 < len(fieldwork_of(study).materials.example.picture) < 20_000
    study.items.first().image.storage.delete(study.items.first().image.name)
    assert fieldwork_of(study).materials.example.picture == ""


def test_a_few_peoples_pay_and_time_are_not_summarised():
    study = make_study(items=4)
    person = make_participant(study, finished_at=datetime.now(UTC))
    Bonus.objects.create(participant=person, cents=17)
    told = fieldwork_of(study)
    assert (told.bonus.mean, told.sitting, told.sittings) == ("", None, {})


@pytest.mark.parametrize(
    ("answers", "score", "outcome", "differs"),
    [
        ("final", "accuracy", "accuracy", False),
        ("final", "error", "error", False),
        ("first", "accuracy", "accuracy", True),
        ("both", "brier", "brier", True),
        ("final", "confidence", "log-loss", True),
        ("final", "accuracy", "agreement", True),
    ],
)
def test_a_bonus_matches_the_outcome_only_in_both_its_score_and_its_answers(answers, score, outcome, differs):
    said = bonus_against_outcome(BonusTerms(answers=answers, score=score, most="$1", rule=[]), outcome)
    assert ("something other than the primary outcome" in said[0]) == differs
