"""The two set-ups as real processes, and the ways to break each."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import psutil
from redis import Redis

from tests.support.compose import compose_services, on_loopback
from tests.support.processes import HACAL, Process, environment, free_port, hacal, postgres, redis

LEASE_SECONDS = 6


def send(processes: list[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Site(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder, self.port, self.log = folder, free_port(), folder / "log"
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = environment(folder, HACAL_JOB_LEASE_SECONDS=str(LEASE_SECONDS), OMP_NUM_THREADS="1")
        self.processes: dict[str, Process] = {}

    def __enter__(self) -> Self:
        with ExitStack() as if_it_fails:
            if_it_fails.callback(self.close)
            self.output = self.enter_context(self.log.open("a"))
            self.start()
            if_it_fails.pop_all()
        return self

    def launch(self, name: str, command: list[Any], port: int | None = None) -> None:
        process = Process(command, port, env=self.env, stdout=self.output, stderr=self.output)
        self.processes[name] = self.enter_context(process)

    def running(self, word: str) -> list[psutil.Process]:
        """Those of our own processes that have this word in their command."""
        found = []
        for root in self.processes.values():
            with suppress(psutil.NoSuchProcess):
                family = [parent := psutil.Process(root.child.pid), *parent.children(recursive=True)]
                found += [process for process in family if word in process.cmdline()]
        return found

    def kill_job_processes(self) -> None:
        """As the kernel does when memory runs out: only the processes that run jobs die, and not a parent of theirs."""
        workers = self.running("worker")
        parents = [process.parent() for process in workers]
        send([process for process in workers if process not in parents], signal.SIGKILL)

    def start(self) -> None:
        raise NotImplementedError


class Embedded(Site):
    """`hacal serve`, which restarts its children by itself."""

    def start(self) -> None:
        self.launch("serve", [*HACAL, "serve", "--port", self.port], self.port)

    def kill(self, name: str) -> None:
        [child] = [each for each in self.running(name) if self._is_child(each)]
        send([child, *child.children(recursive=True)], signal.SIGKILL)

    def _is_child(self, process: psutil.Process) -> bool:
        return process.ppid() == self.processes["serve"].child.pid

    def messages(self) -> int:
        return len(list(self.folder.glob("queue/*.msg")))

    @contextmanager
    def broker_lost(self) -> Iterator[None]:
        for message in self.folder.glob("queue/*.msg"):
            message.unlink()
        yield

    def crash_database(self) -> None:
        """SQLite lives inside every process, so all of them go."""
        self.processes["serve"].kill()
        self.processes["serve"].start()


class Production(Site):
    """The commands of the Compose file, with PostgreSQL and Redis. Restarting them is our job, as it is Docker's."""

    def start(self) -> None:
        self.database, self.broker = self.enter_context(postgres()), self.enter_context(redis())
        self.env |= {"DATABASE_URL": self.database.url, "CELERY_BROKER_URL": self.broker.url}
        hacal("migrate", env=self.env)
        services = compose_services(HACAL_DOMAIN="unused", HACAL_SECRET_KEY="unused", POSTGRES_PASSWORD="unused")
        for name in ("worker", "scheduler", "web"):
            self.launch(name, on_loopback(services[name]["command"], self.port), self.port if name == "web" else None)

    def kill(self, name: str) -> None:
        self.processes[name].kill()
        self.processes[name].start()

    def messages(self) -> int:
        return Redis.from_url(self.broker.url).llen("celery")

    @contextmanager
    def broker_lost(self) -> Iterator[None]:
        Redis.from_url(self.broker.url).flushall()
        self.broker.stop()
        yield
        self.broker.start()

    def crash_database(self) -> None:
        """An immediate shutdown, after which PostgreSQL recovers from its log."""
        self.database.child.send_signal(signal.SIGQUIT)
        self.database.child.wait(30)
        self.database.start()
