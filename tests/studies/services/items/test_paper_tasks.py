import shutil
from pathlib import Path

import polars as pl
import pytest

from studies.services.checklist import obstacles
from tests.support.uploads import digest_in, send


@pytest.mark.parametrize(
    ("task", "kind"), [("art", "image"), ("cities", "image"), ("sarcasm", "text"), ("census", "fields")]
)
def test_each_of_the_papers_tasks_is_built_from_its_folder(client, owner, study, at, shared_data, tmp_path, task, kind):
    stimuli = Path(shutil.make_archive(tmp_path / task, "zip", shared_data / "paper-tasks", task)).read_bytes()
    form = {"scale": "percent", "toward": "right"}
    starter = send(client, at("upload"), {"stimuli": stimuli}, starter="", **form).content
    files = {"stimuli": stimuli, "table": pl.read_csv(starter).with_columns(advice=75).write_csv().encode()}
    send(client, at("upload"), files, confirm=digest_in(send(client, at("upload"), files, **form)), **form)
    items = list(study.items.filter(kind=kind))
    assert len(items) == 32 and 13 <= sum(item.label for item in items) <= 19
    assert all(item.name.startswith(f"{item.right_answer}/") and item.advice == item.label - 0.5 for item in items)
    assert obstacles(study) == []
