"""The admin at scale: every page, the exports and the imports. The last line is JSON.

    python -m benchmarks.admin                              on SQLite
    python -m tests.support.processes python -m benchmarks.admin    on a throw-away PostgreSQL
    python -m benchmarks.admin design                       only the pages that design a study

It works in a database of its own. Times are on the wall clock, with this process's CPU time beside them.
"""

# ruff: noqa: E402
import io
import json
import os
import sys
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
from studies.services.design.editing import update_plan
from studies.services.design.status import set_status
from studies.services.design.study_file import export_study, import_study
from studies.services.payment.bonuses import list_bonuses
from tests.support.crowd import add_crowd, list_paths, study_paths
from tests.support.factories import make_member, make_study
from tests.support.uploads import digest_in, form_at, send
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
        figures: Figures = {"database": connection.vendor}
        if "design" not in sys.argv:
            # The exports come first, while the process has no spare memory that could hide what they take.
            figures |= {"exports": million_trial_exports()} | at_ten_thousand()
            figures["item_uploads"] = {
                "32 small images": item_upload(32, 600),
                "200 photographs": item_upload(200, 3000),
            }
        figures["design"] = {"200 items, 4 arms": designing(200, 2), "5,000 items, 36 arms": designing(5000, 6)}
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
    study = make_study(items=TRIALS_EACH, arms=("baseline", "second"), places=PEOPLE, status="draft")
    # Rules on flags are the costliest, since they read every trial.
    update_plan(study, exclude=["unfinished", "fast", "constant"])
    set_status(study, "open", None)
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


def designing(items: int, levels: int) -> Figures:
    """A study with every kind of column and two crossed factors, built through the pages."""
    study = make_study(status="draft", kept_back_share=0.3, trials_per_participant=32)
    client, text = owner_of(study), "A sentence of a review that goes on for a while. " * 10
    print(f"{items:,} items")

    def at(name: str, *arguments: int) -> str:
        return reverse(f"lab:{name}", args=[study.slug, *arguments])

    def save(name: str, path: str, **fields: Any) -> Figures:
        form = form_at(client, path) | fields
        return measured(name, lambda: client.post(path, form).url)

    table = "text,option_0,option_1,label,advice,advice_b,highlights,explanation,group,source\n" + "".join(
        f"{n} {text},No,Yes,{n % 2},0.7,0.4,a review,{text},group {n % 4},web\n" for n in range(items)
    )
    figures = {
        "upload": two_step(
            "items", client, at("upload"), {"table": table.encode()}, scale="probability", toward="right"
        )
    }
    factors = f"{at('factors')}?varies_0_0=display&levels_0={levels}&varies_1_0=accuracy&levels_1={levels}"
    figures["cross"] = save("crossing factors", factors, **{f"f1l{n}-stated_accuracy": 60 + n for n in range(levels)})
    figures["block"] = save("adding a block", at("block"))
    arm = at("arm", study.arms.last().pk)
    figures["arm"] = save("saving an arm", arm, feedback="trial")
    paths = {name: at(name) for name in ("home", "answers", "items", "arms", "procedure", "block", "texts")}
    for name, path in (paths | {"arm": arm, "item": at("item", study.items.first().pk)}).items():
        figures[f"{name} page"] = page(client, path)
        print(f"{name:36}{figures[f'{name} page']}")
    study.refresh_from_db()
    export_study(study, file := io.BytesIO())
    return figures | {"study_file": measured("importing its file", lambda: import_study(file, None, f"again-{items}"))}


if __name__ == "__main__":
    main()
