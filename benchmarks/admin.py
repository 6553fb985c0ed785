"""The admin at scale: every page, the exports and the imports. The last line is JSON.

    python -m benchmarks.admin                              on SQLite
    python -m tests.support.processes python -m benchmarks.admin    on a throw-away PostgreSQL

It works in a database of its own. Times are on the wall clock, with this process's CPU time beside them.
"""

# ruff: noqa: E402
import io
import json
import os
import threading
import time
import zipfile
from collections.abc import Callable
from statistics import median
from typing import Any

import django
import numpy as np
import psutil
from PIL import Image

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.contrib.auth.models import Permission
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from studies.models import Study, Trial
from studies.services.payment.bonuses import list_bonuses
from tests.support.crowd import add_crowd, list_paths, study_paths
from tests.support.factories import make_member, make_study
from tests.support.uploads import digest_in, send
from workers.runner import run_job
from workers.services.jobs import queue_job

PEOPLE = 10_000
FEW_PEOPLE = 100
TRIALS_EACH = 32
EXPORTED_TRIALS = 1_000_000
REPEATS = 5

Figures = dict[str, Any]


def main() -> None:
    original = connection.settings_dict["NAME"]
    connection.creation.create_test_db(verbosity=0, serialize=False)
    try:
        # The exports come first, while the process has no spare memory that could hide what they take.
        figures = {"database": connection.vendor, "exports": million_trial_exports()} | at_ten_thousand()
        figures["item_uploads"] = {"32 small images": item_upload(32, 600), "200 photographs": item_upload(200, 3000)}
    finally:
        connection.creation.destroy_test_db(original, verbosity=0)
    print(json.dumps(figures))


def owner_of(study: Study) -> Client:
    owner, client = make_member(study), Client(SERVER_NAME="localhost")
    owner.user_permissions.add(Permission.objects.get(codename="export_restricted"))
    client.force_login(owner)
    return client


def grow(study: Study, people: int) -> None:
    add_crowd(study, people)
    if connection.vendor == "postgresql":
        # As its background process would have done by now.
        connection.cursor().execute("ANALYZE")


def measured(name: str, work: Callable[[], object]) -> Figures:
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    figures = {
        "seconds": round(time.perf_counter() - wall, 2),
        "cpu_seconds": round(time.process_time() - cpu, 2),
        "extra_mb": round((max(sizes) - sizes[0]) / 1e6),
    }
    done.set()
    print(f"{name:36}{figures}")
    return figures


def million_trial_exports() -> Figures:
    study = make_study(items=TRIALS_EACH)
    grow(study, EXPORTED_TRIALS // TRIALS_EACH)
    client, path = owner_of(study), reverse("lab:export", args=[study.slug])
    client.get(path)

    def export(name: str, **form: str) -> Figures:
        return measured(name, lambda: sum(map(len, client.post(path, form).streaming_content)))

    return {
        "trials": Trial.objects.count(),
        "shareable_csv": export("shareable CSV", format="csv"),
        "restricted_csv": export("restricted CSV", format="csv", contents="restricted"),
        "shareable_excel": export("shareable Excel", format="xlsx"),
    }


def at_ten_thousand() -> Figures:
    study = make_study(items=TRIALS_EACH, arms=("baseline", "second"), places=PEOPLE)
    client = owner_of(study)
    grow(study, FEW_PEOPLE)
    list_bonuses(study, None)
    job = queue_job(study)
    run_job(job.pk)
    paths = study_paths(study, result_file=job.pk, validate=job.result.optimisation_id) | list_paths(study)
    paths = {name: path for name, path in paths.items() if client.get(path).status_code == 200}
    few = {name: page(client, path) for name, path in paths.items()}
    grow(study, PEOPLE - FEW_PEOPLE)
    pages = {name: page(client, path) for name, path in paths.items()}
    listing = measured("making the bonus list", lambda: client.post(paths["bonuses"]))
    pages["longest bonus list"] = page(
        client, study_paths(study, bonus_list=study.bonus_batches.last().pk)["bonus_list"]
    )
    for name, figures in sorted(pages.items(), key=lambda pair: pair[1]["ms"]):
        print(f"{name:36}{figures}")
    ids = study.participants.values_list("platform_id", "submission_id")
    table = "Participant id,Submission id,Status,Age,Sex\n" + "".join(f"{a},{b},APPROVED,30,Male\n" for a, b in ids)
    return {
        "participants": study.participants.count(),
        "trials": Trial.objects.filter(participant__study=study).count(),
        "slowest_page_ms": max(figures["ms"] for figures in pages.values()),
        "pages_whose_queries_grow": [name for name in few if pages[name]["queries"] > few[name]["queries"]],
        "pages": pages,
        "bonus_list": listing,
        "prolific_import": two_step("Prolific import", client, paths["prolific"], {"table": table.encode()}),
    }


def page(client: Client, path: str) -> Figures:
    with CaptureQueriesContext(connection) as queries:
        assert client.get(path).status_code == 200
    count, walls, cpus = len(queries), [], []
    for _ in range(REPEATS):
        wall, cpu = time.perf_counter(), time.process_time()
        client.get(path)
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    return {"ms": round(1000 * median(walls)), "cpu_ms": round(1000 * median(cpus)), "queries": count}


def two_step(name: str, client: Client, path: str, files: dict[str, bytes], **form: str) -> Figures:
    """An import's dry run, and then its confirmation."""

    def confirm() -> None:
        assert send(client, path, files, **form).status_code == 302

    # The test client holds the whole request here, so the memory figure overstates what a server needs.
    dry_run = measured(f"{name}, dry run", lambda: form.update(confirm=digest_in(send(client, path, files, **form))))
    return {"dry_run": dry_run, "confirm": measured(f"{name}, confirmed", confirm)}


def item_upload(count: int, width: int) -> Figures:
    study, stimuli, photograph = make_study(status="draft"), io.BytesIO(), io.BytesIO()
    blotches = np.random.default_rng(0).integers(0, 256, (60, 80, 3), dtype=np.uint8)
    Image.fromarray(blotches).resize((width, width * 3 // 4)).save(photograph, "JPEG", comment="A camera's note")
    with zipfile.ZipFile(stimuli, "w") as archive:
        for number in range(count):
            archive.writestr(f"photographs/{number}.jpg", photograph.getvalue())
    table = "file,option_0,option_1,label,advice\n" + "".join(f"{n}.jpg,No,Yes,{n % 2},0.7\n" for n in range(count))
    files, path = {"stimuli": stimuli.getvalue(), "table": table.encode()}, reverse("lab:upload", args=[study.slug])
    figures = two_step(f"{count} images", owner_of(study), path, files, scale="probability", toward="right")
    return figures | {"zip_mb": round(len(files["stimuli"]) / 1e6, 1)}


if __name__ == "__main__":
    main()
