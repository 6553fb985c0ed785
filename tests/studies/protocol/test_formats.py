"""Choices and estimates in the survey."""

from fractions import Fraction
from html import unescape

import pytest

from analysis.errors import InputError
from analysis.policies.kinds import PRESETS, Aligned
from studies.models import Bonus, Study
from studies.protocol.bonus import bonus_cents
from studies.protocol.formats.choice import OPTION, ChoiceFormat
from studies.protocol.formats.settings import ChoiceSettings
from studies.protocol.questions.typed_numbers import read_number, retyped
from studies.services.checklist import obstacles
from tests.support.designs import make_design, short_protocol
from tests.support.survey import edit
from tests.support.walk import enter

pytestmark = pytest.mark.django_db

ADVICE = {"option": 1, "confidence": 0.55, "probabilities": [0.05, 0.55, 0.3, 0.1]}


def at_choice(arm=None, options="ABCD", advice=ADVICE, **settings):
    study = make_design(arm or {}, items=1, protocol=short_protocol(answer_format="choice", choice=settings))
    edit(study, study.items.all(), options=list(options), label=0, other_advice={"advice": advice})
    return enter(study).go_to("trials")


def choose(walker, option, **confidence):
    return walker.submit(
        choice=[unescape(each) for each in OPTION.findall(walker.page.html)].index(option), **confidence
    )


def at_estimate(arm=None, **settings):
    settings = {"unit": "<kg>", "high": 5000, "decimals": 1} | settings
    study = make_design(arm or {}, items=1, protocol=short_protocol(answer_format="estimate", estimate=settings))
    edit(study, study.items.all(), truth=400, other_advice={"advice": {"estimate": 380.04, "low": 300, "high": 450}})
    return enter(study).go_to("trials")


def stored(walker, *columns):
    return walker.participant.trials.values_list(*columns).get()


def test_a_choice_is_stored_by_its_text_whatever_its_place_on_the_screen():
    walker = at_choice()
    assert "Move the slider" in choose(walker, "C", confidence=0).text
    assert "B, 55% sure" in choose(walker, "C", confidence=-50).text
    start = [tag for _, tag in walker.page.tags if "checked" in tag or tag.get("type") == "range"]
    assert (OPTION.findall(walker.page.html)[int(start[0]["value"])], start[1]["value"]) == ("C", "-50")
    choose(walker, "A", confidence=0)
    columns = ("options", "right_choice", "choice_1", "confidence_1", "advice_choice", "advice_confidence")
    assert stored(walker, *columns, "choice_2", "confidence_2") == (4, "A", "C", 0.25, "B", 0.4, "A", 0.5)
    assert Bonus.objects.get().cents == 30


def test_options_are_shuffled_unless_the_order_is_fixed():
    letters = "ABCDEFGHIJKLMNOPQRST"
    fixed, shuffled = (OPTION.findall(at_choice(options=letters, shuffle=each).page.html) for each in (False, True))
    assert fixed == list(letters) == sorted(shuffled) != shuffled


@pytest.mark.parametrize(
    ("arm", "advice", "words"),
    [
        ({"options_shown": 3}, ADVICE, "B, 55% sure; C, 30% sure; D, 10% sure"),
        ({}, {"option": 2}, "C"),
        # From chance, which is 25%, a step of 0.5 is halfway to certain.
        ({"policy": PRESETS["step-0.50"].as_dict()}, ADVICE, "B, 62.5% sure"),
    ],
)
def test_advice_on_a_choice(arm, advice, words):
    walker = at_choice(arm, advice=advice, confidence="none")
    assert "How sure" not in walker.page.text
    choose(walker, "A")
    assert stored(walker, "advice_text", "confidence_1", "advice_seen") == (words, None, True)


def test_unaltered_advice_among_many_options_is_shown_as_it_was_given():
    walker = at_choice(options="ABCDEFGHIJKLMNOPQRST", advice={"option": 1, "confidence": 0.73}, confidence="none")
    assert "B, 73% sure" in choose(walker, "A").text


def test_two_options_with_confidence_take_any_policy_and_more_do_not():
    echo = {"policy": Aligned(advice_weights=(0, 0, 0), answer_weights=(0, 0, 1)).as_dict()}
    walker = at_choice(echo, "AB", {"option": 1, "confidence": 0.9}, confidence="steps", steps=["Lo", "Mid", "Hi"])
    assert "A, 75% sure" in choose(walker, "A", confidence=0.5).text
    assert stored(walker, "advice_choice", "advice_choice_shown", "advice_confidence_shown") == ("B", "A", 0.5)
    assert "more than two options" in " ".join(obstacles(at_choice(echo).participant.study))


