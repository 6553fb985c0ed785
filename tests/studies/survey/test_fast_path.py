"""Answers as a real server delivers them, past Django's request handling."""

from io import BytesIO
from urllib.parse import urlencode
from wsgiref.util import setup_testing_defaults

import pytest
from django.core.signals import request_started
from django.db import OperationalError, connection

from hacal_site.wsgi import application
from studies.bots.crowd import run_bots
from studies.models import Trial
from tests.support.walk import enter

pytestmark = pytest.mark.django_db(transaction=True)


def post(walker, missing_bytes=0, **answers):
    body, started = urlencode(walker.page.filled(**answers)).encode(), []
    environ = {
        "REQUEST_METHOD": "POST",
        "PATH_INFO": walker.path,
        "CONTENT_TYPE": "application/x-www-form-urlencoded",
        "CONTENT_LENGTH": str(len(body)),
        "wsgi.input": BytesIO(body[: len(body) - missing_bytes]),
    }
    setup_testing_defaults(environ)
    html = b"".join(application(environ, lambda *status_and_headers: started.extend(status_and_headers)))
    return started[0], dict(started[1]), html.decode()


def test_the_fast_path_gives_the_page_and_the_protections_of_the_usual_way(study):
    walker = enter(study)
    while walker.page.forms:
        status, headers, html = post(walker)
        usual = walker.reload()
        assert (status, html) == ("200 OK", usual.html)
        for name in ("Content-Security-Policy", "Referrer-Policy", "Cache-Control", "X-Content-Type-Options"):
            assert headers[name] == usual.response[name]
    assert Trial.objects.finished().count() == 3


def test_a_form_that_the_browser_sends_itself_is_redirected_to_the_page_that_the_script_gets(study):
    walker = enter(study, headers={"Accept": "text/html,*/*"}).go_to("trials")
    first = urlencode(walker.page.filled(response=45))
    sent, repeated = (walker.client.post(walker.path, first, "application/x-www-form-urlencoded") for _ in range(2))
    assert (sent.status_code, sent["Location"], repeated.status_code) == (303, walker.path, 303)
    assert walker.client.get(repeated["Location"]).text == post(walker, response=90)[2]
    assert abs(Trial.objects.get().response_1) == 45


def test_an_answer_cut_short_is_never_stored(study):
    status, _, _ = post(enter(study).go_to("trials"), missing_bytes=1, response=45)
    assert status.startswith("503")
    assert not Trial.objects.exists()


def test_after_a_fault_the_answer_takes_the_usual_way_and_is_stored_once(study, caplog):
    faults = [OperationalError("the server has restarted")]

    def fail_once(execute, *arguments):
        if faults:
            raise faults.pop()
        return execute(*arguments)

    walker = enter(study).go_to("trials")
    with connection.execute_wrapper(fail_once):
        status, _, html = post(walker, response=45)
    assert (status, "data-advice" in html, faults) == ("200 OK", True, [])
    assert abs(Trial.objects.get().response_1) == 45
    [logged] = caplog.records
    assert (logged.levelname, logged.exc_info[0]) == ("WARNING", OperationalError)


def test_the_walker_and_the_live_server_send_every_answer_down_the_fast_path(study, live_server, caplog):
    handled_by_django = []

    def note(environ, **_):
        handled_by_django.append(environ["REQUEST_METHOD"])

    request_started.connect(note)
    try:
        assert enter(study).finish().participant.state == "completed"
        assert run_bots(study, 1, live_server.url)[0].finished
    finally:
        request_started.disconnect(note)
    assert (set(handled_by_django), caplog.records) == ({"GET"}, [])
