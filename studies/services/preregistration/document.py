"""The preregistration: a page under the usual headings, filled in from the design and from what the lab has written.

It holds no date, stimulus or secret. So a draft has the hash that it will be frozen with, and it can be made public.
"""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from django.template.loader import render_to_string

from analysis.report.numbers import OUTCOME_NAMES, capitalised, counted, listed
from analysis.settings import Settings
from analysis.stats.arms import in_quotes
from analysis.stats.measures import PROBABILITY_LIMITS
from analysis.stats.measures.estimate import CAPPED_AT
from studies.models import Item, Study
from studies.models.conditions import FeedbackTiming, Timing
from studies.models.study import BonusRule, Recruitment
from studies.protocol.allocation import Allocation
from studies.protocol.analysis_plan import AnalysisPlan, parse_plan
from studies.protocol.bonus import rule_in_force
from studies.protocol.conditions.condition import Condition
from studies.protocol.disclosures import practices_to_approve
from studies.protocol.item_summary import summarise_items
from studies.protocol.plan import Block
from studies.protocol.sequence import pages_of
from studies.protocol.spec import parse_protocol
from studies.protocol.wording.money import money
from studies.services.preregistration.contrasts import Contrasts
from studies.services.preregistration.exclusion_rules import rules_in_words
from studies.services.preregistration.size import size_reasons

DEFINITIONS = {
    "log-loss": "minus the logarithm of the probability that a final answer gives to the right option, which is kept "
    f"within {list(PROBABILITY_LIMITS)}. Lower is better",
    "accuracy": "the share of final answers that are right",
    "brier": "the squared error of the probability in a final answer. Lower is better",
    "switch-rate": "the share of trials whose final answer is for another option than the first",
    "agreement": "the share of final answers that are for the advice's option",
    "weight-of-advice": "the change of answer over the distance from the first answer to the shown advice, clipped "
    "to between 0 and 1",
    "over-reliance": "the share of trials with wrong advice whose final answer agrees with it",
    "under-reliance": "the share of trials with right advice whose final answer does not agree with it",
    "time": "the time spent on a trial's answers, analysed as its logarithm",
    "error": "the distance of a final estimate from the truth, with each error capped at the "
    f"{CAPPED_AT * 100:.0f}th percentile of all errors above zero. Lower is better",
}
ANSWERS = {"slider": "on a slider between two options", "choice": "by choosing an option", "estimate": "with a number"}
ASSIGNMENT = {
    "between": "Each participant is assigned one arm at random, by the software.",
    "by_block": "A participant's arm changes from block to block, in a counterbalanced order.",
    "by_trial": "A participant's arm changes from trial to trial, in an order that the software draws at random.",
}
WITHIN = "We hold each participant's own level fixed, and adjust for any items and advice that the arms share"
ADJUSTED = {
    "between": "We adjust for any items and advice that the arms share. We adjust for first answers too, unless the "
    "design lets an arm affect them, or they differ between arms at p < 0.001.",
    "by_block": f"{WITHIN}, and for position in the sitting. This assumes that no effect lasts into the next block.",
    "by_trial": f"{WITHIN}, for position in the sitting, and for the previous trial's arm.",
}
RECRUITED = {
    Recruitment.PROLIFIC.value: "on Prolific",
    Recruitment.OPEN_LINK.value: "through an open link",
    Recruitment.OTHER.value: "through a recruiting platform",
}
SCORED = {
    BonusRule.FIRST_ANSWER.value: "their first answers",
    BonusRule.SECOND_ANSWER.value: "their final answers",
    BonusRule.PROPER.value: "all their answers, by a proper scoring rule",
}
# Besides the arms and the items, these make up what participants meet.
DESIGN_FIELDS = ("protocol", "language", "question", "texts", "advice_source", "stated_accuracy", "check_attempts")


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: list[str] = field(default_factory=list)
    table: list[list[str]] = field(default_factory=list)  # its first row holds the headings
    # The lab's own words, under a label. Empty words are shown as not stated.
    statements: dict[str, str] = field(default_factory=dict)


def render_document(study: Study) -> str:
    return render_to_string("preregistration/document.html", {"study": study, "sections": Draft(study).sections})