@pytest.mark.parametrize("options", [2, 4])
def test_the_proper_rule_pays_most_for_the_likeliest_option_and_an_honest_confidence(options):
    beliefs = [Fraction(1 + Fraction(2, 5) * (options - 1), options), *[Fraction(3, 5 * options)] * (options - 1)]

    def expected(answer):
        row = {"options": options, "choice_1": answer[0], "confidence_1": answer[1] / 10}
        points = ChoiceFormat(ChoiceSettings()).points
        return sum(chance * points(row | {"right_choice": n}, 1, proper=True) for n, chance in enumerate(beliefs))

    assert max(((pick, tenths) for pick in range(options) for tenths in range(11)), key=expected) == (0, 4)


@pytest.mark.parametrize(
    ("typed", "decimals", "number"),
    [
        *[("1,5", 1, 1.5), ("1.5", 1, 1.5), ("1 500", 1, 1500), ("1\u202f500,5", 1, 1500.5), ("1'500", 0, 1500)],
        *[("1,500.5", 1, 1500.5), ("1.500,5", 1, 1500.5), ("1,500", 0, 1500), ("0,125", 3, 0.125), (" +7. ", 0, 7)],
        *[("\u2212,5", 1, -0.5), ("١٢٫٥", 1, 12.5), ("１２", 0, 12), ("9,000", 3, 9), ("1.5000", 3, 1.5), ("-0", 0, 0)],
    ],
)
def test_a_number_is_read_as_people_type_it(typed, decimals, number):
    assert repr(read_number(typed, -10, 5000, decimals)) == repr(float(number))
    assert read_number(retyped(number, decimals), -10, 5000, decimals) == number


@pytest.mark.parametrize(
    ("typed", "decimals", "asked"),
    [
        *[("1,500", 1, "1.5 or 1500"), ("1.500", 0, "1.5 or 1500"), ("1.234", 3, "add a 0"), ("1.25", 1, "places: 1")],
        *[("2.5", 0, "whole number"), ("5001", 0, "from -10 to 5\u202f000")],
        *[
            (typed, 1, "one number")
            for typed in ("", "1 5", "10-20", "1e3", "nan", "1,5,5", "12k", "2²", "½", "9" * 99)
        ],
    ],
)
def test_what_is_ambiguous_is_asked_again(typed, decimals, asked):
    with pytest.raises(InputError, match=asked):
        read_number(typed, -10, 5000, decimals)


def test_a_typed_estimate_is_kept_when_it_is_asked_again_and_scored_by_its_error():
    walker = at_estimate(tolerance=200)
    assert 'value="1,500"' in walker.submit(estimate="1,500").html and "<kg>" not in walker.page.html
    assert "380.0 <kg> (likely 300 to 450)" in walker.submit(estimate="1 500").text
    walker.submit(estimate="350,0")
    assert stored(walker, "truth", "estimate_1", "advice_estimate", "estimate_2") == (400, 1500, 380, 350)
    assert Bonus.objects.get().cents == 23


def test_an_estimate_on_a_slider_counts_the_middle_only_if_it_was_chosen():
    walker = at_estimate({"display": "none"}, input="slider", low=-100, high=500)
    assert "Move the slider" in walker.submit(estimate=3000).text and not walker.participant.trials.exists()
    assert "likely" not in walker.submit(estimate=3000, estimate_chosen="on").text
    walker.submit(estimate=1)
    assert stored(walker, "estimate_1", "estimate_2") == (200, -99.9)


def test_one_wild_estimate_costs_only_its_own_points():
    study = Study(protocol=short_protocol(answer_format="estimate"), bonus_max_cents=100)
    assert bonus_cents(study, [{"truth": 1, "estimate_1": 1}] * 3 + [{"truth": 1, "estimate_1": 100}]) == 75


def test_a_norming_study_stores_its_one_answer_as_the_first():
    study = make_design(items=1, advice_source="none", protocol=short_protocol(answer_format="estimate"))
    walker = enter(study).go_to("trials")
    walker.submit(estimate="12")
    assert stored(walker, "estimate_1", "advice_estimate", "estimate_2") == (12, None, None)
