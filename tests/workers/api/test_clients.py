"""The API as others meet it: through the schema, the browsable docs, and the example in the manual."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from rest_framework.authtoken.models import Token
from rest_framework.throttling import UserRateThrottle

from studies.models import Study
from tests.support.api import add_result, full_study
from tests.support.factories import make_member, make_study

pytestmark = pytest.mark.django_db(transaction=True)


def token_for(study):
    return Token.objects.create(user=make_member(study)).key


def test_the_pandas_example_of_the_manual_runs(live_server, monkeypatch, capsys):
    study, _ = full_study(slug="demo")
    monkeypatch.setenv("HACAL_TOKEN", token_for(study))
    manual = (Path(__file__).parents[3] / "docs" / "api.md").read_text()
    examples = "\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL))

    exec(examples.replace("http://127.0.0.1:8000", live_server.url), names := {})

    assert len(names["trials"]) == 3
    assert "baseline" in capsys.readouterr().out
    assert Study.objects.get(slug="field-trial").participants.get().trials_done == 1


@pytest.mark.browser
@pytest.mark.slow
def test_the_docs_load_nothing_from_another_host_and_can_call_a_route(live_server, page):
    token, requested = token_for(make_study(slug="pilot")), []
    page.on("request", lambda request: requested.append(request.url))

    page.goto(f"{live_server.url}/api/v1/")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_role("textbox").fill(f"Token {token}")
    page.get_by_role("button", name="Apply credentials").click()
    page.get_by_role("button", name="Close").last.click()
    page.get_by_text("List the studies that you belong to").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    page.locator(".live-responses-table").get_by_text('"pilot"').wait_for()
    assert all(url.startswith((live_server.url, "data:")) for url in requested)


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(live_server, tmp_path, monkeypatch):
    monkeypatch.setitem(UserRateThrottle.THROTTLE_RATES, "user", None)
    monkeypatch.setattr("workers.services.jobs.send_job", lambda job_id: None)
    study, ids = full_study()
    user = make_member(study)
    add_result(uploads := make_study(arms=()))
    uploads.memberships.create(user=user, role=user.memberships.get().role)
    # Real slugs and ids, or nearly every request would stop at a 404.
    config = [
        f'[[operations]]\ninclude-name = "POST /api/v1/studies/{{slug}}/trials/"\nparameters.slug = "{uploads.slug}"',
        *(
            f'[[operations]]\ninclude-path-regex = "/{part}/.id."\nparameters = {{slug = "{study.slug}", id = {pk}}}'
            for part, pk in ids.items()
        ),
    ]
    (tmp_path / "schemathesis.toml").write_text("\n".join([f'[parameters]\nslug = "{study.slug}"', *config]))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"

    done = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{live_server.url}/api/v1/schema/"),
            *(f"--header=Authorization: Token {Token.objects.create(user=user).key}", f"--checks={checks}"),
            *("--phases=examples,coverage,fuzzing", "--max-examples=15", "--seed=1"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    print(done.stdout)
    assert done.returncode == 0
    assert uploads.participants.exists()
