"""Recomputes the study's primary result from its trials, and fits a mixed model with people and items.

Run it as `python analysis/reproduce.py`. It needs pandas, numpy and scipy, and fails if a number disagrees with the
report. analysis.json names the outcome, the contrasts and their adjustments, and holds the report's numbers.
"""

import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas import DataFrame as Table
from scipy import optimize, sparse, stats
from scipy.sparse.linalg import splu

# HACAL's own test shuffles 4,999 times too, with other random numbers.
SHUFFLES = 4999
TEXT = ["participant", "task", "arm", "item", "label", "choice_1", "advice_choice", "advice_choice_shown", "choice_2"]

# 1. From answers to scores. With `flipped`, each answer is scored as if its item had had another right answer.


def read_trials(path: Path, plan: dict[str, Any]) -> Table:
    types = dict.fromkeys([*TEXT, "advice_seen"], str)
    trials = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""], low_memory=False)
    trials[["task", "arm", "item"]] = trials[["task", "arm", "item"]].fillna("")
    # Where a person's tasks each count their positions from the start, the tasks came in the order of the rows.
    by_person = trials.groupby("participant")
    run = (trials.task != by_person.task.shift()).groupby(trials.participant).cumsum()
    restarts = by_person.position.transform("nunique") < by_person.position.transform("size")
    in_turn = run.groupby(trials.participant).transform("max") == by_person.task.transform("nunique")
    trials = trials.assign(run=run * (restarts & in_turn)).sort_values(["participant", "run", "position"])
    trials["earlier_trials"] = trials.groupby("participant").cumcount()
    trials["log_earlier_trials"] = np.log1p(trials.earlier_trials)
    trials["squared_earlier_trials"] = trials.earlier_trials**2
    trials["previous_arm"] = trials.groupby("participant").arm.shift()
    # Trials with no item's name count as one item if these columns agree.
    unnamed = trials.round(2)[plan["unnamed_items_by"]].groupby(plan["unnamed_items_by"], dropna=False).ngroup()
    trials["item_number"] = np.where(trials.item == "", -1 - unnamed, pd.factorize(trials.item)[0])
    return trials.reset_index(drop=True)


def scores_of(trials: Table, plan: dict[str, Any], flipped: bool = False) -> Table:
    if plan["format"] == "estimate":
        scores = estimate_scores(trials)
    elif plan["format"] == "choice" and "choice_2" in trials:
        scores = choice_scores(trials, flipped)
    else:
        scores = slider_scores(toward_right_answer(trials, plan) * (-1 if flipped else 1), plan["midpoint"])
    if "agreement_rate" in scores:
        scores["over_reliance"] = scores["agreement_rate"].where(scores["met_advice"] < 0)
        scores["under_reliance"] = 1 - scores["agreement_rate"].where(scores["met_advice"] > 0)
    milliseconds = trials[["response_1_ms", "response_2_ms"]].sum(axis=1, min_count=1)
    return Table(scores | {"log_seconds": np.log(milliseconds.clip(lower=100) / 1000)})


def toward_right_answer(trials: Table, plan: dict[str, Any]) -> Table:
    """The answers and the advice, from -1 (sure and wrong) to 1 (sure and right)."""
    if "response_2" in trials:
        signed = trials[["response_1", "advice", "advice_shown", "response_2"]]
        if plan["format"] == "choice":  # Every answer is at an end of the slider.
            signed = signed.assign(advice=signed.advice_shown.fillna(signed.advice))
        return signed.mul(2 * trials.label.astype(float) - 1, axis=0)

    def side(choice: pd.Series, confidence: pd.Series) -> pd.Series:
        return (2 * same(choice, trials.label) - 1) * confidence.clip(0.01, 1)

    shown = side(trials.advice_choice_shown.fillna(trials.advice_choice), trials.advice_confidence_shown)
    signed = Table({f"response_{n}": side(trials[f"choice_{n}"], trials[f"confidence_{n}"]) for n in (1, 2)})
    hundredths = ((signed.assign(advice_shown=shown) * 1e9).round() / 1e7).round() / 100
    return hundredths.assign(advice=side(trials.advice_choice, trials.advice_confidence))


