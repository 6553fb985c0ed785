"""Markup, template code, TeX and a formula go into every text field, and come out as text everywhere."""

import base64
import csv
import io
import re
from html import unescape
from html.parser import HTMLParser
from itertools import count, cycle, product
from zipfile import ZipFile

import openpyxl
import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import CharField, TextField
from django.utils import timezone

from studies.models import Bonus, Feedback, Trial
from studies.protocol.wording.texts import TEXTS
from studies.services.design.editing import update_study
from studies.services.participation.links import private_path
from studies.services.payment.bonuses import list_bonuses
from tests.support.api import add_image, add_result, at, client_of
from tests.support.designs import block, make_design, short_protocol, take
from tests.support.factories import make_member, make_participant, make_study
from tests.support.survey import edit
from tests.support.walk import Walker, enter
from workers.models import Job
from workers.runner import run_job
from workers.services.jobs import queue_job
from workers.services.reports import report_page

pytestmark = pytest.mark.django_db

TYPED = "=1\" x-y=' x-y=<x-x>{{7*7}}$\\x$"
# The program writes these, and no person can.
NOT_TYPED = {"slug", "token", "pseudonym", "page", "design_key"}
# These must match the items, or the study could not run.
NOT_TYPED |= {"item_group", "advice_column"}
serial = count()


def typed():
    return f"{TYPED}{next(serial)}"


def type_into(rows):
    """Every text field of the model, so that a new one is covered as soon as it is added."""
    for row in rows:
        texts = [field for field in row._meta.fields if isinstance(field, CharField | TextField) and not field.choices]
        type(row).objects.filter(pk=row.pk).update(**{f.name: typed() for f in texts if f.name not in NOT_TYPED})


