"""Health checks. `/healthz` checks only the database, which is all that an answer needs. Staff see every part."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile

from celery import current_app
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import Error, connection
from django.db.models import Count
from django.http import HttpRequest, JsonResponse
from django.template.defaultfilters import filesizeformat
from django.views.decorators.cache import never_cache

from hacal_site.runtime.site_commands import needs_migrating
from studies.models import Study
from workers.models import Job
from workers.models.job import UNFINISHED
from workers.services.heartbeat import worker_alive

LOW_DISK_BYTES = 2**30
PROBE_BYTES = 2**18


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Study.objects.exists()
    except Error:
        return JsonResponse({"status": "no database"}, status=503)
    try:
        _write_probe()
    except (Error, OSError):
        return JsonResponse({"status": "cannot save"}, status=503)
    return JsonResponse({"status": "ok"})


def _write_probe() -> None:
    """Take new space where the database keeps its data, and give it back. A full or read-only disk refuses."""
    if settings.EMBEDDED_DATABASE:
        # Beside the database and not in it, so as not to queue for its one writer's lock.
        with TemporaryFile(dir=settings.DATA_DIR) as file:
            file.write(bytes(PROBE_BYTES))
    else:
        with connection.cursor() as cursor:
            cursor.execute("CREATE TEMPORARY TABLE health_probe AS SELECT 1; DROP TABLE health_probe")


@dataclass(frozen=True)
class Part:
    name: str
    well: bool
    detail: str


def check_parts() -> list[Part]:
    return [
        _checked("Database", _database, "Participants cannot answer."),
        _checked("Stimulus storage", _storage, "Participants may not see images."),
        _checked("Disk", _disk, "Answers may not be saved."),
        _checked("Broker", _broker, "Jobs wait until it is back. Participants notice nothing."),
        _checked("Worker and scheduler", _worker, "Jobs wait."),
    ]


def _checked(name: str, check: Callable[[], tuple[bool, str]], if_broken: str) -> Part:
    try:
        return Part(name, *check())
    except Exception as error:  # Each storage and broker has errors of its own, and their text may hold a password.
        return Part(name, False, f"Not working ({type(error).__name__}). {if_broken}")


def _database() -> tuple[bool, str]:
    if needs_migrating():
        return False, "Its tables are older than this version of HACAL. Run hacal migrate."
    _write_probe()
    return True, f"{connection.display_name} {'.'.join(map(str, connection.get_database_version()))}"


def _storage() -> tuple[bool, str]:
    default_storage.delete(default_storage.save("health-check", ContentFile(b"ok")))
    return True, f"The bucket {settings.S3_BUCKET}" if settings.S3_BUCKET else "The data folder"


def _disk() -> tuple[bool, str]:
    free = shutil.disk_usage(settings.DATA_DIR).free
    return free > LOW_DISK_BYTES, f"{filesizeformat(free)} free for the data folder"


def _broker() -> tuple[bool, str]:
    with current_app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
        return True, broker.transport.driver_name.capitalize()


def _worker() -> tuple[bool, str]:
    unfinished = Job.objects.filter(state__in=UNFINISHED).order_by().values_list("state").annotate(Count("pk"))
    counts = dict(unfinished)
    jobs = ", ".join(f"{counts.get(state, 0)} {state}" for state in UNFINISHED)
    if worker_alive():
        return True, f"Jobs: {jobs}"
    return False, f"One of them is silent, so jobs may wait. Participants notice nothing. Jobs: {jobs}"
