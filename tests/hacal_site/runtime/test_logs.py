import logging

import pytest
from django.db import OperationalError

from hacal_site.runtime.logs import PrivateFormatter
from studies.services.participation.links import private_path
from tests.support.factories import make_participant, make_study

PROLIFIC_ID = "5f3a9c1e7b2d4f6a8c0e1b3d"


@pytest.fixture
def log(caplog):
    return lambda: "\n".join(map(PrivateFormatter().format, caplog.records))


@pytest.mark.django_db
def test_a_crash_behind_a_private_link_logs_the_route_and_the_code_but_no_value(client, monkeypatch, log):
    person = make_participant(make_study(), platform_id="Ann Example")

    def crash(token):
        try:
            raise KeyError(person.platform_id)
        except KeyError as error:
            raise ValueError(token) from error

    monkeypatch.setattr("studies.survey.views.find_run", crash)
    client.raise_request_exception = False

    assert client.get(f"{private_path(person)}?PROLIFIC_PID={PROLIFIC_ID}").status_code == 500
    for useful in ("500 for GET s/p/<slug:token>/", "in crash", "KeyError", "ValueError"):
        assert useful in log()
    for secret in (person.token, person.platform_id, PROLIFIC_ID):
        assert secret not in log()


def test_text_that_a_library_has_put_together_is_cleaned_and_an_outage_stays_readable(log):
    logging.getLogger("_granian").error("Failed: /s/p/SECRET/ for %s\nDETAIL: Key (id)=(SECRET) exists", PROLIFIC_ID)
    logging.getLogger("workers").error("Away", exc_info=OperationalError("Connection refused"))

    assert "SECRET" not in log() and PROLIFIC_ID not in log()
    assert "OperationalError: Connection refused" in log()
