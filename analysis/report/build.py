"""Putting the report together: the page, and a file for each figure and table."""

import base64
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import jinja2

from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report import effects, model, outcomes, people, plan, policy_figures, policy_tables
from analysis.report.exhibits import Figure, Table, csv_of, latex_of
from analysis.report.methods import methods
from analysis.report.opening import opening
from analysis.report.sources import Sources
from analysis.report.style import add_stamp, house_style, saved

# Each gives a figure, a table, a sentence in its place, or nothing. Its name is that of its files.
Maker = Callable[..., Figure | Table | str | None]

PEOPLE: tuple[Maker, ...] = (
    people.participant_flow,
    people.baseline_accuracy,
    people.base_rates,
    people.advice_distribution,
    people.advice_reliability,
    people.people_reliability,
)
ARMS: tuple[Maker, ...] = (
    outcomes.arm_outcomes,
    outcomes.task_outcomes,
    outcomes.binned_outcomes,
    effects.uncompared,
    effects.primary_outcome,
    effects.predicted_and_observed,
    effects.arm_effects,
    outcomes.reliance,
    outcomes.right_and_wrong_advice,
)
# A validation study's report starts with these.
TESTED: tuple[Maker, ...] = (effects.primary_outcome, effects.predicted_and_observed, effects.arm_effects)
MODEL: tuple[Maker, ...] = (model.model_quality, model.backtest, model.activation_curve, model.integration_map)
POLICY: tuple[Maker, ...] = (
    policy_figures.policy_curves,
    policy_figures.policy_by_first_answer,
    policy_figures.accuracy_shift,
    policy_tables.shown_confidence,
    policy_tables.predicted_gains,
    policy_tables.predicted_outcomes,
    policy_tables.across_tasks,
    policy_figures.gain_against_distortion,
    plan.power_curve,
)
PLAN: tuple[Maker, ...] = (plan.study_sizes,)
FORMATS = {
    "svg": ("figures", "SVG", "image/svg+xml"),
    "pdf": ("figures", "PDF", "application/pdf"),
    "csv": ("tables", "CSV", "text/csv"),
    "tex": ("tables", "LaTeX", "application/x-tex"),
}


def _name(maker: Maker) -> str:
    return maker.__name__.replace("_", "-")


def _path(name: str, ending: str) -> str:
    return f"{FORMATS[ending][0]}/{name}.{ending}"


POSSIBLE_FILES = [_path(_name(maker), ending) for maker in PEOPLE + ARMS + MODEL + POLICY + PLAN for ending in FORMATS]


@dataclass(frozen=True)
class Exhibit:
    """Something as it stands on the page, with its files by their endings."""

    name: str
    kind: str  # "Figure", "Table" or "Remark"
    number: int
    content: Figure | Table | str
    files: dict[str, bytes]

    def address(self, ending: str) -> str:
        return f"data:{FORMATS[ending][2]};base64,{base64.b64encode(self.files[ending]).decode()}"


def build_report(analysis: Analysis, context: StudyContext) -> dict[str, bytes]:
    """Files by their paths: report.html, figures/NAME.svg and .pdf, and tables/NAME.csv and .tex."""
    sources = Sources(analysis, context)
    parts: dict[str, list[Exhibit]] = {}
    numbers: Counter[str] = Counter()
    with house_style():
        for heading, makers, arguments in _parts(sources):
            for maker in makers:
                if content := maker(*arguments):
                    exhibit = _exhibit(_name(maker), content, numbers, simulated=context.simulated)
                    parts.setdefault(heading, []).append(exhibit)
    exhibits = [exhibit for part in parts.values() for exhibit in part]
    page = _template().render(
        context=context,
        data_hash=analysis.trials.digest,
        opening=opening(sources),
        parts=parts,
        alone=[name for part in parts.values() for name in _unpaired(part)],
        methods=methods(sources) if parts else [],
        formats=FORMATS,
    )
    files = {_path(each.name, ending): content for each in exhibits for ending, content in each.files.items()}
    return {"report.html": page.encode()} | files


def _parts(sources: Sources) -> Iterator[tuple[str, tuple[Maker, ...], list[Any]]]:
    analysis = sources.analysis
    if len(analysis.trials):
        if sources.validation:
            yield "Predicted and measured", TESTED, [sources]
        yield "People and advice", PEOPLE, [sources]
        yield "Arms", tuple(maker for maker in ARMS if not (sources.validation and maker in TESTED)), [sources]
    if analysis.training and analysis.optimisation:
        yield "The model", MODEL, [analysis.training]
        yield "The policy", POLICY, [analysis.optimisation]
        yield "The policy", PLAN, [analysis.optimisation, sources.context]


def _exhibit(name: str, content: Figure | Table | str, numbers: Counter[str], *, simulated: bool) -> Exhibit:
    kind, files = "Remark", {}
    if isinstance(content, Figure):
        if simulated:
            add_stamp(content.drawing, "Simulated people")
        kind, files = "Figure", {ending: saved(content.drawing, ending) for ending in ("svg", "pdf")}
    elif isinstance(content, Table):
        kind = "Table"
        files = {"csv": csv_of(content, simulated=simulated), "tex": latex_of(content, name, simulated=simulated)}
    numbers[kind] += 1
    return Exhibit(name, kind, numbers[kind], content, files)


def _unpaired(exhibits: list[Exhibit]) -> list[str]:
    """Figures stand two abreast. In a run of an odd number, the first takes a row to itself."""
    runs = (list(run) for kind, run in groupby(exhibits, lambda each: each.kind) if kind == "Figure")
    return [run[0].name for run in runs if len(run) % 2]


def _template() -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("report.html")
