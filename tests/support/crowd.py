"""Large studies made quickly, and the address of every admin page. The admin benchmark uses these too."""

from datetime import timedelta
from random import Random

from django.db import connection
from django.urls import get_resolver, reverse
from django.utils import timezone

from studies.admin.people import SELECTIONS
from studies.models import Bonus, Demographics, Feedback, Participant

AT_ONCE = 500
# One person in fifty is very fast. Trials are stored interleaved, as when many people take part at once.
TRIALS = """
INSERT INTO studies_trial (participant_id, position, task, arm, item, label, option_1_on_left, response_1, advice,
    advice_noise, advice_shown, response_2, started_at, response_1_at, response_2_at, response_1_ms, response_2_ms)
SELECT p.id, i.id, '', a.name, i.name, i.label, (p.id + i.id * i.id) %% 3 = 0, (p.id * 31 + i.id * 57) %% 201 - 100,
    i.advice, 0, round(i.advice * 100), (p.id * 31 + i.id * (57 + (p.id + i.id) %% 2)) %% 201 - 100,
    p.entered_at, p.entered_at, p.last_seen_at, 300 + (p.id %% 50) * 700 + i.id %% 97, 1500 + p.id %% 911
FROM studies_participant p JOIN studies_arm a ON a.id = p.arm_id JOIN studies_item i ON i.study_id = p.study_id
WHERE p.id BETWEEN %s AND %s AND p.trials_done > 0
ORDER BY i.id, p.id
"""


def add_crowd(study, people):
    """Each answers every item. Most then finish, and a few drop out, report a problem or time out on Prolific."""
    arms, trials, random = list(study.arms.all()), study.items.count(), Random(study.participants.count())
    for start in range(0, people, AT_ONCE):
        crowd = Participant.objects.bulk_create(
            _person(study, random.choice(arms), trials, number, random)
            for number in range(start, min(start + AT_ONCE, people))
        )
        finishers = [person for person in crowd if person.finished_at]
        Bonus.objects.bulk_create(Bonus(participant=person, cents=random.choice([0, 9, 21])) for person in finishers)
        Demographics.objects.bulk_create(
            Demographics(participant=person, age=random.randint(18, 70), ai_belief=0.25) for person in crowd
        )
        Feedback.objects.bulk_create(
            Feedback(participant=person, trust=0.5, problem="" if number % 40 else "An image was slow to load.")
            for number, person in enumerate(finishers)
        )
        with connection.cursor() as cursor:
            cursor.execute(TRIALS, [crowd[0].pk, crowd[-1].pk])


def _person(study, arm, trials, number, random):
    entered = timezone.now() - timedelta(hours=random.uniform(1, 9))
    left, finished = entered + timedelta(minutes=random.uniform(6, 15)), number % 20 != 19
    return Participant(
        study=study,
        arm=arm,
        platform_id=f"{random.getrandbits(96):024x}",
        platform_study_id="5" * 24,
        submission_id=f"{random.getrandbits(96):024x}",
        platform_status="APPROVED" if number % 30 else "TIMED-OUT",
        state="completed" if finished else "active",
        page="finished" if finished else "about_you",
        trials_done=trials,
        entered_at=entered,
        last_seen_at=left,
        finished_at=left if finished else None,
    )


def study_paths(study, **keys):
    """A path for every route under a study, by its name. `keys` gives the primary key for a route that takes one."""
    person = study.participants.first()
    firsts = {"item": study.items, "arm": study.arms, "preview": study.arms, "bonus_list": study.bonus_batches}
    keys = {name: rows.first().pk for name, rows in firsts.items()} | keys
    paths = {}
    for route in get_resolver().namespace_dict["lab"][1].url_patterns:
        values = {"pk": keys.get(route.name, 0), "pseudonym": person.pseudonym, "name": "report.html"}
        paths[route.name] = reverse(f"lab:{route.name}", args=[study.slug, *map(values.get, route.pattern.converters)])
    return paths


def list_paths(study):
    """The lists across studies, and each selection of one study's participants."""
    people, wanted = reverse("lab:participants", args=[study.slug]), study.participants.first().platform_id
    everyone = reverse("admin:studies_participant_changelist")
    return {
        "index": reverse("admin:index"),
        "all studies": reverse("admin:studies_study_changelist"),
        "all participants": everyone,
        "search all participants": f"{everyone}?q={wanted}",
        "search participants": f"{people}?q={wanted}",
        "last page of participants": f"{people}?page=100000",
    } | {f"participants {selection}": f"{people}?show={selection}" for selection in SELECTIONS if selection}
