"""CPU for each answer in the richest protocols, beside the default's. Prints a line of JSON for each run."""

import asyncio
import json
import secrets
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from statistics import median

import uvloop
from aiohttp import ClientSession, DummyCookieJar

from benchmarks.survey.load import cpu_seconds
from benchmarks.survey.sites import OTHER_ANSWERS, STEP, serve_hacal
from tests.support.processes import postgres

PEOPLE = 40
STUDIES = ("bench", "slider", "choice", "estimate")
HEADERS = {
    "X-Forwarded-Proto": "https",
    "X-Forwarded-For": "192.0.2.1",
    "Content-Type": "application/x-www-form-urlencoded",
}
# By something that only their own screens have. An offer of advice is always taken.
ANSWERS = {
    b'data-stage="question"': "q_help=2",
    b'name="ask"': "ask=yes&ms=900",
    b'name="response"': "response=35&response_chosen=on&ms=2000",
    b'name="choice"': "choice=1&confidence=35&confidence_chosen=on&ms=2000",
    b'name="estimate"': "estimate=35&ms=2000",
    b'data-stage="feedback"': "",
    b"q_row_0": "&".join(f"q_row_{n}=2" for n in range(12)),
}


async def take(entry: str) -> int:
    """Every page, from entry to completion. Returns how many answers were sent."""
    ids = {"PROLIFIC_PID": secrets.token_hex(12), "STUDY_ID": "a" * 24, "SESSION_ID": secrets.token_hex(12)}
    async with ClientSession(cookie_jar=DummyCookieJar(), raise_for_status=True, headers=HEADERS) as http:
        async with http.get(entry, params=ids) as reply:
            url, page, step = reply.url, await reply.read(), 0
        while shown := STEP.search(page):
            assert int(shown[1]) == step, "an answer was refused"
            answers = next((form for sign, form in ANSWERS.items() if sign in page), OTHER_ANSWERS)
            async with http.post(url, data=f"step={step}&{answers}".encode()) as reply:
                page, step = await reply.read(), step + 1
    assert b'id="completed"' in page, "no completion code"
    return step


async def crowd(entry: str, people: int) -> int:
    return sum(await asyncio.gather(*(take(entry) for _ in range(people))))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 10))
    rounds = parser.parse_args().rounds
    costs: dict[str, list[float]] = {slug: [] for slug in STUDIES}
    with (
        tempfile.TemporaryDirectory() as folder,
        postgres() as cluster,
        serve_hacal(cluster, Path(folder), 2, prepared=True, studies=("study", "rich_studies")) as site,
    ):
        for people in (10, *[PEOPLE] * rounds):
            for slug in STUDIES:
                before = cpu_seconds(site.server) + cpu_seconds(cluster)
                answers = uvloop.run(crowd(site.entry.replace("bench", slug), people))
                each = 1000 * (cpu_seconds(site.server) + cpu_seconds(cluster) - before) / answers
                # The first, small crowd only warms the server up.
                if people == PEOPLE:
                    costs[slug].append(each)
                    print(json.dumps({"study": slug, "answers": answers, "cpu_ms_per_answer": round(each, 3)}))
    ratios = {slug: median(a / b for a, b in zip(costs[slug], costs["bench"], strict=True)) for slug in STUDIES[1:]}
    print(json.dumps({slug: round(ratio, 2) for slug, ratio in ratios.items()}))


if __name__ == "__main__":
    main()
