import re
import subprocess

import polars as pl
import pytest

from analysis.data.trials import Trials
from analysis.report.exhibits import Table
from analysis.report.latex import latex_of
from analysis.report.numbers import POINTS
from benchmarks.designs import Layout, simulate
from tests.analysis.report.test_designs import report_of

AWKWARD = [
    "Café “naïve” 'Łódź' \"ą\" «ß»",
    "α × Δ ≥ 5 ± 1 µ",
    r"a & b 5% _x^2 #1 $ ~ \relax {",
    "[1] * مرحبا 中文 🙂 e\u0301",
]


def compile_with_what_they_ask_for(files, folder):
    preamble = {package for each in files for package in re.findall(rb"\\usepackage\S*\{.*?\}", each.split(b"\n")[0])}
    pages = [each + rb"\clearpage" for each in files]
    lines = [rb"\documentclass{article}", *preamble, rb"\begin{document}", *pages, rb"\end{document}"]
    (folder / "all.tex").write_bytes(b"\n".join(lines))
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "-draftmode", "all"], cwd=folder, capture_output=True, input=b""
    )
    assert run.returncode == 0, run.stdout[-800:]
    assert not re.search(rb"Missing character|Float too large", (folder / "all.log").read_bytes())


def tables_of(report):
    return [content for path, content in report.items() if path.endswith(".tex")]


@pytest.mark.slow
@pytest.mark.parametrize("answer_format", ["slider", "choice", "estimate"])
def test_every_table_compiles_whatever_the_arms_are_called(answer_format, tmp_path):
    trials = simulate(Layout((2, 2), answer_format=answer_format), people=16)
    renamed = pl.col("arm").replace(dict(zip(trials.table["arm"].unique().sort(), AWKWARD, strict=True)))
    tables = tables_of(report_of(Trials.of(trials.table.with_columns(renamed), trials.ratings.with_columns(renamed))))
    assert len(tables) > 10 and any(rb"$\alpha$ $\times$ $\Delta$" in each for each in tables)
    compile_with_what_they_ask_for(tables, tmp_path)


@pytest.mark.slow
def test_the_tables_of_the_model_and_the_policy_compile(report, tmp_path):
    compile_with_what_they_ask_for(tables_of(report), tmp_path)


@pytest.mark.slow
def test_a_long_table_of_any_characters_compiles(tmp_path):
    rows = [["".join(map(chr, range(start, start + 8))), POINTS(0.1, 0, 0.2)] for start in range(0, 0x2300, 8)]
    compile_with_what_they_ask_for([latex_of(Table("All", "", ["Arm", "Gain"], rows), "all", simulated=True)], tmp_path)


def test_the_first_line_says_when_a_name_needs_another_engine():
    def first_line(name):
        return latex_of(Table("T", "", ["Arm"], [[name]]), "t", simulated=False).decode().splitlines()[0]

    assert ["XeLaTeX" in first_line(name) for name in AWKWARD] == [False, False, False, True]
