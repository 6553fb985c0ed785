"""Slow, broken and odd clients, against a real web process with one thread for each kind of request."""

import json
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from tests.support.processes import HACAL, Process, environment, free_port, shell
from tests.support.stalling import head, send_raw, stalled_upload, unread_download

# The export and the picture are both larger than all the buffers between the site and a client.
FILL = """
from django.core.files.base import ContentFile
from django.urls import reverse
from rest_framework.authtoken.models import Token
from studies.services.participation.storage.design_cache import design_of
from tests.support.factories import make_member, make_participant, make_study
from studies.models import Membership, Role, Trial
study, imported = make_study(slug="pilot", items=1, places=500), make_study(slug="imported", arms=())
item = study.items.get()
item.kind = "image"
item.image.save("picture.jpg", ContentFile(bytes(range(256)) * 50_000))
for _ in range(120):
    make_participant(study, trials=250)
Trial.objects.update(item="x" * 100, task="y" * 100, arm="z" * 100)
user = make_member(study)
Membership.objects.create(study=imported, user=user, role=Role.OWNER)
picture = reverse("survey:image", args=["pilot", *design_of(study).images])
print(user.username, Token.objects.create(user=user).key, picture)
"""
TABLE = "participant,label,response_1,advice,response_2\nann,1,0.2,0.7,0.4\n"
EXPORT, UPLOAD = "/api/v1/studies/pilot/trials/?format=csv", "/api/v1/studies/imported/trials/"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    env, port = environment(tmp_path_factory.mktemp("site"), HACAL_PROXIES="1"), free_port()
    username, token, picture = shell(FILL, env).split()
    with Process([*HACAL, "web", "--port", port, "--threads=1"], port, env=env):
        authorised = {"Authorization": f"Token {token}"}
        yield SimpleNamespace(
            port=port, url=f"http://127.0.0.1:{port}", authorised=authorised, picture=picture, username=username
        )


def test_stalled_uploads_downloads_and_pictures_keep_nobody_waiting(site):
    def get(path):
        reply = requests.get(site.url + path, headers=site.authorised, timeout=30)
        assert reply.status_code == 200
        return reply

    with ExitStack() as stalled:
        for _ in range(2):
            stalled.enter_context(send_raw(site.port, b"GET /healthz HT"))
            for path in ("/s/p/nobody/", "/admin/login/", UPLOAD):
                stalled.enter_context(stalled_upload(site.port, path, site.authorised))
            for path in (EXPORT, site.picture):
                download = stalled.enter_context(unread_download(site.port, path, site.authorised))
                assert download.recv(12) == b"HTTP/1.1 200"

        assert get(EXPORT).text.count("\n") == 1 + 120 * 250
        assert get(site.picture).content == bytes(range(256)) * 50_000
        assert get("/healthz").json() == {"status": "ok"}
        assert "Odd or even" in get("/s/pilot/").text
        assert "password" in get("/admin/login/").text


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_body_that_is_cut_short_is_never_stored_and_a_whole_one_is(site, in_chunks):
    form = {"scale": (None, "probability"), "file": ("trials.csv", TABLE.replace("ann", f"ann-{in_chunks}"))}
    upload = requests.Request("POST", site.url + UPLOAD, site.authorised, files=form).prepare()
    headers, body = dict(upload.headers), upload.body
    # Only the last byte or the last chunk is missing, so the site would accept what has arrived.
    if in_chunks:
        del headers["Content-Length"]
        cut = head("POST", UPLOAD, headers | {"Transfer-Encoding": "chunked"}) + b"%x\r\n%b\r\n" % (len(body), body)
    else:
        cut = head("POST", UPLOAD, headers) + body[:-1]

    with send_raw(site.port, cut) as client:
        client.shutdown(socket.SHUT_WR)
        assert client.recv(12) in (b"", b"HTTP/1.1 400")
    whole = requests.post(site.url + UPLOAD, iter([body]) if in_chunks else body, headers=headers)

    assert whole.json() == {"received": 1, "added": 1, "skipped": 0}


