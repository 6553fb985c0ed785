"""The whole loop, from bots on the baseline study to the validation report and the deposits, run from a built wheel."""

import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import Request, urlopen

import pytest

from tests.support.deposits import AGREES, run_python, run_r, unpacked
from tests.support.processes import Process, environment, free_port

pytestmark = [pytest.mark.slow, pytest.mark.browser]


@pytest.fixture
def installed(tmp_path):
    """`hacal` from the wheel, in a new environment that borrows this one's libraries but cannot see the checkout."""
    checkout, venv = Path(__file__).parents[2], tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, checkout], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    install = ["--python", venv / "bin" / "python", "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl")]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (next(venv.glob("lib/*/site-packages")) / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return venv / "bin" / "hacal"


def test_the_demo_runs_the_whole_loop_and_a_second_run_changes_nothing(installed, tmp_path, page):
    outside, port = {"cwd": tmp_path, "env": environment(tmp_path / "data")}, free_port()

    def run(*arguments):
        return subprocess.run([installed, *arguments], stdout=subprocess.PIPE, text=True, check=True, **outside).stdout

    password = re.search(r"Password: (\S+)", run("demo", "--no-serve"))[1]
    again = run("demo", "--no-serve")
    assert password in again
    assert "taking" not in again
    token = run("drf_create_token", "demo").split()[2]

    for slug in ("demo", "demo-validation"):
        run("deposit", slug, f"{slug}.zip")
        folder = unpacked((tmp_path / f"{slug}.zip").read_bytes(), tmp_path / slug)
        readme = (folder / "README.md").read_text()
        assert "Everyone in this data is simulated" in readme and "The verdict is `gain`" in readme
        assert all(AGREES in printed for printed in (run_python(folder), *run_r([folder])))

    site = f"http://127.0.0.1:{port}"
    with Process([installed, "serve", "--port", port], port, **outside):
        baseline, validation = (
            json.load(
                urlopen(Request(f"{site}/api/v1/studies/{slug}/results/", headers={"Authorization": f"Token {token}"}))
            )
            for slug in ("demo", "demo-validation")
        )
        assert (baseline["verdict"], baseline["out_of_date"]) == ("gain", False)
        assert [arm["arm"] for arm in validation["arms"]] == ["baseline", "optimised"]
        assert (validation["verdict"], validation["recommended_policy"]) == ("gain", baseline["recommended_policy"])
        assert validation["comparison"]["randomised"]

        page.goto(f"{site}/admin/study/demo-validation/results/")
        page.get_by_label("Username").fill("demo")
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Log in").click()
        page.get_by_role("link", name="Read the report").click()
        report = page.inner_text("body").lower()
        assert "simulated" in report
        assert "predicted beside observed" in report

        assert page.goto(f"{site}/s/demo/").ok
        assert "not count" in page.inner_text("body")