@dataclass(frozen=True)
class Draft:
    study: Study

    @property
    def sections(self) -> list[Section]:
        plan = self.plan
        return [
            Section("Hypotheses", statements={"What we expect, and in which direction": plan.hypotheses}),
            Section("Outcomes", self._outcomes()),
            Section("Conditions", self._assignment(), self._arms()),
            Section("Participants and procedure", self._procedure(), statements={"Who takes part": plan.population}),
            Section("Analysis", self._analysis(), self._contrast_weights()),
            Section("Exclusions", self._exclusions()),
            Section("Sample size", self._size(), statements={"Our reasons for this size": plan.size_reasons}),
            Section("Anything else", [self._fingerprint()], statements={"Further plans": plan.other}),
        ]

    @cached_property
    def plan(self) -> AnalysisPlan:
        return parse_plan(self.study.analysis_plan)

    @cached_property
    def contrasts(self) -> Contrasts:
        return Contrasts(self.study)

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate(self.study.analysis_settings)

    @cached_property
    def allocation(self) -> Allocation:
        protocol, arms = parse_protocol(self.study.protocol), list(self.contrasts.arms.values())
        return Allocation(self.study, protocol, arms, list(self.study.items.all()))

    def _outcomes(self) -> list[str]:
        if not self.study.gives_advice:
            return ["This is a norming study. It collects unaided answers, and their mean for each item."]
        outcome, name = self.contrasts.outcome, OUTCOME_NAMES[self.contrasts.outcome]
        primary = f"The primary outcome is {name}: {DEFINITIONS[outcome]}."
        if self.study.answer_format == "slider" and outcome == "accuracy":
            primary += f" An answer at the midpoint counts as {self.settings.midpoint.replace('half', 'half right')}."
        others = listed([OUTCOME_NAMES[each] for each in self.contrasts.outcomes if each != outcome])
        return [primary, f"Every other measure is exploratory, including {others}, and the questionnaires."]

    def _assignment(self) -> list[str]:
        arms, allocation = self.allocation.arms, self.allocation
        if len(arms) < 2:
            sentences = ["Everyone is in one arm."]
        else:
            sentences = [f"There are {len(arms)} arms, and {in_quotes(self.contrasts.baseline)} is the baseline."]
            sentences.append(ASSIGNMENT[allocation.vary])
            if allocation.vary != "between" and (kept := allocation.plan.between_factors):
                sentences.append(f"They keep one level of {listed(list(map(in_quotes, kept)))} throughout.")
            if len({arm.weight for arm in arms}) > 1:
                sentences.append(f"The arms are filled in the ratio {':'.join(str(arm.weight) for arm in arms)}.")
        if crossing := self.contrasts.crossing:
            factors = [f"{in_quotes(name)} ({', '.join(levels)})" for name, levels in crossing.levels.items()]
            sentences.append(f"The arms cross the factors {listed(factors)}.")
        if practices := practices_to_approve(self.study, arms):
            sentences.append(f"The study involves {listed(practices)}, which the debrief discloses.")
        return [" ".join(sentences)]

    def _arms(self) -> list[list[str]]:
        """What the arms share, and then what sets each apart."""
        described = {arm.name: arm.describe() for arm in self.allocation.arms}
        said = {pair for aspects in described.values() for pair in aspects.items()}
        versions = Counter(aspect for aspect, _ in said)
        common = {aspect: words for aspects in described.values() for aspect, words in aspects.items()}
        plain = Condition("", timing=Timing.AFTER.value).describe()
        shared = {
            aspect: words
            for aspect, words in common.items()
            if versions[aspect] == 1 and (aspect in ("Advice", "Confidence shown") or words != plain[aspect])
        }
        if self.study.answer_format == "estimate":
            shared.pop("Confidence shown", None)
        rows = [("All, where it applies" if len(described) > 1 else min(described, default=""), shared)]
        for name, aspects in described.items() if len(described) > 1 else ():
            rows.append((name, {aspect: words for aspect, words in aspects.items() if versions[aspect] > 1}))
        lines = ([name, "\n".join(map(": ".join, aspects.items())) or "Nothing more"] for name, aspects in rows)
        return [["Arm", "Condition"], *lines]

    def _block(self, block: Block) -> str:
        traits = [
            counted(self.allocation.trials_in(block), "training trial" if block.is_training else "trial"),
            counted(block.attention_trials, "attention trial") if block.attention_trials else "",
            "" if block.gives_advice else "no advice",
            f"feedback: {FeedbackTiming(block.feedback).label.lower()}" if block.feedback else "",
        ]
        return f" ({', '.join(filter(None, traits))})"

    def _procedure(self) -> list[str]:
        study, items = self.study, summarise_items(self.allocation.items)
        who = "Simulated people take part" if study.is_simulated else f"We recruit {RECRUITED[study.recruitment]}"
        pay = f"{study.credits} course credit" if study.course_credits else money(study.base_pay_cents, study.currency)
        bonus = ""
        if scored := SCORED.get(rule_in_force(study)):
            bonus = f", and a bonus of up to {money(study.bonus_max_cents, study.currency)} for {scored}"
        trials = sum(self.allocation.trials_in(each) for each in self.allocation.plan.blocks if not each.is_training)
        pages = [page.label + (self._block(page) if isinstance(page, Block) else "") for page in pages_of(study)]
        asked = f" The question is {in_quotes(study.question)}" if study.question else ""
        minutes = counted(study.expected_minutes, "minute")
        advice = f" The advice is right on {items.accuracy:.0%} of them." if items.accuracy is not None else ""
        kept = f" Another {items.kept_back:,} are kept back for a later study." if items.kept_back else ""
        return [
            f"{who}, for a survey in {study.get_language_display()} of about {minutes}. "
            f"Those who finish get {pay}{bonus}.",
            f"Each does {counted(trials, 'trial')} that we analyse, drawn from {counted(items.count, 'item')}, and "
            f"answers {ANSWERS[study.answer_format]}.{advice}{kept}{asked}",
            f"The pages are, in order: {'; '.join(pages)}.",
        ]

    def _analysis(self) -> list[str]:
        study, planned, settings = self.study, self.contrasts.planned, self.settings
        paragraphs = ["No arms are compared, so the results are descriptive."]
        if planned:
            luck = (
                "Intervals and tests treat both the participants and the items as samples"
                if study.primary_scope == "new-items"
                else "Intervals and tests treat the participants as a sample, and the items as fixed"
            )
            families = len({each.family for each in planned})
            correction = "within each family of the table" if families > 1 else "over the contrasts"
            paragraphs = [
                f"We test {counted(len(planned), 'contrast')} in {OUTCOME_NAMES[self.contrasts.outcome]}, for new "
                f"people on {study.primary_scope.replace('-', ' ')}. Each weights the arms' means as below.",
                f"We regress each participant's mean in an arm on the arm. {ADJUSTED[self.allocation.vary]} {luck}. "
                "Tests are two-sided, at 5%"
                + (f", with Holm's correction {correction}" if len(planned) > 1 else "")
                + f". Any permutation test uses seed {settings.seed}.",
            ]
        if any(arm.explores for arm in self.allocation.arms):
            paragraphs.append(
                f"We fit the {settings.model} behaviour model, and through it a {settings.policy} policy for "
                f"{OUTCOME_NAMES[settings.objective]}. Its gain is a prediction, which only a further study can test."
            )
        if pooled := [in_quotes(each.slug) for each in study.pooled_with.order_by("pk")]:
            paragraphs.append(f"The trials of {listed(pooled)} are pooled with these, as further tasks.")
        return [*paragraphs, "Anything else that we report is labelled exploratory."]

    def _contrast_weights(self) -> list[list[str]]:
        rows = [
            [
                each.name,
                capitalised(each.family),
                "\n".join(f"{arm}: {weight:+.3g}" for arm, weight in each.weights.items() if weight),
            ]
            for each in self.contrasts.planned
        ]
        return [["Contrast", "Family", "Weights"], *rows] if rows else []

    def _exclusions(self) -> list[str]:
        rules = list(rules_in_words(self.plan).values())
        by_rule = f"We leave out anyone who {'; or who '.join(rules)}." if rules else "No rule leaves anyone out."
        if "unfinished" not in self.plan.exclude:
            by_rule += " Someone who leaves early counts with the trials that they finished."
        return [
            "People who withdraw, or do not reach the trials, give no data. Practice, training and attention trials "
            f"are not analysed. {by_rule}",
            "An exclusion never affects pay. We report any other exclusion as a departure from this plan, and give the "
            "planned results both with and without all exclusions.",
        ]

    def _size(self) -> list[str]:
        people = counted(self.study.places, "person", "people")
        stopping = f"We stop recruiting when {people} have finished, before any exclusion, and then test once."
        return [stopping, *size_reasons(self.study)]

    def _fingerprint(self) -> str:
        """Ties the hash of the document to the items and the wording, which it does not print."""
        fields = [each.attname for each in Item._meta.concrete_fields if each.name not in ("id", "study")]
        parts = [
            [getattr(self.study, name) for name in DESIGN_FIELDS],
            [[getattr(item, name) for name in fields] for item in self.allocation.items],
            [arm.policy for arm in self.study.arms.all()],
        ]
        digest = hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()
        return f"The items, policies, pages and texts of the study have the fingerprint {digest[:32]}."