def slider_scores(signed: Table, midpoint: str) -> dict[str, pd.Series]:
    first, final, met = signed.response_1, signed.response_2, signed.advice_shown.fillna(signed.advice)
    scores = {
        "met_advice": met,
        "sureness_before": first.abs(),
        "switch_rate": np.maximum(np.sign(-first * final), 0),
        "agreement_with_own_advice": np.sign(first * signed.advice),
        "agreement_rate": np.maximum(np.sign(final * met), 0).where(met != 0),
        "weight_of_advice": weight_of_advice(first, signed.advice_shown, final),
    }
    for name, answer in {"{}_before": first, "{}_after": final, "advice_{}": signed.advice}.items():
        accuracy = (np.sign(answer) + 1) / 2
        scores[name.format("accuracy")] = accuracy if midpoint == "half" else np.floor(accuracy)
        scores[name.format("log_loss")] = surprise((answer + 1) / 2)
        scores[name.format("brier")] = ((1 - answer) / 2) ** 2
    return scores


def choice_scores(trials: Table, flipped: bool) -> dict[str, pd.Series]:
    advice = trials.advice_choice_shown.fillna(trials.advice_choice)
    options = trials.options.fillna(options_mentioned(trials)).clip(lower=2)
    scores = {
        "met_advice": same(advice, trials.label) - 0.5,
        "sureness_before": trials.confidence_1,
        "switch_rate": 1 - same(trials.choice_1, trials.choice_2),
        "agreement_with_own_advice": same(trials.choice_1, advice),
        "agreement_rate": same(trials.choice_2, advice),
    }
    for name, choice, confidence in [
        ("{}_before", trials.choice_1, trials.confidence_1),
        ("{}_after", trials.choice_2, trials.confidence_2),
        ("advice_{}", advice, trials.advice_confidence),
    ]:
        right = (1 - same(choice, trials.label)) / (options - 1) if flipped else same(choice, trials.label)
        other = (1 - confidence) / options  # The probability given to each option that was not chosen.
        chosen = 1 - (options - 1) * other
        on_label = right * chosen + (1 - right) * other
        scores[name.format("accuracy")] = right
        scores[name.format("log_loss")] = right * surprise(chosen) + (1 - right) * surprise(other)
        scores[name.format("brier")] = (chosen**2 + (options - 1) * other**2 + 1) / 2 - on_label
    return scores


def options_mentioned(trials: Table) -> int:
    """For imported trials that do not say how many options there were."""
    seen = trials.melt("item", ["label", "choice_1", "advice_choice", "choice_2"]).dropna()
    count = seen.value.nunique()
    if count > 2 and trials.item[trials.item != ""].value_counts().max() >= 10:
        count = seen[seen.item != ""].groupby("item").value.nunique().max()
    return count if count <= 20 else trials.label.nunique()


def estimate_scores(trials: Table) -> dict[str, pd.Series]:
    errors = trials[["estimate_1", "estimate_2", "advice_estimate"]].sub(trials.truth, axis=0).abs()
    # An error above the 95th percentile of its task counts as equal to it.
    made = errors.assign(task=trials.task).melt("task", ["estimate_1", "estimate_2"]).query("value > 0")
    cap = trials.task.map(made.groupby("task").value.quantile(0.95, interpolation="lower")).fillna(0)
    shown = trials.advice_estimate.where(trials.advice_seen != "false")
    return {
        "robust_error_before": np.minimum(errors.estimate_1, cap),
        "robust_error_after": np.minimum(errors.estimate_2, cap),
        "advice_robust_error": np.minimum(errors.advice_estimate, cap),
        "weight_of_advice": weight_of_advice(trials.estimate_1, shown, trials.estimate_2),
    }


def same(one: pd.Series, other: pd.Series) -> pd.Series:
    return (one == other).astype(float).where(one.notna() & other.notna())


