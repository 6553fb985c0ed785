import zipfile
from urllib.parse import urlsplit

import polars as pl
import pytest
from axe_playwright_python.sync_playwright import Axe
from django.contrib.auth.models import User
from playwright.sync_api import expect

from studies.models import Bonus, Demographics, Study
from studies.services.payment.bonuses import list_bonuses
from tests.support.crowd import add_crowd, study_paths
from tests.support.factories import make_member, make_participant
from tests.support.uploads import image_file, zip_file
from tests.support.walk import Walker
from workers.models import Job

pytestmark = [pytest.mark.browser, pytest.mark.django_db(transaction=True)]


def log_in(page, live_server, user):
    page.goto(f"{live_server.url}/admin/")
    page.get_by_label("Username").fill(user.username)
    page.get_by_label("Password").fill("password")
    press(page, "Log in")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, *names):
    for name in names:
        page.get_by_role("link", name=name).first.click()
        page.wait_for_load_state()


def choose(page, label, name, data):
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.path()


def take_part(link, person):
    """Right on every trial, so that there is a bonus."""
    for placeholder, value in {"PROLIFIC_PID": person, "STUDY_ID": "5" * 24, "SESSION_ID": person[::-1]}.items():
        link = link.replace("{{%" + placeholder + "%}}", value)
    walker = Walker("{0.path}?{0.query}".format(urlsplit(link))).go_to("trials")
    while walker.participant.page == "trials":
        right_answer = "Cat" if "Whiskers" in walker.page.text else "Dog"
        slider = next(field["name"] for field in walker.page.forms[0]["inputs"] if field.get("type") == "range")
        walker.submit(**{slider: "-80" if walker.page.sides[0] == right_answer else "80"})
    walker.finish()


def test_a_researcher_takes_a_study_from_draft_to_payment(page, live_server):
    faults = []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: dialog.accept())
    page.clock.install()
    log_in(page, live_server, User.objects.create_user("maya", password="password", is_staff=True))

    follow(page, "New study")
    for label, text in {"Title": "Pets", "Short name": "pets", "Question": "Which?", "Contact": "Maya"}.items():
        page.get_by_label(label, exact=True).fill(text)
    press(page, "Create the draft")
    expect(page.get_by_role("button", name="Open the study")).to_be_disabled()

    follow(page, "Upload the items")
    files = {f"pets/{pet}/{number}.png": image_file() for pet in ("Cat", "Dog") for number in (1, 2)}
    choose(page, "Zip of stimuli", "pets.zip", zip_file(files).read())
    table = pl.read_csv(download(page, "Make me a table"))
    table = table.with_columns(text=pl.col("label").replace({"Cat": "Whiskers", "Dog": "A wet nose"}))
    page.get_by_label("Scale of the advice").select_option("percent")
    page.get_by_label("Higher advice favours").select_option("right")
    for advice, verdict in (([90, 80, 170, 40], "Row 4, column advice"), ([90, 80, 70, 40], "75% of the advice")):
        choose(page, "Items table", "items.csv", table.with_columns(advice=pl.Series(advice)).write_csv().encode())
        press(page, "Check")
        expect(page.locator("#dry-run")).to_contain_text(verdict)
    press(page, "Save these items")
    expect(page.get_by_role("img", name="Whiskers").first).to_have_js_property("naturalWidth", 40)

    follow(page, "Design", "Arms")
    follow(page, "Add an arm")
    page.get_by_label("Name").fill("bolder")
    expect(page.get_by_label("Alpha")).to_be_hidden()
    page.get_by_label("Policy", exact=True).select_option("paper")
    press(page, "Save the arm")
    follow(page, "Overview")
    with page.expect_popup() as preview:
        press(page, "Preview bolder")
    expect(preview.value.get_by_role("button", name="I agree to take part")).to_be_visible()
    preview.value.close()
    press(page, "Open the study")
    link = page.get_by_label("The link to paste into Prolific").input_value()

    follow(page, "Run")
    expect(page.locator("#monitor")).to_contain_text("0 finished")
    people = ["a1" * 12, "b2" * 12]
    for person in people:
        take_part(link, person)
    page.clock.fast_forward(10_000)
    expect(page.locator("#monitor")).to_contain_text("2 finished")

    follow(page, "Prolific")
    export = f"Participant id,Status,Age\n{people[0]},APPROVED,31\n{people[1]},TIMED-OUT,52"
    choose(page, "demographic export", "prolific.csv", export.encode())
    press(page, "Check")
    press(page, "Import")
    expect(page.get_by_role("row", name=people[1])).to_contain_text("TIMED-OUT")

    follow(page, "Bonuses")
    press(page, "Make a list of what is due")
    expect(page.get_by_label("Lines to paste")).to_have_value(f"{people[0]},0.24\n{people[1]},0.24")
    press(page, "Mark as paid")

    follow(page, "Results", "Export")
    with zipfile.ZipFile(download(page, "CSV files, zipped")) as archive:
        trials = pl.read_csv(archive.read("trials.csv"))
    # Two people cannot hide each other, so the shareable export withholds the ages that were stored.
    assert (trials.height, set(trials["age"]), set(trials["arm"])) == (8, {None}, {"exploring", "bolder"})
    assert set(Demographics.objects.values_list("age", flat=True)) == {31, 52}

    follow(page, "Overview")
    press(page, "Close the study")
    expect(page.get_by_role("link", name="See the results")).to_be_visible()
    assert (Study.objects.get().status, Bonus.objects.filter(batch__paid_at=None).count(), faults) == ("closed", 0, [])


