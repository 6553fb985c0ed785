"""Real processes on loopback, for tests and benchmarks."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

HACAL = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return outcome


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A command and its children, running while the `with` block lasts. It can be killed and started again."""

    stop_signal = signal.SIGTERM

    def __init__(self, command, port=None, **popen):
        self.command, self.port, self.popen = [str(part) for part in command], port, popen

    def ready(self):
        return self.port is None or listening(self.port)

    def start(self):
        self.child = subprocess.Popen(self.command, start_new_session=True, **self.popen)
        wait_for(lambda: self.child.poll() is not None or self.ready())
        assert self.child.poll() is None, f"{self.command} exited"
        return self

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.child.pid, signal.SIGKILL)
        self.child.wait()

    def stop(self):
        self.child.send_signal(self.stop_signal)
        with suppress(subprocess.TimeoutExpired):
            self.child.wait(15)
        self.kill()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class Postgres(Process):
    """A new cluster in `folder`, with stock durability. `url` names its `postgres` database."""

    stop_signal = signal.SIGINT

    def __init__(self, folder):
        self.bin = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
        popen = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(folder, "postgres")
            popen["user"] = "postgres"
        subprocess.run([self.bin / "initdb", "-D.", "-Uhacal", "-Atrust", "-EUTF8", "--no-sync"], check=True, **popen)
        port = free_port()
        super().__init__([self.bin / "postgres", "-D.", "-h127.0.0.1", f"-p{port}", "-k", "", "-N300"], port, **popen)
        self.url = f"postgres://hacal@127.0.0.1:{port}/postgres"

    def ready(self):
        return subprocess.run([self.bin / "pg_isready", "-qd", self.url]).returncode == 0


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory(prefix="hacal-pg-") as folder, Postgres(folder) as server:
        yield server


def redis():
    port = free_port()
    server = Process(
        ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""], port, stdout=subprocess.DEVNULL
    )
    server.url = f"redis://127.0.0.1:{port}/0"
    return server


def environment(data_folder, **variables):
    """The environment of a separate installation, free of the test run's own settings."""
    own = ("HACAL_", "DJANGO_", "DATABASE_URL", "CELERY_")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(own)}
    return inherited | {"HACAL_DATA_DIR": str(data_folder)} | variables


def hacal(*arguments, env, check=True, seconds=600):
    done = subprocess.run([*HACAL, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=seconds)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def shell(code, env, **options):
    """What this Python code prints in that installation."""
    return hacal("shell", "--no-imports", "--command", code, env=env, **options).stdout.strip()


@contextmanager
def pgbouncer(database):
    """In transaction mode, with two connections that it uses in turn, so that nothing can rely on keeping one."""
    port = free_port()
    settings = f"""[databases]
postgres = host=127.0.0.1 port={database.port} user=hacal
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""
    file = Path(database.popen["cwd"], "pgbouncer.ini")
    file.write_text(settings)
    # Debian installs it outside an ordinary user's PATH.
    program = shutil.which("pgbouncer") or "/usr/sbin/pgbouncer"
    with Process([program, file], port, **database.popen):
        yield f"postgres://hacal@127.0.0.1:{port}/postgres"


if __name__ == "__main__":
    # Runs the command that follows with a throw-away PostgreSQL and Redis.
    with postgres() as database, redis() as broker:
        servers = {"DATABASE_URL": database.url, "CELERY_BROKER_URL": broker.url}
        sys.exit(subprocess.run(sys.argv[1:], env=os.environ | servers).returncode)