def surprise(probability: pd.Series) -> pd.Series:
    return -np.log(probability.clip(0.01, 0.99))


def weight_of_advice(first: pd.Series, advice: pd.Series, final: pd.Series) -> pd.Series:
    return ((final - first) / (advice - first).where(advice != first)).clip(0, 1)


# 2. HACAL's estimate of a contrast: adjust each trial's score, average it by person and arm, and regress the averages.


def estimate_contrast(trials: Table, scores: Table, flipped: Table, plan: dict[str, Any], contrast: Any) -> Table:
    """The estimate, its 95% interval and its p-value, in three rows: as found, and either limit of shuffling error."""
    arms, adjusted_for, score = contrast["arms"], contrast["adjusted_for"], plan["score"]
    named = (trials.item != "").all()
    rows = trials[trials.arm.isin(arms)]
    rows = rows[rows.groupby("task").arm.transform("nunique") == len(arms)].copy()
    rows["is_common"] = rows.groupby("item_number").arm.transform("size") >= 10 * len(arms)
    rows["cell"] = rows.groupby(["participant", "arm"]).ngroup()
    order = [name for name in adjusted_for if name.endswith("earlier_trials")]
    tasks = pd.get_dummies(rows.task, prefix="task", drop_first=True, dtype=float)
    controls = tasks.join(rows[order]).groupby(rows.cell).mean()
    rows = rows[scores[score][rows.index].notna()]
    scores, flipped = scores.loc[rows.index], flipped.loc[rows.index]

    covariates = [name for name in adjusted_for if name in scores]
    centred = (scores[covariates] - scores[covariates].mean()).to_numpy()
    slopes = np.linalg.pinv(centred.T @ centred, 1e-12) @ centred.T @ scores[score].to_numpy()
    values = scores[score] - centred @ slopes
    if "item" in adjusted_for:
        values -= mean_by(values - mean_by(values, rows.arm), rows.item_number) * rows.is_common
    if "previous_arm" in adjusted_for:
        values = less_carry_over(values, rows)

    cells = rows.assign(value=values).groupby("cell").agg({"participant": "first", "arm": "first", "value": "mean"})
    first = [name for name in covariates if name.endswith("_before")]
    controls = controls.loc[cells.index].join(scores[first].groupby(rows.cell).mean())
    weights, variance, freedom = regress(cells, controls, contrast)
    estimate = weights @ cells.value

    # For new people on these same items. Two separate groups of up to 400 people get a permutation test.
    if len(arms) == 2 and cells.participant.is_unique and len(cells) <= 400:
        tests, error = shuffle_test(cells, controls, arms[1], estimate, abs(contrast["weights"][1]))
        variance, freedom = error**2, max(len(cells) - 2, 1)
    else:
        tests = [t_test(estimate, variance, freedom)] * 3
    tests = Table(tests, columns=["low", "high", "p_value"]).assign(estimate=estimate)
    if plan["scope"] == "these-items" or not 0 < variance < math.inf:
        return tests

    # For new people on new items, with errors clustered both ways (Cameron, Gelbach and Miller, 2011).
    residuals = values - mean_by(values, rows.arm)
    if "participant" in adjusted_for:
        residuals -= mean_by(residuals, rows.participant)
    influence = (residuals - mean_by(residuals, rows.task)) * rows.cell.map(weights / rows.cell.value_counts())
    counts = pd.crosstab(rows.item_number, rows.arm).reindex(columns=np.compress(contrast["weights"], arms))
    effective = counts.sum() ** 2 / (counts**2).sum()
    items = effective.min() if named else effective.max()
    if items < 1 + 1e-9:
        return tests.assign(p_value=1.0)
    over_items = (influence.groupby(rows.item_number).sum() ** 2).sum() * items / (items - 1)
    in_both = min((influence.groupby([rows.participant, rows.item_number]).sum() ** 2).sum(), variance, over_items)
    total, item_freedom = variance + over_items - in_both, max(items - 1, 1)
    freedom = max(total**2 / (variance**2 / freedom + over_items**2 / item_freedom), min(freedom, item_freedom))
    freedom = min(freedom, item_freedom) if items < 8 else freedom
    readings = [(estimate, total)]
    if plan["scored_by_label"]:  # The interval also covers one further item, whose right answer went the other way.
        otherwise = (flipped[score] - flipped[covariates].to_numpy() @ slopes).groupby(rows.cell).mean()
        step = ((weights * otherwise).sum() - estimate) / (items + 1)
        readings.append((estimate + step, total + 2 * step**2))
    for centre, spread in readings:
        low, high, p_value = t_test(centre, spread, freedom)
        tests["low"], tests["high"] = tests.low.clip(upper=low), tests.high.clip(lower=high)
        tests["p_value"] = tests.p_value.clip(lower=1 if centre * estimate < 0 else p_value)
    return tests