class Tags(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert not [name for name, value in attributes if "x-y" in name or (value or "").startswith("javascript:")]


def check_markup(where, text):
    assert "<x-x" not in text, where
    assert "<x-x>49" not in unescape(text), where
    Tags().feed(text)


def check_file(name, content):
    """Returns how often the typed text was found, so that a check of nothing cannot pass."""
    kind = name.rpartition(".")[2]
    if kind == "zip":
        archive = ZipFile(io.BytesIO(content))
        return sum(check_file(member, archive.read(member)) for member in archive.namelist())
    if kind == "xlsx":
        cells = [cell for sheet in openpyxl.load_workbook(io.BytesIO(content)) for row in sheet for cell in row]
        assert not [cell for cell in cells if cell.data_type == "f"], name
        return sum(str(cell.value).startswith(TYPED) for cell in cells)
    if kind == "csv":
        cells = [cell for row in csv.reader(io.StringIO(content.decode("utf-8-sig"))) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith("=")], name
        return sum(cell.startswith(f"'{TYPED}") for cell in cells)
    if kind == "tex":
        assert b"$\\x$" not in content, name
    if kind in ("html", "svg"):
        check_markup(name, text := content.decode())
        for inner_kind, inner in re.findall(r"data:\w+/(?:x-)?(svg|csv|tex)[^,\"]*;base64,([\w+/=]+)", text):
            check_file(f"a download in {name}.{inner_kind}", base64.b64decode(inner))
        return unescape(text).count(TYPED)
    return 0


@pytest.fixture
def study():
    study = make_study(items=3, arms=("baseline", "other"))
    add_image(study.items.first())
    study.items.filter(name="item-1").update(kind="fields", fields=[[typed(), typed()]])
    update_study(study, texts=dict.fromkeys(TEXTS, f"{TYPED} [link](javascript:alert(1)) {{title}} {{contact}}"))
    type_into([study, *study.arms.all(), *study.items.all()])
    study.refresh_from_db()
    return study


@pytest.fixture
def owner(study):
    """With people, a job, a report and a log to look at."""
    for arm in [*study.arms.all()] * 4:
        person = make_participant(study, trials=6, arm=arm, finished_at=timezone.now(), platform_study_id="a" * 24)
        Feedback.objects.create(participant=person)
        Bonus.objects.create(participant=person, cents=10)
    list_bonuses(study, None)
    Job.objects.create(study=study, settings={}, state="failed")
    for model in ("studies.Participant", "studies.Feedback", "studies.BonusBatch", "studies.AuditEntry", "workers.Job"):
        type_into(apps.get_model(model).objects.all())
    study.participants.exclude(pk=person.pk).update(exclusion_reason="")
    Trial.objects.update(task=typed(), item=typed())
    owner = make_member(study, is_superuser=True, first_name=typed(), last_name=typed())
    User.objects.filter(pk=owner.pk).update(username=typed())
    return owner


def test_in_the_survey(study):
    walker = enter(study).finish(problem=TYPED)
    untouched = enter(study).participant
    pages = [*walker.seen, *Walker(f"/s/{study.slug}/").seen, Walker(private_path(untouched) + "withdraw/").page]
    pages.append(Walker(f"/s/{study.slug}/").submit(prolific_id=TYPED))

    assert sum(check_file(f"{page.title}.html", page.html.encode()) for page in pages) > len(pages)
    assert Feedback.objects.get(participant=walker.participant).problem == TYPED


def follow_admin_links(client, waiting):
    """How often typed text was found, for each page."""
    seen, found = set(), []
    while waiting:
        reply = client.get(path := waiting.pop(), follow=True)
        assert reply.status_code == 200, path
        if reply["Content-Type"].startswith("text/html"):
            found.append(check_file(f"{path}.html", reply.content))
            links = (
                set(map(unescape, re.findall(r'href="(/admin/[^"?#]*(?:\?(?:name|page)=[^"#]*)?)', reply.text))) - seen
            )
            seen |= links
            waiting += [link for link in links if "report." not in link and "theory" not in link]
    return found


def test_in_every_page_that_the_admin_links_to(client, study, owner):
    add_result(study)
    client.force_login(owner)
    found = follow_admin_links(client, ["/admin/", f"/admin/study/{study.slug}/participants/?q={TYPED}"])
    assert len(found) > 30 and sum(found) > 100


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_in_the_report_with_its_figures_and_tables(study, owner):
    run_job((job := queue_job(study)).pk)
    job.refresh_from_db()

    assert job.error == ""
    assert check_file("report.html", report_page(job.result)) > 0
    assert check_file("report.zip", bytes(job.result.report)) > 0


def rich_study(answer_format):
    """Typed text in everything that a design can hold: factors, words, explanations, options, units and questions."""
    kinds = [("likert", 3), ("choice", 2), ("multiple", 2), ("slider", 2), ("number", 0), ("text", 0)]
    questions = [
        {"kind": kind, "name": kind, "text": typed(), "options": [typed() for _ in range(options)]}
        for kind, options in kinds
    ]
    questions[0]["grid"] = typed()
    pages = [
        block(title=typed(), instructions=TYPED, trials=4, question=questions[1], feedback="trial"),
        {"kind": "questions", "name": "own", "title": typed(), "introduction": TYPED, "questions": questions},
    ]
    formats = {"choice": {"confidence": "steps", "steps": [typed(), typed()]}, "estimate": {"unit": typed()}}
    protocol = short_protocol(*pages, answer_format=answer_format, conditions_vary="by_trial", **formats)
    factors, levels = (typed(), typed()), (typed(), typed())
    words = {} if answer_format == "estimate" else {"display": "words", "word_bands": [[0, typed()], [70, typed()]]}
    arms = [
        {"name": typed(), "note": TYPED, "levels": dict(zip(factors, pair, strict=True))} | shown | words
        for pair, shown in zip(product(levels, levels), cycle([{"explanation": "text"}, {"explanation": "importance"}]))
    ]
    study = make_design(*arms, items=4, protocol=protocol)
    for item in study.items.all():
        item.fields, item.extra = [[TYPED, typed()]], {typed(): typed(), TYPED: typed()}
        item.explanations = {"explanation": typed(), "importance": [[TYPED, 0.5]]}
        item.options, item.group = [typed() for _ in item.options], TYPED
        item.option_0, item.option_1 = (option and typed() for option in (item.option_0, item.option_1))
        item.save()
    return edit(study, title=typed())


@pytest.mark.slow
@pytest.mark.parametrize("answer_format", ["slider", "choice", "estimate"])
@pytest.mark.django_db(transaction=True)
def test_in_every_part_of_a_rich_design(client, answer_format):
    study = rich_study(answer_format)
    pages = [page for seed in range(4) for page in take(study, seed)[0].seen]
    assert sum(check_file(f"{page.title}.html", page.html.encode()) for page in pages) > len(pages)
    run_job((job := queue_job(study)).pk)
    job.refresh_from_db()
    assert job.error == "" and check_file("report.zip", bytes(job.result.report)) > 0
    client.force_login(make_member(study, is_superuser=True))
    assert len(follow_admin_links(client, [study.get_absolute_url()])) > 25
    for form in ("zip", "xlsx"):
        reply = client.post(f"/admin/study/{study.slug}/export/", {"contents": "restricted", "format": form})
        assert check_file(f"restricted.{form}", b"".join(reply.streaming_content)) > 0


def test_in_every_export(client, study, owner):
    client.force_login(owner)
    for contents in ("shareable", "restricted"):
        for form in ("zip", "xlsx"):
            reply = client.post(f"/admin/study/{study.slug}/export/", {"contents": contents, "format": form})
            assert check_file(f"{contents}.{form}", b"".join(reply.streaming_content)) > 0

    api = client_of(owner)
    assert check_file("api.csv", b"".join(api.get(at(study, "trials/?format=csv")).streaming_content)) > 0
    as_a_browser_asks = api.get(at(study), HTTP_ACCEPT="text/html,*/*")
    assert (as_a_browser_asks["Content-Type"], as_a_browser_asks.json()["title"]) == ("application/json", study.title)
