"""What a validation study found: each tested policy's measured gain, beside the gain that was predicted for it."""

from typing import Literal

from analysis.policies.kinds import Identity, Policy
from analysis.records.context import Outcome, Scope, StudyContext
from analysis.records.fitted import Gain, PredictedEffects, Record, Verdict
from analysis.stats.arms import Comparison
from analysis.stats.intervals import ALPHA

Finding = Literal["waiting", "confirmed", "not_confirmed", "harm"]

GAINS = {"log-loss": "log_loss", "accuracy": "accuracy", "confidence": "confidence", "activation": "activation_rate"}


class TestedPolicy(Record):
    """Gains are in the primary outcome, and positive is better. Nothing is measured before the planned size."""

    arm: str
    policy: Policy
    predicted: Gain
    measured: Gain | None
    p_holm: float | None
    finding: Finding
    predicted_effects: PredictedEffects | None = None  # null in the results of earlier releases


class Validation(Record):
    outcome: Outcome
    scope: Scope
    reused_items: int  # which also took part in choosing the policy
    planned: int
    first_planned: int
    finished: int
    tested: list[TestedPolicy]  # the optimised policy comes first, and the verdict is about it

    @property
    def limit(self) -> str:
        """Why a confirmed gain says nothing about new items, if it does not."""
        if self.reused_items:
            return (
                f"{self.reused_items:,} of its items also helped to choose the policy, so the result holds for these "
                "items only."
            )
        return "Its primary comparison is on these items only." if self.scope == "these-items" else ""

    @property
    def verdict(self) -> Verdict | None:
        if self.tested[0].finding == "confirmed":
            return "promising" if self.limit else "gain"
        return None if self.tested[0].finding == "waiting" else "no_evidence"

    @property
    def recommended_policy(self) -> Policy:
        return self.tested[0].policy if self.verdict == "gain" else Identity()


def validation_of(context: StudyContext, comparison: Comparison | None) -> Validation | None:
    """None unless the study tests a recorded prediction. It needs no comparison before it has its planned size."""
    if (plan := context.validation) is None:
        return None
    outcome = context.primary_outcome or "log-loss"
    effects = {each.arm: each for each in comparison.of(outcome)} if comparison and plan.is_complete else {}
    tested = []
    for arm, prediction in sorted(plan.predictions.items(), key=lambda pair: pair[1].name != "fitted"):
        effect = effects.get(arm)
        measured = effect.gain(context.primary_scope) if effect else None
        p_holm = effect.test(context.primary_scope).p_holm if effect else None
        finding: Finding = "not_confirmed" if plan.is_complete else "waiting"
        if measured and p_holm is not None and p_holm <= ALPHA:
            finding = "confirmed" if measured.estimate > 0 else "harm"
        predicted, policy = getattr(prediction.gains, GAINS[outcome]), prediction.policy
        tested.append(
            TestedPolicy(
                arm=arm,
                policy=policy,
                predicted=predicted,
                measured=measured,
                p_holm=p_holm,
                finding=finding,
                predicted_effects=prediction.effects,
            )
        )
    counts = plan.model_dump(include={"reused_items", "planned", "first_planned", "finished"})
    return Validation(outcome=outcome, scope=context.primary_scope, tested=tested, **counts)
