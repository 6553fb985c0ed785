"""Putting the report together: the page, and a file for each figure and table."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, groupby
from typing import Any

import jinja2

from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report import model, plan, planned, policy_figures, policy_tables
from analysis.report.exhibits import Figure, Table, csv_of
from analysis.report.latex import latex_of
from analysis.report.methods.whole import methods
from analysis.report.sources import Sources
from analysis.report.style import add_stamp, house_style, saved
from analysis.report.text.finding import plain_finding
from analysis.report.text.opening import opening
from analysis.report.trials import (
    collected,
    effects,
    estimates,
    factors,
    glance,
    outcomes,
    people,
    scales,
    subgroups,
    switching,
    trends,
)
from analysis.settings import Settings
from analysis.stats.findings import Findings

# Each gives a figure, a table, a sentence in its place, or nothing. Its name is that of its files.
Maker = Callable[..., Figure | Table | str | None]

GLANCE: tuple[Maker, ...] = (glance.at_a_glance,)
PLANNED: tuple[Maker, ...] = (
    planned.planned_contrasts,
    planned.with_and_without_exclusions,
    planned.exclusions,
    planned.frozen_plan,
)
PLANNED_HEADING = "The planned analysis"
COMPARED: tuple[Maker, ...] = (
    effects.conditions,
    factors.factor_means,
    effects.primary_outcome,
    trends.over_trials,
    effects.predicted_and_observed,
    factors.factor_effects,
    effects.primary_effects,
    effects.first_block_effects,
    factors.all_factor_effects,
    effects.arm_effects,
)
ANSWERS: tuple[Maker, ...] = (
    effects.uncompared,
    outcomes.arm_outcomes,
    estimates.errors,
    estimates.weight_of_advice,
    outcomes.plain_errors,
    outcomes.advice_use,
    outcomes.effort,
    collected.times,
    switching.switches,
    switching.first_and_final_choices,
    outcomes.brier_scores,
    outcomes.task_outcomes,
    outcomes.binned_outcomes,
    outcomes.reliance,
    outcomes.right_and_wrong_advice,
    trends.trends_found,
    trends.trends,
)
SCALES: tuple[Maker, ...] = (
    collected.advice_ratings,
    scales.scale_reliability,
    scales.scale_scores,
    scales.scale_factor_effects,
)
SUBGROUPS: tuple[Maker, ...] = (subgroups.subgroup_outcomes, subgroups.subgroup_effects)
PEOPLE: tuple[Maker, ...] = (
    people.participant_flow,
    people.baseline_accuracy,
    people.base_rates,
    people.advice_distribution,
    people.advice_reliability,
    people.people_reliability,
    collected.items,
)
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


MAKERS = GLANCE + PLANNED + COMPARED + ANSWERS + SCALES + SUBGROUPS + PEOPLE + MODEL + POLICY + PLAN
POSSIBLE_FILES = [_path(_name(maker), ending) for maker in MAKERS for ending in FORMATS]


@dataclass(frozen=True)
class Exhibit:
    """Something as it stands on the page, with its files by their endings. A figure is held only as its files."""

    name: str
    kind: str  # "Figure", "Table" or "Remark"
    title: str
    note: str
    files: dict[str, bytes]
    table: Table | None = None

    def address(self, ending: str) -> str:
        return f"data:{FORMATS[ending][2]};base64,{base64.b64encode(self.files[ending]).decode()}"


@dataclass(frozen=True)
class Draft:
    """All of the report that needs no model. It can be pickled, so another process can make it during training."""

    findings: Findings
    glance: list[Exhibit]  # the figure beside the finding, if there is one
    parts: dict[str, list[Exhibit]]  # by heading


def draft_report(trials: Trials, settings: Settings, context: StudyContext, everyone: Trials | None = None) -> Draft:
    return _draft(Sources(Analysis(trials, settings), context, with_excluded=everyone))


def build_report(analysis: Analysis, context: StudyContext, draft: Draft | None = None) -> dict[str, bytes]:
    """Files by their paths: report.html, figures/NAME.svg and .pdf, and tables/NAME.csv and .tex."""
    sources = Sources(analysis, context, draft.findings if draft else None)
    draft = draft or _draft(sources)
    parts = dict(draft.parts)
    if analysis.training and analysis.optimisation:
        used = (
            [_exhibit("modelled", words, context)] if sources.suited and (words := sources.suited.description) else []
        )
        parts["The model"] = used + _exhibits(MODEL, context, analysis.training)
        parts["The policy"] = _exhibits(POLICY, context, analysis.optimisation)
        parts["The policy"] += _exhibits(PLAN, context, analysis.optimisation, context)
    exhibits = [exhibit for part in (draft.glance, *parts.values()) for exhibit in part]
    counters = {each.kind: count(1) for each in exhibits}
    page = _template().render(
        context=context,
        data_hash=sources.findings.data_hash,
        finding=plain_finding(sources.findings, sources.validation, analysis.optimisation),
        glance=draft.glance,
        opening=opening(sources),
        parts=parts,
        exploratory=parts.keys() - {PLANNED_HEADING} if PLANNED_HEADING in parts else (),
        numbers={each.name: next(counters[each.kind]) for each in exhibits},
        alone=[name for part in parts.values() for name in _unpaired(part)],
        methods=methods(sources) if parts else [],
        formats=FORMATS,
    )
    files = {_path(each.name, ending): content for each in exhibits for ending, content in each.files.items()}
    return {"report.html": page.encode()} | files


def _draft(sources: Sources) -> Draft:
    headings = {
        PLANNED_HEADING: PLANNED,
        "Predicted and measured" if sources.validation else "The arms compared": COMPARED,
        "Answers": ANSWERS,
        "Questionnaires": SCALES,
        "Subgroups": SUBGROUPS,
        "People and advice": PEOPLE,
    }
    made = {
        heading: _exhibits(makers, sources.context, sources)
        for heading, makers in headings.items()
        if len(sources.trials)
    }
    first = _exhibits(GLANCE, sources.context, sources) if made else []
    return Draft(sources.findings, first, {heading: part for heading, part in made.items() if part})


def _exhibits(makers: tuple[Maker, ...], context: StudyContext, *arguments: Any) -> list[Exhibit]:
    with house_style():
        return [_exhibit(_name(maker), content, context) for maker in makers if (content := maker(*arguments))]


def _exhibit(name: str, content: Figure | Table | str, context: StudyContext) -> Exhibit:
    simulated = context.simulated
    if isinstance(content, str):
        return Exhibit(name, "Remark", "", content, {})
    if isinstance(content, Table):
        files = {"csv": csv_of(content, simulated=simulated), "tex": latex_of(content, name, simulated=simulated)}
        return Exhibit(name, "Table", content.title, content.note, files, content)
    if simulated:
        add_stamp(content.drawing, "Simulated people")
    files = {ending: saved(content.drawing, ending) for ending in ("svg", "pdf")}
    return Exhibit(name, "Figure", content.title, content.note, files)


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
