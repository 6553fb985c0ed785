import re
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest

from analysis.cli.commands import COMMANDS
from hacal_site.cli import FILE_COMMANDS, main
from tests.support.processes import HACAL, Process, environment, free_port, hacal, shell

POSIX_ONLY = re.compile(
    r"(import|from) (fcntl|grp|pty|pwd|resource|termios|tty|uvloop)\b|\bSIG(ALRM|CHLD|HUP|KILL|PIPE|QUIT|USR\d)\b"
    r"|\bos\.(fork|gete?uid|getloadavg|killpg|nice|sched_\w+|setsid|sysconf|uname)\b"
)
STORE_A_PICTURE = """
from tests.support.api import add_image
from tests.support.factories import make_study
add_image(make_study(items=1).items.get())
"""


def test_every_command_on_files_is_handed_over():
    assert set(COMMANDS) == FILE_COMMANDS


@pytest.mark.parametrize("arguments", [["--help"], ["describe", "trials.csv"]])
def test_light_commands_load_no_torch_or_django_and_make_no_data_folder(arguments, tmp_path):
    (tmp_path / "trials.csv").write_text("participant,label,response_1,advice,response_2\nann,1,-0.2,0.5,0.3\n")
    command = [sys.executable, "-X", "importtime", HACAL[1], *arguments]
    done = subprocess.run(command, cwd=tmp_path, env=environment(tmp_path / "data"), capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0
    assert "hacal_site.cli" in loaded
    assert not loaded & {"torch", "django"}
    assert not (tmp_path / "data").exists()


def test_a_command_sets_up_a_private_data_folder_and_refuses_a_taken_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        done = hacal("serve", "--port", taken.getsockname()[1], env=environment(tmp_path / "data"), check=False)
    assert done.returncode == 1
    assert "Choose another with --port" in done.stderr
    assert (tmp_path / "data" / "hacal.sqlite3").stat().st_size > 0
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_a_data_folder_made_beforehand_has_nothing_that_others_can_read(tmp_path):
    tmp_path.chmod(0o755)
    database = tmp_path / "hacal.sqlite3"
    # An older release left these open to all, and one of its processes still runs.
    with closing(sqlite3.connect(database)) as earlier:
        earlier.executescript("PRAGMA journal_mode=WAL; CREATE TABLE earlier (x)")
        files = list(tmp_path.iterdir())
        for file in files:
            file.chmod(0o644)

        shell(STORE_A_PICTURE, environment(tmp_path))

        assert len(files) == 3 and list(tmp_path.glob("media/*"))
        assert {file.name for file in tmp_path.iterdir() if file.stat().st_mode & 0o077} <= {"setup.lock"}


@pytest.mark.parametrize("command", ["serve", "demo", "web", "worker", "scheduler"])
def test_on_windows_a_server_says_where_it_does_run(command, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="Use WSL or Docker"):
        patch.setattr(sys, "argv", ["hacal", command])
        patch.setattr(sys, "platform", "win32")
        main()


def test_the_code_of_the_commands_on_files_uses_nothing_that_windows_lacks():
    root = Path(HACAL[1]).parent
    sources = [root / "hacal_site/cli.py", *root.glob("analysis/**/*.py")]

    assert len(sources) > 20
    assert [(path.name, found[0]) for path in sources if (found := POSIX_ONLY.search(path.read_text()))] == []


@pytest.mark.slow
def test_a_server_started_with_nohup_outlives_its_terminal(tmp_path):
    port = free_port()
    with Process(["nohup", *HACAL, "serve", "--port", port], port, env=environment(tmp_path), cwd=tmp_path) as server:
        server.child.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            server.child.wait(3)
        assert urlopen(f"http://127.0.0.1:{port}/healthz").status == 200
