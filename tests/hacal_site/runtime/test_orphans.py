from contextlib import suppress

import psutil
import pytest
import requests

from tests.support.processes import HACAL, Process, environment, free_port, listening, wait_for

pytestmark = pytest.mark.slow


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("command", [["web", "--workers=2"], ["serve"]])
def test_killing_the_first_process_leaves_no_other_and_frees_the_port(command, tmp_path):
    port = free_port()
    with Process([*HACAL, *command, "--port", port], port, env=environment(tmp_path)) as server:
        assert requests.get(f"http://127.0.0.1:{port}/healthz").ok
        family = psutil.Process(server.child.pid).children(recursive=True)
        assert len(family) >= 2

        server.child.kill()

        wait_for(lambda: not any(map(alive, family)), 30)
        assert not listening(port)
