import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.parametrize("set_up", ["embedded", "production"])
def test_a_short_fault_run_loses_nothing(set_up):
    command = [sys.executable, "-m", "benchmarks.faults", "--bots=60", f"--set-up={set_up}"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    outcome = json.loads(done.stdout.splitlines()[-1])[set_up]

    assert outcome["acknowledged_answers"] == 60 * 32 * 2
    assert len(outcome["trials_stored_when_struck"]) == 5
    assert max(outcome["trials_stored_when_struck"].values()) < 60 * 32
