import io
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

from django.core.files.base import ContentFile
from django.db import connection
from django.db.models import F
from django.utils import timezone
from PIL import Image

from studies.models import Participant
from studies.services.changes import record_change
from studies.services.participation.places import most_people, place_holders
from studies.services.participation.storage import run_cache

PAGES = [
    *("consent", "instructions", "advice", "bonus", "check", "belief", "practice", "trials"),
    *("done", "ratings", "about_you", "problems", "debrief", "finished"),
]


def edit(study, rows=None, **changes):
    """Change a study, or some of its arms or items, as the admin would."""
    (type(study).objects.filter(pk=study.pk) if rows is None else rows).update(**changes)
    record_change(study, None, "Edited by a test")
    return study


def give_pictures(study, items=None):
    for number, item in enumerate(study.items.all() if items is None else items):
        picture = io.BytesIO()
        Image.new("RGB", (640, 480), (30 * number % 255, 120, 200)).save(picture, "PNG")
        item.kind = "image"
        item.image.save(f"telling-name-{item.label}.png", ContentFile(picture.getvalue()))
    return edit(study, title=study.title)


def fall_silent(*walkers):
    for walker in walkers:
        participant = walker.participant
        participant.last_seen_at = timezone.now() - timedelta(minutes=participant.study.idle_minutes + 1)
        participant.save()


def pass_seconds(people, seconds):
    """As if each person's last answer had been that much earlier."""
    people.update(last_seen_at=F("last_seen_at") - timedelta(seconds=seconds))
    run_cache._runs.clear()


def fill(study, leave=0):
    """Add finishers until the study can take only `leave` more people."""
    edit(study, places=1)
    missing = most_people(study) - place_holders(study).count() - leave
    Participant.objects.bulk_create(Participant(study=study, state="completed") for _ in range(missing))


def at_once(*actions):
    """Each in a thread, and on a connection, of its own."""
    start = Barrier(len(actions))

    def act(action):
        try:
            connection.ensure_connection()
            start.wait(30)
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))
