"""What a web process loads. Each check needs an interpreter that has loaded nothing yet."""

import json

import pytest

from tests.support.processes import environment, hacal

VISITS = """
import json, sys
from django.test import Client
from analysis.settings import Settings
from studies.services.participation.links import private_path, start_preview
from tests.support.factories import make_member, make_participant, make_study

def loaded():
    heavy = ["torch", "sklearn", "matplotlib", "rest_framework.views", "drf_spectacular.openapi", "django_filters"]
    return [name for name in heavy if name in sys.modules]

study = make_study(items=2)
make_participant(study, trials=2)
user, client = make_member(study), Client(HTTP_HOST="localhost")
replies = [client.get(path) for path in ("/healthz", private_path(start_preview(study, study.arms.get())))]
after_survey = loaded()

from rest_framework.authtoken.models import Token
client.force_login(user)
client.defaults["HTTP_AUTHORIZATION"] = f"Token {Token.objects.create(user=user).key}"
api, arm = f"/api/v1/studies/{study.slug}/", study.arms.get().pk
for path in ("/admin/", f"/admin/study/{study.slug}/results/", "/api/v1/schema/", api + "results/", api + "trials/"):
    replies.append(client.get(path))
batch = {"advice": [0.5], "scale": "signed"}
replies.append(client.post(f"{api}arms/{arm}/apply/", batch, content_type="application/json"))
replies.append(client.post(api + "jobs/", {}, content_type="application/json"))
print(json.dumps([[reply.status_code for reply in replies], after_survey, loaded()]))
"""


@pytest.mark.slow
def test_a_web_process_never_loads_torch_and_the_survey_does_not_load_the_api(tmp_path):
    done = hacal("shell", "--no-imports", "--command", VISITS, env=environment(tmp_path))

    statuses, after_survey, after_all = json.loads(done.stdout)

    assert statuses == [200] * 8 + [202]
    assert after_survey == []
    assert after_all == ["rest_framework.views", "drf_spectacular.openapi", "django_filters"]
