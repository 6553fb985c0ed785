"""From a policy's estimated gain to what a lab is told."""

from typing import NamedTuple

from analysis.behaviour.fitting.replay import COLUMN
from analysis.behaviour.optimising.estimator import Blocks, Estimator, Scored
from analysis.behaviour.optimising.search import choose
from analysis.policies.kinds import Identity, Policy
from analysis.records.fitted import Assessment, Evidence, Gain, Unchecked, Verdict

# A gain is not claimed where more than this share of the advice lies outside what was explored.
MOST_OUTSIDE = 0.1


def assess_fixed(estimator: Estimator, scored: Scored) -> Assessment:
    """For a policy that was chosen without these trials."""
    return _assess(estimator, scored, estimator.gain(scored), estimator.gain(scored, new_items=False), scored)


class FittedPolicy(NamedTuple):
    policy: Policy
    blocks: Blocks  # its cross-fitted versions
    scored: Scored  # and their scores
    assessment: Assessment


def assess_fitted(estimator: Estimator) -> FittedPolicy:
    """Fit the policy that the settings ask for."""
    settings = estimator.settings
    policy = choose(estimator.sample(), settings)
    blocks, for_these_items = (
        estimator.cross_fitted(lambda sample: choose(sample, settings), new_items=new_items)
        for new_items in (True, False)
    )
    scored, on_these_items = estimator.score(blocks), estimator.score(for_these_items)
    # Cross-fitting scores policies that were chosen from less data, and so understates the final one. Scoring that on
    # its own data overstates it. The interval runs from the low end of the first to the high end of either.
    in_sample, gain = estimator.score(estimator.fixed(policy)), estimator.gain(scored)
    gain = gain.model_copy(update={"high": max(gain.high, estimator.gain(in_sample).high)})
    assessment = _assess(estimator, scored, gain, estimator.gain(on_these_items, new_items=False), in_sample)
    return FittedPolicy(policy, blocks, scored, assessment)


def _assess(estimator: Estimator, scored: Scored, gain: Gain, on_these_items: Gain, shipped: Scored) -> Assessment:
    trials, min_gain, column = estimator.trials, estimator.settings.min_gain, COLUMN[estimator.settings.objective]
    outside = estimator.explored.share_outside(shipped.shown)
    identity_outside = estimator.explored.share_outside(Identity().show(trials["advice"]))
    source = estimator.data.source
    doubts: dict[Unchecked, bool] = {
        "people": source.these_people_only,
        "items": gain.low <= min_gain,
        "randomisation": estimator.randomised == "no",
        "adaptation": estimator.randomised == "within_people",
        "range": estimator.randomised != "no" and max(outside, identity_outside) > MOST_OUTSIDE,
    }
    unchecked = [name for name, applies in doubts.items() if applies]
    verdict: Verdict = "promising" if unchecked else "gain"
    if max(gain.low, on_these_items.low) <= min_gain:
        verdict, unchecked = "no_evidence", []
    return Assessment(
        objective=estimator.settings.objective,
        gain=gain,
        gain_on_these_items=on_these_items,
        min_gain=min_gain,
        verdict=verdict,
        share_outside_data=outside,
        evidence=Evidence(
            randomised=estimator.randomised,
            items=trials.items,
            items_are_named=source.trials.items_are_named,
            people=source.trials.participants,
            these_people_only=source.these_people_only,
            trials_used=len(trials),
            sampled=estimator.data.is_sample,
            trials_left_out=estimator.data.left_out,
            backtest_allowance=scored.backtest_allowance[column],
            distrust_allowance=scored.distrust_allowance[column],
            unchecked=unchecked,
        ),
    )
