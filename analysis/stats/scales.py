"""Questionnaire scales: each one's score by arm, the tests between arms, and its reliability."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.records.fitted import Record
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import SECOND_LESS_FIRST
from analysis.stats.comparing.factors import Crossing, Term
from analysis.stats.comparing.people import over_people
from analysis.stats.comparing.records import Test, Tested, corrected
from analysis.stats.comparing.regression import fit_contrast, order_terms
from analysis.stats.intervals import Error


class ScaleScore(Record):
    """The mean over people of their mean answer, with its 95% interval."""

    arm: str | None  # null for everyone together
    participants: int
    mean: float
    low: float | None
    high: float | None


class ScaleDifference(Tested):
    """A rating is of the whole sitting or block, so its test is for new people on these items."""

    estimate: float
    within_people: bool


class ScaleEffect(ScaleDifference):
    arm: str
    baseline_arm: str


class ScaleFactorEffect(ScaleDifference, Term):
    pass


class Scale(Record):
    scale: str
    questions: int
    alpha: float | None  # Cronbach's, over those who answered every question; null for a single question
    overall: ScaleScore
    arms: list[ScaleScore]
    effects: list[ScaleEffect]
    factor_effects: list[ScaleFactorEffect]


def scales(design: Design, baseline: str) -> list[Scale]:
    ratings = design.trials.ratings.filter(pl.col("value").is_finite())
    if ratings.is_empty():
        return []
    places = design.trials.table.select(
        "participant", "arm", person=design.trials.person, number=design.arm, earlier=design.trials.earlier_trials
    )
    places = places.group_by("participant", "arm", "person", "number").agg(pl.col("earlier").mean())
    ratings = ratings.join(places, on="participant", how="semi", maintain_order="left")
    crossing = Crossing.of(design, baseline) if baseline in design.arms else None
    return [
        _scale(str(name), answers, places, design, baseline, crossing)
        for (name,), answers in ratings.partition_by("scale", as_dict=True).items()
    ]


def cronbach_alpha(answers: Floats) -> float | None:
    """`answers` has shape (people, questions), with no gaps."""
    people, questions = answers.shape
    if people < 3 or questions < 2 or (total := answers.sum(axis=1).var(ddof=1)) < 1e-12:
        return None
    return float(questions / (questions - 1) * (1 - answers.var(axis=0, ddof=1).sum() / total))


def _scale(
    name: str, answers: pl.DataFrame, places: pl.DataFrame, design: Design, baseline: str, crossing: Crossing | None
) -> Scale:
    each = answers.group_by("participant", "arm", "question", maintain_order=True).agg(pl.col("value").mean())
    questions = each["question"].n_unique()
    forms = each.sort("question", maintain_order=True).group_by("participant", "arm", maintain_order=True).agg("value")
    whole = forms.filter(pl.col("value").list.len() == questions)["value"].list.to_array(questions).to_numpy()
    scores = forms.select("participant", rated="arm", score=pl.col("value").list.mean())
    # An answer that belongs to no one arm counts for all of the person's arms, so only contrasts between people see it.
    cells = scores.join(places, on="participant").filter((pl.col("rated") == "") | (pl.col("rated") == pl.col("arm")))
    cells = cells.group_by("person", "number").agg(pl.col("score", "earlier").mean())
    means, earlier = np.full((2, design.trials.participants, len(design.arms)), np.nan)
    at = cells["person"].to_numpy(), cells["number"].to_numpy()
    means[at], earlier[at] = cells["score"], cells["earlier"]
    tests = _Tests(means, earlier, design, by_arm=bool((scores["rated"] != "").any()))

    rated = [arm for arm, column in zip(design.arms, means.T, strict=True) if not np.isnan(column).all()]
    reference, number = baseline if baseline in rated else "".join(rated[:1]), list(design.arms).index
    pairs = [
        ({"arm": arm, "baseline_arm": reference}, [number(reference), number(arm)], SECOND_LESS_FIRST) for arm in rated
    ]
    effects = [
        ScaleEffect(**fields) for fields in tests.family([pair for pair in pairs if pair[0]["arm"] != reference])
    ]
    crossed = list(map(number, crossing.arms)) if crossing else []
    factor_effects = [
        ScaleFactorEffect(**fields)
        for family in (crossing.families() if crossing else [])
        for fields in tests.family([(dict(term), crossed, weights) for term, weights in family])
    ]
    by_arm = len(design.arms) > 1 and (design.varies == "between" or tests.by_arm or effects)
    overall = scores.group_by("participant", maintain_order=True).agg(pl.col("score").mean())["score"].to_numpy()
    return Scale(
        scale=name,
        questions=questions,
        alpha=cronbach_alpha(whole.reshape(-1, questions)),
        overall=_score(None, overall),
        arms=[_score(arm, means[:, number(arm)]) for arm in rated] if by_arm else [],
        effects=effects,
        factor_effects=factor_effects,
    )


class _Tests:
    def __init__(self, means: Floats, earlier: Floats, design: Design, *, by_arm: bool) -> None:
        self.means, self.earlier, self.design, self.by_arm = means, earlier, design, by_arm

    def family(self, contrasts: Sequence[tuple[dict, list[int], Floats]]) -> list[dict]:
        """Each contrast is its own fields, its arms' numbers and their weights. Untestable ones drop out."""
        found = []
        for fields, arms, weights in contrasts:
            means, earlier = self.means[:, arms], self.earlier[:, arms]
            fit = fit_contrast(means, weights, order=None if self.design.varies == "between" else order_terms(earlier))
            if fit and (self.by_arm or not fit.within):
                test = over_people(fit, means, [], self.design.settings.seed)[0]
                found.append((fields | {"estimate": fit.estimate, "within_people": fit.within}, test))
        tested = corrected([test for _, test in found])
        return [fields | dict(test) for (fields, _), test in zip(found, tested, strict=True)]


def _score(arm: str | None, scores: Floats) -> ScaleScore:
    scores = scores[~np.isnan(scores)]
    people, mean = len(scores), float(scores.mean())
    test = Test.of(mean, Error(float(scores.var(ddof=1)) / people if people > 1 else np.inf, max(people - 1, 1)))
    return ScaleScore(arm=arm, participants=people, mean=mean, low=test.low, high=test.high)
