"""The fault run itself: what is broken when, and what is counted afterwards."""

import signal
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any
from urllib.request import urlopen

from django.db import connection, transaction
from django.db.models import Q

from analysis.settings import Settings
from benchmarks.fault_sites import Embedded, Production, send
from studies.bots.bot import Bot
from studies.bots.crowd import run_bots
from studies.demo.build import create_demo_study
from studies.models import Bonus, Study, Trial
from studies.services.design.editing import update_study
from tests.support.factories import make_participant, make_study
from tests.support.processes import HACAL, wait_for
from workers.handlers import HANDLERS
from workers.models import Job, Result
from workers.models.job import UNFINISHED, JobKind
from workers.services.jobs import queue_job, send_job

PATIENCE_SECONDS = 120
ENOUGH_TO_TRAIN = 24


class FaultRun:
    """Bots wait at a gate between faults, so that every fault strikes while answers are in flight."""

    def __init__(self, site: Embedded | Production, bots: int) -> None:
        self.site, self.bots, self.gate = site, bots, threading.Semaphore(0)
        self.study = create_demo_study()
        update_study(self.study, places=10 * bots)
        self.trials = Trial.objects.filter(participant__study=self.study)
        # Too small to train on, so that its jobs are quick.
        self.small_study = make_study()
        make_participant(self.small_study, trials=8)
        self.share = (bots - ENOUGH_TO_TRAIN) // 6
        self.struck: dict[str, int] = {}

    def play(self) -> dict[str, Any]:
        started = time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            crowd = pool.submit(run_bots, self.study, self.bots, self.site.url, on_done=lambda _: self.gate.acquire())
            try:
                self.gate.release(ENOUGH_TO_TRAIN)
                self.kill_web()
                interrupted = [self.kill_worker(), *self.lose_broker(), self.crash_database()]
            finally:
                self.gate.release(self.bots)
        checks = self.count_answers(crowd.result()) | {
            "interrupted_jobs_not_done": sum(job.state != "done" for job in interrupted),
            "poison_jobs_not_failed": self.poison_a_job(),
            "jobs_run_twice": self.race_two_workers(),
            "jobs_without_one_result_or_an_error": sum(
                Result.objects.filter(job=job).count() + bool(job.error) != 1 for job in Job.objects.all()
            ),
            "secrets_in_log": self.count_secrets_in_log(),
        }
        return checks | {
            "passed": not any(checks.values()),
            "bots": self.bots,
            "acknowledged_answers": sum(len(bot.acknowledged) for bot in crowd.result()),
            "trials_stored_when_struck": self.struck,
            "jobs": Job.objects.count(),
            "seconds": round(time.monotonic() - started),
        }

    def amid_answers(self, fault: str) -> None:
        before = self.trials.count()
        self.gate.release(self.share)
        wait_for(lambda: self.trials.count() > before + self.share * 4, PATIENCE_SECONDS)
        self.struck[fault] = self.trials.count()
        print(f"{type(self.site).__name__}: {fault}", file=sys.stderr)

    def kill_web(self) -> None:
        self.amid_answers("web killed")
        self.site.kill("web")
        finished = self.study.participants.filter(state="completed")
        wait_for(lambda: finished.count() >= ENOUGH_TO_TRAIN + self.share, PATIENCE_SECONDS)

    def kill_worker(self) -> Job:
        job = self.in_training(self.queue(self.study))
        # Held there, so that it cannot finish while the bots get going.
        with self.workers_paused():
            self.amid_answers("worker killed")
            self.site.kill("worker")
        return self.ended(job)

    def lose_broker(self) -> list[Job]:
        """One job's message is in the broker when it is lost, and another's is sent while it is away."""
        with self.workers_paused():
            jobs = [self.queue(self.small_study)]
            self.amid_answers("broker lost")
            with self.site.broker_lost():
                jobs.append(self.queue(self.small_study))
                self.amid_answers("still answering without the broker")
                urlopen(f"{self.site.url}/healthz").close()
        return [self.ended(job) for job in jobs]

    def crash_database(self) -> Job:
        job = self.in_training(self.queue(self.study))
        self.amid_answers("database crashed")
        connection.close()
        self.site.crash_database()
        return self.ended(job)

    def poison_a_job(self) -> int:
        job = self.queue(self.study)
        attempts = HANDLERS[job.kind].retry.attempts
        for attempt in range(1, attempts + 1):
            wait_for(Job.objects.filter(pk=job.pk, state="running", attempts=attempt).exists, PATIENCE_SECONDS)
            self.site.kill_job_processes()
        job = self.ended(job)
        return int((job.state, job.attempts) != ("failed", attempts))

    def race_two_workers(self) -> int:
        """Every message is sent many times over, and the first worker is woken only once the second is at work."""
        with self.workers_paused():
            jobs = [self.queue(self.small_study) for _ in range(3)]
            for job in jobs * 10:
                send_job(job.pk)
            self.site.launch("second worker", [*HACAL, "worker", "--concurrency=1"])
            wait_for(Job.objects.filter(pk=jobs[0].pk, attempts=1).exists, PATIENCE_SECONDS)
        return sum(self.ended(job).attempts != 1 for job in jobs)

    @contextmanager
    def workers_paused(self) -> Iterator[None]:
        """Begins once the broker holds a message that nobody is waiting for."""
        workers = self.site.running("worker")
        try:
            # While we hold SQLite's one write lock, no worker can be paused with it.
            with transaction.atomic():
                send(workers, signal.SIGSTOP)
            wait_for(self.site.messages)
            yield
        finally:
            send(workers, signal.SIGCONT)

    def queue(self, study: Study) -> Job:
        return queue_job(study, JobKind.TRAIN, Settings(model="paper", seed=Job.objects.count()))

    def in_training(self, job: Job) -> Job:
        begun = Job.objects.filter(Q(progress__gt=0) | ~Q(state__in=UNFINISHED), pk=job.pk)
        job = wait_for(begun.first, PATIENCE_SECONDS)
        assert job.is_unfinished, f"{job} ended before it could be interrupted. {job.error}"
        return job

    def ended(self, job: Job) -> Job:
        return wait_for(Job.objects.filter(pk=job.pk).exclude(state__in=UNFINISHED).first, PATIENCE_SECONDS)

    def count_answers(self, bots: list[Bot]) -> dict[str, int]:
        acknowledged = Counter((bot.platform_id, *astuple(answer)) for bot in bots for answer in bot.acknowledged)
        stored = Counter(
            (person, item, column, value)
            for column in ("response_1", "response_2")
            for person, item, value in self.trials.values_list("participant__platform_id", "item", column)
        )
        return {
            "lost_answers": (acknowledged - stored).total(),
            "surplus_answers": (stored - acknowledged).total(),
            "unfinished_bots": self.bots - sum(bot.finished for bot in bots),
            "surplus_participants": self.study.participants.count() - self.bots,
            "missing_bonuses": self.bots - Bonus.objects.filter(participant__study=self.study).count(),
        }

    def count_secrets_in_log(self) -> int:
        log = self.site.log.read_text()
        people = self.study.participants.values_list("token", "platform_id", "submission_id")
        return sum(secret in log for person in people for secret in person if secret)
