"""Helpers for the tests of the API."""

import io
from functools import cache

from django.core.files.base import ContentFile
from PIL import Image
from rest_framework.authtoken.models import Token
from rest_framework.test import APIClient

from analysis.pipeline import analyse
from analysis.policies.kinds import PRESETS
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, simulate_trials
from analysis.summary import results_of
from studies.models import Role
from studies.services.data.dataset import data_marker
from tests.support.factories import make_member, make_participant, make_study
from workers.models import BehaviourModel, Job, Result
from workers.services.reports import report_archive


def client_of(user):
    client = APIClient(HTTP_AUTHORIZATION=f"Token {Token.objects.get_or_create(user=user)[0].key}")
    client.default_format = "json"
    return client


def member_client(study, role=Role.EDITOR):
    return client_of(make_member(study, role))


def at(study, route=""):
    return f"/api/v1/studies/{study.slug}/{route}"


def add_image(item):
    picture = io.BytesIO()
    Image.new("RGB", (8, 8), "teal").save(picture, "JPEG")
    item.kind = "image"
    item.image.save("picture.jpg", ContentFile(picture.getvalue()))
    return picture.getvalue()


@cache
def real_analysis():
    trials = simulate_trials(POPULATIONS["under-use"], 24, trials=16)
    return analyse(trials, Settings(model="paper"), lambda share, stage: None)


def add_result(study):
    """What a finished job leaves, from one training that all tests share."""
    analysis = real_analysis()
    settings = analysis.settings.model_dump()
    model = BehaviourModel.objects.create(
        study=study,
        data_hash=analysis.trials.digest,
        settings=settings,
        versions=analysis.versions,
        summary=analysis.training.model_dump(mode="json"),
        weights=analysis.weights,
    )
    return Result.objects.create(
        job=Job.objects.create(study=study, settings=settings, state="done", progress=1),
        optimisation=model.optimisations.create(
            settings=settings, summary=analysis.optimisation.model_dump(mode="json")
        ),
        data_marker=data_marker(study),
        summary=results_of(analysis).model_dump(mode="json"),
        report=report_archive({"report.html": b"<body></body>"}),
    )


def full_study(**fields):
    """A study with something behind every route, and the id to use in each."""
    study = make_study(items=3, arms=("baseline", "altered"), **fields)
    study.arms.filter(name="altered").update(policy=PRESETS["paper"].as_dict())
    study.items.filter(name="item-1").update(kind="fields", fields=[["Age", "41"]])
    item = study.items.first()
    add_image(item)
    make_participant(study, trials=3)
    result = add_result(study)
    return study, {
        "arms": study.arms.last().pk,
        "items": item.pk,
        "jobs": result.job_id,
        "models": result.optimisation.behaviour_model_id,
        "policies": result.optimisation_id,
    }
