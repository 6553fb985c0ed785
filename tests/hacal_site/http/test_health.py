import resource

import pytest
from celery import current_app
from django.contrib.auth.models import User
from django.db import OperationalError, connection, connections, transaction
from kombu import Connection

from tests.support.processes import free_port
from workers.services.heartbeat import record_heartbeat

pytestmark = pytest.mark.django_db


def unwell(client):
    return [part.name for part in client.get("/admin/system/").context["parts"] if not part.well]


def test_without_a_broker_the_site_is_healthy_and_staff_are_told(client, monkeypatch):
    assert client.get("/admin/system/").status_code == 302
    client.force_login(User.objects.create_user("ann", is_staff=True))
    monkeypatch.setattr("hacal_site.http.health.LOW_DISK_BYTES", 0)
    assert unwell(client) == ["Worker and scheduler"]

    record_heartbeat()
    address = f"redis://:secret@127.0.0.1:{free_port()}"
    monkeypatch.setattr(current_app, "connection_for_write", lambda: Connection(address))

    assert unwell(client) == ["Broker"]
    assert "secret" not in client.get("/admin/system/").text
    assert client.get("/healthz").json() == {"status": "ok"}


def test_without_the_database_it_is_not(client):
    def away(*_):
        raise OperationalError

    with connection.execute_wrapper(away):
        assert client.get("/healthz").status_code == 503


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has a disk of its own")
def test_when_no_file_can_grow_it_is_not(client):
    assert client.get("/healthz").status_code == 200
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        reply = client.get("/healthz")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert (reply.status_code, reply.json()) == (503, {"status": "cannot save"})


@pytest.mark.postgres
def test_when_the_database_refuses_writes_it_is_not(client):
    assert [client.get("/healthz").status_code for _ in range(2)] == [200, 200]
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION READ ONLY")
        reply = client.get("/healthz")
        transaction.set_rollback(True)

    assert (reply.status_code, reply.json()) == (503, {"status": "cannot save"})


@pytest.mark.postgres
def test_a_connection_that_the_server_closed_is_replaced_and_checking_costs_no_query():
    web = connections.create_connection("default")
    web.settings_dict = web.settings_dict | {"CONN_MAX_AGE": None}

    def request():
        web.close_if_unusable_or_obsolete()
        with web.cursor() as cursor:
            return cursor.execute("SELECT pg_backend_pid()").fetchone()[0]

    first = request()
    web.close_if_unusable_or_obsolete()
    web.cursor().close()
    with connection.cursor() as cursor:
        last_query = cursor.execute("SELECT query FROM pg_stat_activity WHERE pid = %s", [first]).fetchone()
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [first])

    assert last_query == ("SELECT pg_backend_pid()",)
    assert request() != first
    web.close()