def test_an_answer_that_is_cut_short_is_never_stored_and_a_whole_one_is(site):
    ids = dict.fromkeys(("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"), "a" * 24)
    link, answer = requests.get(f"{site.url}/s/pilot/", ids).url, b"step=0&consent=yes&unused=1"
    form = {"Content-Type": "application/x-www-form-urlencoded", "Content-Length": str(len(answer))}

    with send_raw(site.port, head("POST", link.removeprefix(site.url), form) + answer[:-1]) as client:
        client.shutdown(socket.SHUT_WR)
        assert client.recv(12) in (b"", b"HTTP/1.1 400")

    assert 'name="step" value="0"' in requests.get(link).text
    assert 'name="step" value="1"' in requests.post(link, answer, headers=form).text


@pytest.mark.parametrize(("path", "length"), [("/s/p/nobody/", 3_000_001), (UPLOAD, 510_000_001)])
def test_a_body_that_is_declared_too_large_is_refused_unread(site, path, length):
    with send_raw(site.port, head("POST", path, {"Content-Length": length})) as client:
        top, _, body = client.makefile("rb").read().partition(b"\r\n\r\n")

    assert top.startswith(b"HTTP/1.1 413") and json.loads(body)["code"] == "too_large"


def test_a_body_in_chunks_is_refused_when_it_grows_too_large(site):
    start = head("POST", "/s/p/nobody/", {"Transfer-Encoding": "chunked"})
    with send_raw(site.port, start + b"%x\r\n%b" % (3_000_001, bytes(3_000_001))) as client:
        assert client.recv(12) == b"HTTP/1.1 413"


def test_a_client_cannot_pass_its_own_header_off_as_the_proxy_s(site):
    with requests.Session() as staff:
        staff.get(f"{site.url}/admin/login/")
        login = {"username": site.username, "password": "password", "csrfmiddlewaretoken": staff.cookies["csrftoken"]}
        staff.post(f"{site.url}/admin/login/", login | {"next": "/admin/"})
        headers = {"X-Forwarded-For": "192.0.2.1", "X_Forwarded_For": "192.0.2.2"}

        assert "your address as 192.0.2.1" in staff.get(f"{site.url}/admin/system/", headers=headers).text


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    port, env = free_port(), environment(tmp_path_factory.mktemp("site"), DJANGO_SETTINGS_MODULE="hacal_site.settings")
    command = [sys.executable, "-m", "granian", "tests.hacal_site.http.impatient_site:application", "--port", port]
    with Process(command, port, env=env, cwd=Path(HACAL[1]).parent):
        yield port


@pytest.mark.parametrize("path", ["/s/p/ann/", "/api/"])
def test_a_silent_uploader_is_dropped(impatient, path):
    with stalled_upload(impatient, path) as client:
        assert client.makefile("rb").read().startswith(b"HTTP/1.1 400")


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_crash_gets_an_error_and_leaves_the_survey_its_thread(impatient, method):
    def status(name):
        body = b"step=0" if method == "POST" else None
        return requests.request(method, f"http://127.0.0.1:{impatient}/s/p/{name}", data=body, timeout=30).status_code

    assert [status("crash"), status("ann")] == [500, 200]


def test_on_a_nearly_full_disk_only_a_body_that_fits_in_memory_is_taken(impatient):
    statuses = [requests.post(f"http://127.0.0.1:{impatient}/", bytes(size)).status_code for size in (2**16, 2**16 + 1)]

    assert statuses == [200, 503]


@pytest.mark.parametrize("hangs_up", [False, True])
def test_an_unread_or_abandoned_export_gives_up_its_place(impatient, hangs_up):
    with unread_download(impatient, "/endless") as client:
        assert client.recv(12) == b"HTTP/1.1 200"
        if hangs_up:
            client.close()
        assert requests.get(f"http://127.0.0.1:{impatient}/short", timeout=30).text == "whole"
        if not hangs_up:
            assert not client.makefile("rb").read().endswith(b"0\r\n\r\n")


def test_an_export_that_fails_does_not_look_complete(impatient):
    with pytest.raises(requests.RequestException):
        requests.get(f"http://127.0.0.1:{impatient}/failing")


def test_the_site_is_given_the_bytes_of_the_address(impatient):
    with send_raw(impatient, head("GET", "/zo%C3%AB%2541?é=%C3%AB", {"Connection": "close"})) as client:
        assert client.makefile("rb").read().decode().endswith("/zoë%41 é=%C3%AB")