def mean_by(values: Any, groups: pd.Series) -> Any:
    return values.groupby(groups).transform("mean")


def less_carry_over(values: pd.Series, rows: Table) -> pd.Series:
    """Takes out the effect of the previous trial's arm, and each person's share in the error of that effect."""
    previous = pd.get_dummies(rows.previous_arm.dropna(), dtype=float)
    shares = previous.groupby(rows.cell).mean()
    centred = previous - mean_by(previous, rows.cell)
    spreads, directions = np.linalg.eigh(centred.T @ centred)
    kept = spreads > 0.5
    inverse = directions[:, kept] / spreads[kept] @ directions[:, kept].T
    carried = previous @ (inverse @ centred.T.to_numpy() @ values[previous.index].to_numpy())
    errors = centred.mul(values[previous.index] - carried, axis=0).groupby(rows.participant).sum()
    errors = errors.reindex(rows.participant, fill_value=0).to_numpy() @ inverse
    by_arm = shares.groupby(rows.groupby("cell").arm.first()).sum().reindex(rows.arm, fill_value=0).to_numpy()
    return values - carried.reindex(values.index, fill_value=0) - (errors * by_arm).sum(axis=1)


def regress(cells: Table, controls: Table, contrast: Any) -> tuple[pd.Series, float, float]:
    """Each cell's weight in the estimate, the variance clustered by person (HC2), and its degrees of freedom."""
    within, size = "participant" in contrast["adjusted_for"], cells.groupby("participant").arm.transform("size")
    used = size > within
    person, controls = cells.participant[used], controls[used]
    arms = Table({place: cells.arm[used] == arm for place, arm in enumerate(contrast["arms"])}, dtype=float)
    terms, outcome = arms.join((controls - controls.mean()) / controls.std(ddof=0).clip(lower=1e-6)), cells.value[used]
    if within:
        terms, outcome = terms - mean_by(terms, person), outcome - mean_by(outcome, person)
    terms = terms.to_numpy(float)
    projected = np.linalg.pinv(terms.T @ terms, 1e-10) @ terms.T
    weights = pd.Series(contrast["weights"] @ projected[: arms.shape[1]], person.index)
    residuals = outcome - terms @ (projected @ outcome.to_numpy())
    leverage = (terms * projected.T).sum(axis=1) / (size[used] - within)
    people = Table({"share": weights**2, "error": weights * residuals, "leverage": leverage}).groupby(person).sum()
    people = people[people.share > 1e-12 * people.share.max()]
    spare = (1 - people.leverage).clip(lower=1e-6)
    variance = (people.error**2 / spare).sum() if spare.min() > 1e-6 else math.inf
    freedom = max(people.share.sum() ** 2 / (people.share**2 / spare).sum(), 1)
    return weights.reindex(cells.index, fill_value=0), variance, freedom


def t_test(estimate: float, variance: float, freedom: float) -> tuple[float, float, float]:
    error = max(math.sqrt(variance), 1e-12)
    margin = stats.t.ppf(0.975, freedom) * error
    return estimate - margin, estimate + margin, 2 * stats.t.sf(abs(estimate) / error, freedom)


