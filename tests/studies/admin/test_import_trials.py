import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from studies.models import Study
from studies.services.data.dataset import load_trials
from tests.support.factories import make_member, make_study

pytestmark = [pytest.mark.slow, pytest.mark.browser, pytest.mark.django_db(transaction=True)]

LOG = b"""who,answer,first,sure,<b>hint</b>,second,surer,country
ann,B,A,40,B,B,90,UK
ann,,C,25,A,C,60,UK
bo,C,C,70,A,C,100,UK
"""
COLUMNS = {"participant": "who", "label": "answer", "choice_1": "first", "confidence_1": "sure"}
COLUMNS |= {"advice_choice": "<b>hint</b>", "choice_2": "second", "confidence_2": "surer"}


def test_columns_are_picked_from_the_files_header_and_the_file_outlasts_an_error(page, live_server):
    page.goto(f"{live_server.url}/admin/studies/study/import-trials/")
    page.get_by_label("Username").fill(make_member(make_study()).username)
    page.get_by_label("Password").fill("password")
    page.get_by_role("button", name="Log in").click()
    page.get_by_label("Title").fill("Log")
    page.get_by_label("Short name").fill("log")
    page.get_by_label("Trial table").set_input_files({"name": "log.csv", "mimeType": "text/csv", "buffer": LOG})
    page.get_by_label("People answered with").select_option("choice")
    expect(page.get_by_label("(response_1)")).to_be_hidden()
    for ours, theirs in COLUMNS.items():
        page.get_by_label(f"({ours})").select_option(theirs)
    send = page.get_by_role("button", name="Import", exact=True)
    send.click()
    expect(page.get_by_role("alert")).to_contain_text("“Confidence range”")
    page.get_by_label("Confidence range", exact=False).first.fill("25:100")
    send.click()
    expect(page.get_by_role("alert")).to_contain_text("Row 3, column answer")
    assert not Axe().run(page, context="#import-trials").violations_count
    page.get_by_label("Leave out rows with gaps").check()
    send.click()
    expect(page.get_by_text("Added 2 of the file's 2 trials. Rows left out: 1")).to_be_visible()
    table = load_trials(Study.objects.get(slug="log")).table
    assert table.select("advice_choice", "confidence_1", "country").rows() == [("B", 0.2, "UK"), ("A", 0.6, "UK")]