def test_a_faulty_field_out_of_view_never_stops_a_form_in_silence(page, live_server, study, at):
    log_in(page, live_server, make_member(study))
    page.goto(live_server.url + at("add_arm"))
    page.get_by_label("Name").fill("bolder")
    page.get_by_label("Policy", exact=True).select_option("sigmoid")
    page.get_by_label("Alpha").fill("-1")
    page.get_by_label("Policy", exact=True).select_option("paper")
    press(page, "Save the arm")
    expect(page.get_by_text("The arm is saved.")).to_be_visible()

    follow(page, "Results")
    page.locator("summary").click()
    page.get_by_label("Seed").fill("-1")
    page.locator("summary").click()
    press(page, "Run the analysis")
    expect(page.get_by_label("Seed")).to_be_focused()


def test_progress_goes_on_while_the_jobs_table_has_focus(page, live_server, study, at):
    Job.objects.create(study=study, settings={}, state="running")
    page.clock.install()
    log_in(page, live_server, make_member(study))
    page.goto(live_server.url + at("results"))
    page.locator("#outcome .scroll").focus()
    page.keyboard.press("Tab")
    Job.objects.update(stage="Halfway there")
    page.clock.fast_forward(2_000)
    expect(page.locator("#outcome")).to_contain_text("Halfway there")
    expect(page.get_by_role("button", name="Cancel")).to_be_focused()


def test_a_reload_keeps_the_private_link_just_issued(page, live_server, study, at):
    person = make_participant(study, state="active")
    page.on("dialog", lambda dialog: dialog.accept())
    log_in(page, live_server, make_member(study))
    page.goto(live_server.url + at("participant", person.pseudonym))
    press(page, "Issue a new link")
    link = page.get_by_label("Send this link").input_value()
    page.wait_for_load_state()
    page.reload()
    person.refresh_from_db()
    assert person.token in link


@pytest.mark.slow
def test_the_screens_beside_an_editor_follow_its_form(page, live_server, study, at):
    log_in(page, live_server, make_member(study))
    page.goto(live_server.url + at("add_arm"))
    screens = page.frame_locator("#screens iframe").locator("body")
    page.get_by_label("How confidence is shown").select_option("words")
    page.get_by_label("The words").fill("0 a hunch\n99 beyond doubt")
    expect(screens).to_contain_text("a hunch")
    page.get_by_label("When advice comes").select_option("together")
    expect(page.locator("#screens")).to_contain_text("no first answer")
    page.get_by_label("Pay the bonus for the final answer").check()
    expect(page.locator("#screens")).not_to_contain_text("no first answer")
    assert study.arms.count() == 1


@pytest.mark.slow
def test_an_editor_works_without_scripts(page, live_server, study, at):
    with page.context.browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        log_in(page, live_server, make_member(study))
        page.goto(live_server.url + at("questionnaire"))
        expect(page.get_by_label("Highest answer")).to_be_hidden()
        page.get_by_label("Kind of question").select_option("number")
        expect(page.get_by_label("The points")).to_be_hidden()
        page.get_by_label("Highest answer").fill("24")
        page.get_by_label("Question", exact=True).fill("How many hours did you sleep?")
        press(page, "Show my changes")
        expect(page.frame_locator("#screens iframe").locator("body")).to_contain_text("How many hours")
        press(page, "Save the questionnaire")
        expect(page.get_by_role("link", name="How many hours")).to_be_visible()


@pytest.mark.slow
def test_every_page_fits_a_phone_and_passes_axe(page, live_server, study):
    add_crowd(study, 3)
    list_bonuses(study, None)
    page.set_viewport_size({"width": 360, "height": 700})
    log_in(page, live_server, make_member(study))
    others = {"printout", "study_file", "item_image", "cancel_job", "result_file", "validate"}
    for path in ["/admin/", *(path for name, path in study_paths(study).items() if name not in others)]:
        assert page.goto(live_server.url + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        assert Axe().run(page).response["violations"] == [], path
    page.emulate_media(color_scheme="dark")
    page.goto(live_server.url + study.get_absolute_url())
    assert Axe().run(page).response["violations"] == []
