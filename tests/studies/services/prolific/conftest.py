from types import SimpleNamespace

import pytest
from django.contrib.auth.models import Permission
from django.db.models import F
from django.utils import timezone

from studies.models import Bonus, Payout, ProlificStudy
from studies.services.prolific.drafts import make_drafts
from studies.services.prolific.payouts import advance_payouts
from studies.services.prolific.sync import sync_due_studies
from tests.support.factories import make_member, make_participant, make_study
from tests.support.prolific import TOKEN, Prolific


@pytest.fixture
def prolific(settings):
    with Prolific() as stand_in:
        settings.PROLIFIC_TOKEN, settings.PROLIFIC_URL = TOKEN, stand_in.url
        yield stand_in


@pytest.fixture
def study(db):
    return make_study(items=2)


@pytest.fixture
def payer(study, client):
    user = make_member(study)
    user.user_permissions.add(Permission.objects.get(codename="pay_bonuses"))
    client.force_login(user)
    return user


@pytest.fixture
def linked(study, prolific):
    """The study, linked to one on the stand-in, with ways to add simulated people and to run the worker."""
    there = ProlificStudy.objects.create(study=study, prolific_id=prolific.add_study())

    def finisher(cents=21, status="AWAITING REVIEW", **fields):
        theirs = prolific.add_submission(there.prolific_id, status)
        ids = {"platform_id": theirs["participant"], "submission_id": theirs["id"]}
        person = make_participant(study, **ids | {"platform_study_id": there.prolific_id} | fields)
        if cents is not None:
            Bonus.objects.create(participant=person, cents=cents)
        return person

    def sync():
        ProlificStudy.objects.exclude(prolific_id="").update(next_sync_at=timezone.now())
        make_drafts()
        sync_due_studies()
        there.refresh_from_db()

    def work(after=None):
        """One round of paying, as if the pause had passed, and as if `after` had since any payout was sent."""
        Payout.objects.update(due_at=timezone.now(), **{"sent_at": F("sent_at") - after} if after else {})
        advance_payouts()
        return list(Payout.objects.values_list("state", flat=True))

    return SimpleNamespace(there=there, id=there.prolific_id, finisher=finisher, sync=sync, work=work)
