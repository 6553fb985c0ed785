import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.policies.kinds import PRESETS, Aligned, Identity, Responsive, Sigmoid, Step, parse_policy

weight, signed = st.floats(0, 100), st.floats(-100, 100)
polynomial = st.lists(st.floats(-3, 3) | signed, max_size=4).map(tuple)
common = {"temperature": st.none() | st.floats(0.01, 100), "max_distortion": st.none() | st.floats(0, 2)}
KINDS = {
    "identity": st.builds(Identity, **common),
    "sigmoid": st.builds(Sigmoid, alpha=weight, beta=weight, **common),
    "step": st.builds(lambda **fields: Step(**fields), level=st.floats(0.001, 1), **common),
    "responsive": st.builds(Responsive, alpha=weight, beta=weight, stretch=polynomial, shift=polynomial, **common),
    "aligned": st.builds(
        Aligned,
        advice_weights=st.tuples(weight, weight, weight),
        answer_weights=st.tuples(signed, signed, signed),
        **common,
    ),
}
# Rows are first answers; along a row the advice rises, in hundredths and between them.
ADVICE, FIRST = np.meshgrid(np.arange(-400, 401) / 400, np.arange(-10, 11) / 10)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_every_policy_keeps_its_promises(kind, data):
    policy = data.draw(KINDS[kind])
    shown = policy.show(ADVICE, FIRST)

    assert (abs(shown) <= 1).all()
    assert (shown == shown.round(2)).all()
    assert (policy.show(-ADVICE, -FIRST) == -shown).all()
    assert (np.diff(shown, axis=1) >= 0).all()
    if kind != "aligned":
        assert (np.sign(shown) == np.sign(ADVICE)).all()
    if not policy.needs_first_answer:
        assert (policy.show(ADVICE) == shown).all()
    if policy.max_distortion is not None:
        rounding = abs(Identity().show(ADVICE) - ADVICE)
        assert (abs(shown - ADVICE) <= np.maximum(policy.max_distortion, rounding) + 1e-8).all()
    one = policy.show(float(ADVICE[3, 520]), float(FIRST[3, 520]))
    assert type(one) is float
    assert one == shown[3, 520]
    assert parse_policy(json.dumps(policy.as_dict())) == policy
    assert policy.describe().startswith(kind)


def test_the_papers_curve_has_its_known_values():
    curve = PRESETS["paper"].curve(np.array([0.1, 0.25, 0.5, 0.75]), None)
    assert curve == pytest.approx([0.746, 0.860, 0.958, 0.993], abs=6e-4)


@pytest.mark.parametrize("policy", [Identity(), Sigmoid(alpha=1, beta=0), Step(level=0.9, max_distortion=0)])
def test_neutral_policies_alter_nothing(policy):
    assert not policy.alters_confidence


@pytest.mark.parametrize("policy", [PRESETS["paper"], PRESETS["step-0.50"], Identity(temperature=1.1)])
def test_other_policies_alter_confidence(policy):
    assert policy.alters_confidence


def test_a_responsive_policy_that_does_not_bend_is_the_sigmoid():
    assert (Responsive(alpha=2, beta=0.4).show(ADVICE, FIRST) == Sigmoid(alpha=2, beta=0.4).show(ADVICE)).all()


def test_a_temperature_divides_the_log_odds():
    assert Identity(temperature=2).show(0.8) == 0.5  # odds of 9 become odds of 3


def test_aligned_multiplies_the_odds_and_can_change_sides():
    bayes = Aligned(advice_weights=(0, 0, 1), answer_weights=(0, 0, 1))
    assert bayes.show(0.5, 0.5) == 0.8
    assert bayes.show(0.5, -0.8) == -0.5


def test_a_policy_that_needs_the_first_answer_says_so():
    with pytest.raises(InputError, match="response_1"):
        Responsive(alpha=1, beta=0).show(0.5)


def test_a_step_file_says_lambda_and_may_have_a_byte_order_mark():
    policy = parse_policy('{"kind": "step", "lambda": 0.5}'.encode("utf-8-sig"))
    assert policy.as_dict() == {"version": 1, "kind": "step", "lambda": 0.5}


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{", "JSON"),
        (b"\xff\xff\xff", "JSON"),
        ("[]", "not a valid policy"),
        ('{"kind": "bold"}', "bold"),
        ('{"alpha": 2}', 'no "kind"'),
        ('{"kind": "identity", "version": 2}', "version"),
        ('{"kind": "identity", "alpha": 2}', "alpha"),
        ('{"kind": "sigmoid", "alpha": 1}', "beta"),
        ('{"kind": "sigmoid", "alpha": -1, "beta": 0}', "alpha"),
        ('{"kind": "sigmoid", "alpha": NaN, "beta": 0}', "alpha"),
        ('{"kind": "sigmoid", "alpha": true, "beta": 0}', "alpha"),
        ('{"kind": "step", "lambda": 95}', "lambda"),
    ],
)
def test_a_bad_policy_file_names_the_cause(source, cause):
    with pytest.raises(InputError, match=cause):
        parse_policy(source)
