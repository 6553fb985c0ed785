"""The second process that draws the report."""

import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from analysis.api import drawing
from analysis.api.drawing import Draughtsman
from analysis.api.outputs import report_files
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.settings import Settings
from analysis.simulation import Population, simulate_trials

pytestmark = pytest.mark.slow
ANALYSIS = Analysis(simulate_trials(Population(), 3, 16), Settings(), not_trained="Too few.")
CONTEXT = StudyContext(title="Zoë")
WAITS_WITH_A_CHILD = """
import time
from tests.analysis.api.test_drawing import ANALYSIS, CONTEXT, Draughtsman
with Draughtsman(ANALYSIS.trials, ANALYSIS.settings, CONTEXT) as draughtsman:
    draughtsman.begin()
    print(flush=True)
    time.sleep(120)
"""


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setenv("POLARS_MAX_THREADS", "2")
    monkeypatch.setattr(drawing, "usable_cores", lambda: 2)


def drawn(*, killed=False):
    before = psutil.Process().children()
    with Draughtsman(ANALYSIS.trials, ANALYSIS.settings, CONTEXT) as draughtsman:
        draughtsman.begin()
        (child,) = set(psutil.Process().children()) - set(before)
        if killed:
            child.kill()
        files = draughtsman.finish(ANALYSIS)
    assert not child.is_running()
    return files


def test_it_draws_what_this_process_would_and_its_death_loses_nothing(monkeypatch):
    here = report_files(ANALYSIS, CONTEXT)
    assert drawn(killed=True) == here
    monkeypatch.delattr(drawing, "report_files")
    assert drawn() == here


def test_it_ends_when_its_parent_is_killed():
    command = [sys.executable, "-c", WAITS_WITH_A_CHILD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[3]) as parent:
        parent.stdout.readline()
        (child,) = psutil.Process(parent.pid).children()
        parent.kill()
    # Where nothing reaps orphans, one that has ended stays as a zombie.
    for _ in range(300):
        if not psutil.wait_procs([child], timeout=0.1)[1] or child.status() == psutil.STATUS_ZOMBIE:
            return
    pytest.fail("The second process is still running.")
