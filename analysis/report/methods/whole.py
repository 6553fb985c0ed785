"""The sections of the Methods, in order."""

from dataclasses import replace

from analysis.report.methods import design, participants, statistics
from analysis.report.methods.model import model_and_policy
from analysis.report.methods.section import Section
from analysis.report.numbers import listed
from analysis.report.sources import Sources

PAPER = "Vodrahalli, Gerstenberg and Zou (NeurIPS 2022)"


def methods(sources: Sources) -> list[Section]:
    sections = [
        participants.participants(sources),
        participants.recruitment(sources),
        participants.pay(sources),
        design.materials(sources),
        design.procedure(sources),
        design.instructions(sources),
        design.manipulations(sources),
        design.deception(sources),
        participants.exclusions(sources),
        statistics.measures(sources),
        statistics.tests(sources),
        _model(sources),
        _software(sources),
    ]
    tidied = (
        replace(each, paragraphs=[" ".join(text.split()) for text in each.paragraphs if text.strip()])
        for each in sections
    )
    return [each for each in tidied if each.paragraphs or each.to_add]


def _model(sources: Sources) -> Section:
    analysis, paragraphs = sources.analysis, []
    if analysis.training and analysis.optimisation and sources.suited:
        model = model_and_policy(analysis.training, analysis.optimisation, analysis.settings)
        paragraphs.append(f"The model and the policy follow {PAPER}. {sources.suited.description} {model}")
    return Section("The model and the policy", paragraphs)


def _software(sources: Sources) -> Section:
    analysis = sources.analysis
    versions = listed([f"{name} {number}" for name, number in analysis.versions.items() if name != "weights"])
    return Section("Software", [f"The analysis used seed {analysis.settings.seed}, with {versions}."])
