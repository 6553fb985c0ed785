"""The questionnaires' scales."""

from analysis.report.exhibits import Cell, Table, table_of
from analysis.report.numbers import COUNT, P_VALUE, Number, Unit
from analysis.report.sources import Sources
from analysis.report.text.comparison import contrast_name, scale_name, term_name
from analysis.report.trials.effects import reading
from analysis.stats.arms import arm_name
from analysis.stats.scales import ScaleDifference, ScaleScore

SCORE, CHANGE = Unit(2), Unit(2, signed=True)
MOST_ROWS_OPEN = 16


def scale_reliability(sources: Sources) -> Table | None:
    return table_of(
        "Each scale and its reliability"
        if any(each.questions > 1 for each in sources.findings.scales)
        else "Each scale",
        "A score is the mean of a person's answers, after any reversal. Cronbach's alpha is over those who answered "
        "every question, and a single question has none. By convention, 0.7 is adequate; a negative alpha suggests a "
        "question that should be reversed.",
        ["Scale", "Questions", "People", "Score", "Cronbach's alpha"],
        [
            [scale_name(each), COUNT(each.questions), *_score(each.overall), SCORE(each.alpha)]
            for each in sources.findings.scales
        ],
    )


def scale_scores(sources: Sources) -> Table | None:
    rows: list[list[Cell]] = []
    for scale in sources.findings.scales:
        effects = {effect.arm: effect for effect in scale.effects}
        for score in sorted(scale.arms, key=lambda score: score.arm in effects):
            rows.append(
                [scale_name(scale), arm_name(score.arm or ""), *_score(score), *_test(effects.get(score.arm or ""))]
            )
    return table_of(
        "Each scale's score by arm",
        "Differences are from each scale's first row, within people where they rated both arms. Intervals and tests "
        f"are for new people on these items. Holm's correction is over the arms, within each scale. {reading(sources)}",
        ["Scale", "Arm", "People", "Score", "Difference", "p", "Holm p"],
        rows,
        folded=len(rows) > MOST_ROWS_OPEN,
    )


def scale_factor_effects(sources: Sources) -> Table | None:
    return table_of(
        "Each scale: main effects and interactions",
        "For new people on these items. Holm's correction is over the contrasts of one factor or interaction.",
        ["Scale", "Factors", "Contrast", "Difference", "p", "Holm p"],
        [
            [scale_name(scale), term_name(effect), contrast_name(effect), *_test(effect)]
            for scale in sources.findings.scales
            for effect in scale.factor_effects
        ],
        folded=True,
    )


def _score(score: ScaleScore) -> list[Number]:
    return [COUNT(score.participants), SCORE(score.mean, score.low, score.high)]


def _test(effect: ScaleDifference | None) -> list[Number]:
    if effect is None:
        return [P_VALUE(None)] * 3
    return [CHANGE(effect.estimate, effect.low, effect.high), P_VALUE(effect.p_value), P_VALUE(effect.p_holm)]
