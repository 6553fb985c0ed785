"""Simulated people take a study over HTTP, by the ordinary entry."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from threading import Semaphore
from urllib.parse import urlencode, urlsplit
from zlib import crc32

from django.urls import reverse

from analysis.errors import InputError
from analysis.simulation import POPULATIONS
from studies.bots.bot import Bot
from studies.models import Study
from studies.services.participation.admission import BOT_HEADER, BOT_STUDY_ID, bot_key
from studies.services.participation.storage.design_cache import design_of
from studies.services.recruiters.prolific_ids import PROLIFIC_PARAMETERS

# Bots who are sending answers, and all those in the study, who may be waiting for advice.
AT_ONCE, MOST_INSIDE = 4, 100
PATIENCE_SECONDS = 90


def run_bots(
    study: Study,
    participants: int,
    url: str,
    seed: int = 0,
    population: str = "under-use",
    on_done: Callable[[Bot], object] = lambda bot: None,
) -> list[Bot]:
    """Each bot says whether it `finished`, and which of its answers the server `acknowledged`.

    They count in a simulated study, and are previews in a real one. A second call brings new people.
    """
    study = Study.objects.get(pk=study.pk)
    design, entry, key = design_of(study), reverse("survey:entry", args=[study.slug]), bot_key(study)
    with closing(Visit(url, key)) as visit:
        visit.fetch(entry, patience=0)

    turns = Semaphore(AT_ONCE)

    def take_study(number: int) -> Bot:
        bot = Bot(design, POPULATIONS[population], [seed, crc32(study.slug.encode()), number])
        ids = zip(PROLIFIC_PARAMETERS, (bot.platform_id, BOT_STUDY_ID, bot.submission_id), strict=True)
        with turns, closing(Visit(url, key)) as visit:
            path, html = visit.fetch(f"{entry}?{urlencode(list(ids))}")
            while form := bot.reply(html):
                if bot.wait_seconds:
                    turns.release()
                    time.sleep(bot.wait_seconds)
                    turns.acquire()
                path, html = visit.fetch(path, urlencode(form))
        on_done(bot)
        return bot

    earlier = study.participants.filter(platform_study_id=BOT_STUDY_ID).count()
    with ThreadPoolExecutor(MOST_INSIDE if any(arm.wait_seconds for arm in design.arms.values()) else AT_ONCE) as pool:
        return list(pool.map(take_study, range(earlier, earlier + participants)))


class Visit:
    """A connection to the site. It retries, so a bot survives a restart of the server."""

    def __init__(self, url: str, key: str) -> None:
        try:
            address = urlsplit(url)
            kind = {"http": HTTPConnection, "https": HTTPSConnection}[address.scheme]
            self.connection = kind(address.hostname or "", address.port, timeout=30)
        except (KeyError, ValueError, HTTPException):
            raise InputError(f"{url!r} is not a site's address, such as http://127.0.0.1:8000.") from None
        self.url = url
        self.headers = {BOT_HEADER: key, "Content-Type": "application/x-www-form-urlencoded"}

    def fetch(self, path: str, form: str | None = None, patience: float = PATIENCE_SECONDS) -> tuple[str, str]:
        """The path that was reached, and its page. Every request is safe to repeat."""
        deadline = time.monotonic() + patience
        while True:
            try:
                return self._request(path, form)
            except (OSError, HTTPException) as error:
                self.close()
                if time.monotonic() >= deadline:
                    raise InputError(f"The site at {self.url} does not answer ({error}). Is it being served?") from None
                time.sleep(0.25)

    def _request(self, path: str, form: str | None) -> tuple[str, str]:
        self.connection.request("GET" if form is None else "POST", path, form and form.encode(), self.headers)
        reply = self.connection.getresponse()
        body = reply.read()
        if reply.status >= 500:
            raise HTTPException(f"status {reply.status}")
        if reply.status == 303:
            return self._request(reply.headers["Location"], None)
        if reply.status != 200:
            raise InputError(
                f"The site at {self.url} answered with status {reply.status}. "
                "Bots need its exact address, and the same database and secret key as it has."
            )
        return path, body.decode()

    def close(self) -> None:
        self.connection.close()