def shuffle_test(cells: Table, controls: Table, arm: str, estimate: float, weight: float) -> tuple[list[Any], float]:
    """Welch's t on residuals that are shuffled between the arms (Rosenbaum, 2002)."""
    terms, treated = np.column_stack([np.ones(len(cells)), controls]), (cells.arm == arm).to_numpy()
    both = np.column_stack([cells.value, treated])
    residuals, unexplained = (both - terms @ np.linalg.pinv(terms, 1e-10) @ both).round(12).T
    size, generator = treated.sum(), np.random.default_rng(1)
    orders = [np.argsort(~treated), *(generator.permutation(len(cells)) for _ in range(SHUFFLES))]
    one, other = np.split(residuals[orders], [size], axis=1)
    errors = np.sqrt(np.maximum(sum(each.var(axis=1, ddof=1) / each.shape[1] for each in (one, other)), 1e-24))
    sizes = abs(one.mean(axis=1) - other.mean(axis=1)) / errors
    error = weight * errors[0] / (unexplained[treated].sum() / (size * (1 - treated.mean())))
    p_value, tests = (sizes >= sizes[0] * (1 - 1e-9)).mean(), []
    # Two runs of the test differ by luck, and almost never by more than five standard errors.
    for luck in (0, -5, 5):
        level, p = (x + luck * math.sqrt(2 * (x * (1 - x) + 1 / SHUFFLES) / SHUFFLES) for x in (0.05, p_value))
        margin = error * np.quantile(sizes[1:], 1 - level, method="higher")
        tests.append((estimate - margin, estimate + margin, min(max(p, 0), 1)))
    return tests, error


def holm(p_values: pd.Series) -> pd.Series:
    return (p_values.sort_values() * np.arange(len(p_values), 0, -1)).cummax().clip(upper=1)


# 3. The mixed model, by restricted maximum likelihood as in lme4 (Bates, Maechler, Bolker and Walker, 2015).


def mixed_model(rows: Table, values: pd.Series) -> tuple[pd.Series, Table, dict[str, float]]:
    """Each arm's mean, their covariance, and the standard deviation of each random effect."""
    rows, values = rows[values.notna()], values.dropna()
    groups = {"participant": rows.groupby("participant"), "item": rows.groupby("item_number")}
    by_arm = {f"{name}:arm": rows.groupby([each.keys, "arm"]) for name, each in groups.items()}
    groups |= {name: each for name, each in by_arm.items() if each.ngroups > groups[name[:-4]].ngroups}
    groups = {name: each for name, each in groups.items() if 1 < each.ngroups < len(rows)}
    ones, places = np.ones(len(rows)), np.arange(len(rows))
    random = sparse.hstack([sparse.csc_array((ones, (places, each.ngroup()))) for each in groups.values()])
    arms = pd.get_dummies(rows.arm, dtype=float)
    fixed, freedom = np.column_stack([arms, values]), len(rows) - arms.shape[1]
    crossed, mixed = random.T @ random, random.T @ fixed

    def fit(ratios: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, float]:
        scale = sparse.diags(np.repeat(np.sqrt(ratios), [each.ngroups for each in groups.values()]))
        matrix = sparse.csc_array(scale @ crossed @ scale + sparse.identity(crossed.shape[0]))
        factor = splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        moments = fixed.T @ fixed - (scale @ mixed).T @ factor.solve(scale @ mixed)
        inverse = np.linalg.inv(moments[:-1, :-1])
        means = inverse @ moments[:-1, -1]
        noise = (moments[-1, -1] - means @ moments[:-1, -1]) / freedom
        deviance = np.log(factor.U.diagonal()).sum() - np.linalg.slogdet(inverse)[1] + freedom * math.log(noise)
        return deviance / freedom, means, inverse * noise, noise

    start, bounds = np.full(len(groups), 0.1), [(0, None)] * len(groups)
    ratios = optimize.minimize(lambda ratios: fit(ratios)[0], start, bounds=bounds, tol=1e-12).x
    _, means, covariance, noise = fit(ratios)
    spreads = dict(zip([*groups, "residual"], np.sqrt(np.append(ratios, 1) * noise), strict=True))
    return pd.Series(means, arms.columns), Table(covariance, arms.columns, arms.columns), spreads


