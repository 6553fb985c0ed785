import re
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import User
from django.db.models import F
from rest_framework.authtoken.models import Token

from hacal_site.http import logins

pytestmark = pytest.mark.django_db


@pytest.fixture
def staff():
    return [User.objects.create_user(name, password="right", is_staff=True) for name in ("ann", "bob")]


@pytest.fixture
def log_in(client):
    def log_in(name, password, **meta):
        client.logout()
        return client.post("/admin/login/", {"username": name, "password": password}, **meta).status_code

    return log_in


def test_guessing_locks_one_name_at_one_address_for_a_while(staff, log_in):
    assert [log_in("ann", "wrong") for _ in range(5)] == [200] * 4 + [429]

    assert log_in("ann", "right") == 429
    assert log_in("ann", "right", HTTP_X_FORWARDED_FOR="192.0.2.1") == 429
    assert log_in("bob", "right") == 302
    assert log_in("ann", "right", REMOTE_ADDR="192.0.2.1") == 302
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert log_in("ann", "right") == 302


def test_a_class_may_all_mistype_but_an_address_cannot_try_names_for_ever(staff, log_in, monkeypatch):
    monkeypatch.setattr(logins, "CLASS_SIZE", 3)

    assert {log_in(f"student-{n}", "wrong") for n in range(3) for _ in range(4)} == {200}
    assert log_in("ann", "right") == 302
    assert [log_in(f"guess-{n}", "wrong") for n in range(3)] == [200, 200, 429]


def test_behind_a_proxy_the_address_is_the_one_that_the_proxy_added(staff, log_in, settings):
    settings.PROXIES = 1
    for n in range(5):
        log_in("ann", "wrong", HTTP_X_FORWARDED_FOR=f"198.51.100.{n}, 192.0.2.1")

    assert log_in("ann", "right", HTTP_X_FORWARDED_FOR="192.0.2.1") == 429
    assert log_in("ann", "right", HTTP_X_FORWARDED_FOR="192.0.2.2") == 302


def test_staff_make_replace_and_revoke_their_own_token_and_see_it_once(staff, client):
    client.force_login(staff[0])

    def make():
        return re.search(r"Token [0-9a-f]{40}", client.post("/admin/token/", {"make": ""}).text)[0]

    def status(header):
        return client.get("/api/v1/studies/", HTTP_AUTHORIZATION=header).status_code

    old, new = make(), make()
    assert (status(old), status(new)) == (401, 200)
    assert new.split()[1] not in client.get("/admin/token/").text
    client.post("/admin/token/", {"revoke": "ann"})
    assert status(new) == 401


def test_nobody_reads_another_s_token_and_only_a_superuser_revokes_it(staff, client, admin_client):
    ann, bob = staff
    key = Token.objects.create(user=ann).key
    client.force_login(bob)

    assert client.post("/admin/token/", {"revoke": "ann"}).status_code == 404
    for page in ("token/", "authtoken/tokenproxy/", f"auth/user/{ann.pk}/change/", f"auth/user/{ann.pk}/delete/"):
        assert key not in admin_client.get(f"/admin/{page}").text
    assert (
        key
        not in admin_client.post("/admin/auth/user/", {"action": "delete_selected", "_selected_action": ann.pk}).text
    )
    admin_client.post("/admin/token/", {"revoke": "ann"})
    assert not Token.objects.exists()
