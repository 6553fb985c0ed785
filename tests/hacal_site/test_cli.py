import signal
import socket
import subprocess
import sys
from urllib.request import urlopen

import pytest

from analysis.cli.commands import COMMANDS
from hacal_site.cli import FILE_COMMANDS
from tests.support.processes import HACAL, Process, environment, free_port, hacal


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


def test_a_server_started_with_nohup_outlives_its_terminal(tmp_path):
    port = free_port()
    with Process(["nohup", *HACAL, "serve", "--port", port], port, env=environment(tmp_path), cwd=tmp_path) as server:
        server.child.send_signal(signal.SIGHUP)
        with pytest.raises(subprocess.TimeoutExpired):
            server.child.wait(3)
        assert urlopen(f"http://127.0.0.1:{port}/healthz").status == 200
