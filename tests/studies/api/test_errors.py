import pytest
from django.core.cache import cache
from django.db import OperationalError
from rest_framework.throttling import UserRateThrottle

from tests.support.api import at, member_client
from tests.support.factories import make_study

pytestmark = pytest.mark.django_db


def error_of(reply):
    assert reply.json().keys() == {"code", "detail", "fields"}
    return reply.status_code, reply.json()["code"]


def test_every_refusal_has_the_one_format(client):
    study = make_study()
    member, trials = member_client(study), at(study, "trials/")

    assert error_of(client.get(trials + "?format=csv")) == (401, "not_authenticated")
    assert error_of(client.get(trials, HTTP_AUTHORIZATION="Token 123")) == (401, "authentication_failed")
    assert error_of(member.get("/api/v2/")) == (404, "not_found")
    assert error_of(member.get(trials + "?cursor=cD1hYmM=")) == (404, "not_found")
    assert error_of(member.get(at(study, f"jobs/{10**30}/"))) == (404, "not_found")
    assert error_of(member.delete(at(study))) == (405, "method_not_allowed")
    assert error_of(member.get(trials, HTTP_ACCEPT="image/png")) == (406, "not_acceptable")
    assert error_of(member.get(trials, HTTP_HOST="elsewhere.example")) == (400, "invalid")
    assert error_of(member.post(trials, [])) == (400, "invalid")
    assert error_of(member.post(trials, "a,b", content_type="text/csv")) == (415, "unsupported_media_type")
    for body in ("{", "[" * 100_000, '{"trials": NaN}', '"\\ud800"', b"\xff"):
        assert error_of(member.post(trials, body, content_type="application/json")) == (400, "parse_error")


@pytest.mark.parametrize(
    ("fault", "expected"), [(OperationalError, (503, "unavailable")), (KeyError, (500, "server_error"))]
)
def test_so_has_a_fault(monkeypatch, fault, expected):
    def fail(*_):
        raise fault("secret")

    member = member_client(study := make_study())
    member.raise_request_exception = False
    monkeypatch.setattr("studies.api.base.study_for", fail)

    reply = member.get(at(study, "trials/"))

    assert error_of(reply) == expected
    assert b"secret" not in reply.content


def test_each_token_holder_is_throttled_alone(monkeypatch):
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", "3/minute")
    cache.clear()
    study = make_study()
    eager, other = member_client(study), member_client(study)

    *allowed, refused = (eager.get(at(study)) for _ in range(4))

    assert [reply.status_code for reply in allowed] == [200] * 3
    assert error_of(refused) == (429, "throttled")
    assert 0 < int(refused["Retry-After"]) <= 60
    assert other.get(at(study)).status_code == 200