# 4. What is printed.


def compare(label: str, found: Any, reported: float | None) -> bool:
    """`found` is a number, or three: as found, and either limit of shuffling error."""
    if reported is None:
        return True
    found = np.atleast_1d(found)
    slack = 1e-9 + 1e-6 * abs(reported)
    agrees = bool(found.min() - slack <= reported <= found.max() + slack)
    verdict = "agrees" if abs(found[0] - reported) <= slack else "agrees, to within shuffling error"
    print(f"  {label:<22}{found[0]:>14.6g}{reported:>14.6g}  {verdict if agrees else 'DIFFERS'}")
    return agrees


def check_report(trials: Table, scores: Table, plan: dict[str, Any]) -> bool:
    print(f"\n{'':<24}{'recomputed':>14}{'report':>14}\nOver all trials")
    checks = [compare("participants", trials.participant.nunique(), plan["participants"])]
    checks += [compare("trials", len(trials), plan["trials"])]
    checks += [compare(name, scores[name].mean(), mean) for name, mean in plan["means"].items()]
    flipped, families = scores_of(trials, plan, flipped=True), [each["family"] for each in plan["contrasts"]]
    tests = [estimate_contrast(trials, scores, flipped, plan, contrast) for contrast in plan["contrasts"]]
    for place, (contrast, test) in enumerate(zip(plan["contrasts"], tests, strict=True)):
        family = Table([each.p_value for each in tests], range(len(tests)))[np.equal(families, contrast["family"])]
        test["p_holm"] = family.apply(holm).loc[place]
        print(contrast["name"])
        bounded = contrast["reported"]["low"] is not None
        names = ["estimate", "low", "high", "p_value", "p_holm"] if bounded else ["estimate"]
        checks += [compare(name, test[name], contrast["reported"][name]) for name in names]
    print("\nEverything agrees with the report." if all(checks) else "\nSome numbers DIFFER from the report.")
    return all(checks)


def print_mixed_model(trials: Table, scores: Table, plan: dict[str, Any]) -> None:
    values, modelled, contrasts = scores[plan["score"]], plan["score"], plan["contrasts"]
    if not contrasts and plan["change"]:
        values, modelled = scores[plan["change"][0]] - scores[plan["change"][1]], " - ".join(plan["change"])
    people, varies = trials.participant[values.notna()].nunique(), values.nunique() > 1
    if not (varies and 1 < people < values.count()):
        print("\nA mixed model needs two people, repeated trials and an outcome that varies.")
        return
    means, covariance, spreads = mixed_model(trials, values)
    print(f"\nA linear mixed model of {modelled}, by arm. It has no covariates, and is not in the report.")
    if people < 20:
        print("With so few people the fit is unstable, and another program may find another.")
    print("Standard deviations:", ", ".join(f"{name} {spread:.4g}" for name, spread in spreads.items()))
    print(f"{'estimate':>12}{'SE':>12}{'95% low':>12}{'95% high':>12}")
    for each in contrasts or [
        {"name": f"Mean in {arm or 'all trials'}", "arms": [arm], "weights": [1]} for arm in means.index
    ]:
        weights = pd.Series(each["weights"], each["arms"]).reindex(means.index, fill_value=0)
        estimate, error = weights @ means, math.sqrt(weights @ covariance @ weights)
        numbers = estimate, error, estimate - 1.96 * error, estimate + 1.96 * error
        print("".join(f"{number:>12.4g}" for number in numbers), "", each["name"])


def main() -> None:
    folder = Path(__file__).resolve().parent
    plan = json.loads((folder / "analysis.json").read_text(encoding="utf-8"))
    trials = read_trials(folder.parent / plan["trials_file"], plan)
    scores = scores_of(trials, plan)
    print(*plan["heading"], sep="\n")
    agrees = check_report(trials, scores, plan)
    print_mixed_model(trials, scores, plan)
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    main()
