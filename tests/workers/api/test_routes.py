"""What holds for every route. The schema lists them, and the first test shows that it lists them all."""

import re

import pytest
from django.core.management import call_command
from rest_framework.authtoken.models import Token

from hacal_site.urls import api as api_urls
from studies.models import Role
from tests.support.api import client_of, full_study, member_client
from tests.support.factories import make_member, make_study
from workers.models import Job

pytestmark = pytest.mark.django_db


@pytest.fixture
def paths(client):
    return client.get("/api/v1/schema/").json()["paths"]


def requests_for(paths, study, ids):
    for path, methods in paths.items():
        url = path.format(slug=study.slug, id=ids.get(path.split("/")[5]) if "{id}" in path else None)
        yield from ((method, url) for method in methods)


def test_the_schema_is_valid_without_warnings_and_names_every_route(paths, tmp_path):
    options = ["--validate", "--fail-on-warn", f"--file={tmp_path / 'schema'}"]
    call_command("spectacular", *options)

    routes = {re.sub("<.*?>", "", str(route.pattern)) for route in api_urls.urlpatterns}
    assert routes - {"", "schema/", "docs/"} == {re.sub("{.*?}|/api/v1/", "", path) for path in paths}


def test_no_route_gives_anything_without_a_valid_token(paths, client):
    study, ids = full_study()
    client.force_login(make_member(study))
    revoked, dismissed = make_member(study), make_member(study, is_active=False)
    visitors = [client, client_of(revoked), client_of(dismissed)]
    Token.objects.filter(user=revoked).delete()

    for method, url in requests_for(paths, study, ids):
        for visitor in visitors:
            reply = getattr(visitor, method)(url)
            assert (reply.status_code, reply.json().keys()) == (401, {"code", "detail", "fields"}), url


def test_no_route_tells_a_member_of_another_study_that_this_one_exists(paths):
    study, ids = full_study()
    outsider = member_client(own := make_study(), Role.OWNER)
    nothing = outsider.get("/api/v1/studies/no-such-study/").json()
    under_a_study = {path: methods for path, methods in paths.items() if "{slug}" in path}
    with_an_id = {path: methods for path, methods in paths.items() if "{id}" in path}

    for method, url in [*requests_for(under_a_study, study, ids), *requests_for(with_an_id, own, ids)]:
        reply = getattr(outsider, method)(url)
        assert (reply.status_code, reply.json()) == (404, nothing), url
    for route in ("arms", "items", "participants", "trials", "jobs", "models", "policies"):
        rows = outsider.get(f"/api/v1/studies/{own.slug}/{route}/").json()["results"]
        assert len(rows) == (route == "arms")
    assert [row["slug"] for row in outsider.get("/api/v1/studies/").json()["results"]] == [own.slug]


def test_a_viewer_reads_everything_and_changes_nothing(paths):
    study, ids = full_study()
    viewer = member_client(study, Role.VIEWER)

    for method, url in requests_for(paths, study, ids):
        if method == "get":
            assert viewer.get(url).status_code == 200, url
        elif study.slug in url:
            reply = viewer.post(url, {"advice": [0.5], "scale": "signed"})
            assert reply.status_code == (200 if url.endswith("/apply/") else 403), url
    assert Job.objects.count() == 1
