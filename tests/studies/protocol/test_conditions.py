"""What each setting of an arm does to the survey, and what the trial then records."""

import pytest

from analysis.policies.kinds import PRESETS, Aligned
from studies.models import Arm, Study
from studies.protocol.checks.conflicts import conflicts
from studies.protocol.trials.advice import highlighted
from studies.services.checklist import checklist, obstacles
from tests.support.designs import USUAL, block, make_design, short_protocol, take
from tests.support.factories import make_study
from tests.support.survey import edit, pass_seconds
from tests.support.walk import enter

pytestmark = pytest.mark.django_db

RESPONSIVE = Aligned(advice_weights=(1, 0, 0), answer_weights=(1, 0, 0)).as_dict()


def at_trial(advice=0.46, study=None, **arm):
    """One item, whose right answer is Even. By default its advice is 73% sure of Odd."""
    study = study or make_study(items=1, protocol=short_protocol(), bonus_rule="second_answer")
    edit(study, study.items.all(), advice=advice)
    edit(study, study.arms.all(), **arm)
    return enter(study).go_to("trials")


def lean(walker, option, form=-1):
    return walker.submit(form, response=60 if walker.page.sides[1] == option else -60)


def only_trial(walker, *columns):
    return walker.participant.trials.values_list(*columns).get()


@pytest.mark.parametrize(
    ("arm", "words"),
    [
        ({}, "Odd, 73% sure"),
        ({"display": "percentage"}, "Odd, 73% sure"),
        ({"display": "frequency"}, "Odd, right about 7 times in 10"),
        ({"display": "words"}, "Odd, fairly sure"),
        ({"display": "words", "word_bands": [[50, "<hmm>"], [73, "<quite>"], [74, "very"]]}, "Odd, <quite>"),
        ({"display": "bar"}, "Odd, with a bar that is 73% full"),
        ({"display": "none"}, "Odd"),
        ({"display": "words", "policy": PRESETS["step-0.95"].as_dict()}, "Odd, almost certain"),
    ],
)
def test_a_trial_records_the_words_that_its_display_showed(arm, words):
    walker = at_trial(**arm)
    assert words in walker.submit().text and "<quite>" not in walker.page.html
    assert only_trial(walker, "display", "advice_text") == (arm.get("display", "marker"), words)


@pytest.mark.parametrize(("display", "alike"), [("words", 0.58), ("frequency", 0.32), ("none", 0.98)])
def test_advice_that_a_display_shows_alike_gives_the_same_page(display, alike):
    walker = at_trial(display=display)
    html = walker.submit().html
    walker.participant.trials.update(advice=alike, advice_shown=round(100 * alike))
    assert walker.reload().html == html


def test_advice_with_the_question_or_never_has_one_answer_which_is_final():
    for timing, shown in (("together", 46), ("never", None)):
        walker = at_trial(timing=timing)
        assert ("The AI advises" in walker.page.text) == (timing == "together")
        lean(walker, "Odd")
        stored = only_trial(walker, "timing", "response_1", "advice", "advice_shown", "response_2")
        assert stored == (timing, None, 0.46, shown, 60)
        assert (walker.participant.page, walker.participant.trials_done) == ("debrief", 1)


@pytest.mark.parametrize("asks", [True, False])
def test_advice_on_request_records_whether_it_was_asked_for(asks):
    walker = at_trial(timing="on_request")
    assert "advises" not in lean(walker, "Even").text
    assert only_trial(walker, "advice_shown", "advice_requested") == (None, None)
    if asks:
        assert "Odd, 73% sure" in walker.submit(0, ms=700).text
    walker.submit(-1, ms=500)
    stored = only_trial(walker, "advice_requested", "advice_shown", "response_2_ms")
    assert stored == ((True, 46, 1200) if asks else (False, None, 500))
    assert walker.participant.page == "debrief"


def test_the_server_enforces_the_wait():
    walker = at_trial(timing="after_wait", wait_seconds=30)
    walker.submit()
    people = walker.participant.study.participants
    for _ in range(2):
        assert "not time yet" in walker.submit().text and "advises" not in walker.reload().text
        assert only_trial(walker, "advice_shown") == (None,)
        pass_seconds(people, 15)
    assert "Odd, 73% sure" in walker.submit().text
    assert "We added the wait" in walker.submit().text


@pytest.mark.parametrize(
    ("rule", "threshold", "first", "is_withheld"),
    [
        *[("unsure", 74, "Odd", True), ("unsure", 73, "Odd", False), ("sure", 73, "Odd", True)],
        *[("sure", 74, "Odd", False), ("agrees", 70, "Odd", True), ("agrees", 70, "Even", False)],
        *[("disagrees", 70, "Even", True), ("disagrees", 70, "Odd", False)],
    ],
)
def test_a_rule_withholds_advice_by_the_ais_own_confidence_or_by_agreement(rule, threshold, first, is_withheld):
    walker = at_trial(withhold=rule, withhold_at=threshold, policy=PRESETS["step-0.95"].as_dict())
    assert ("There is no advice for this one" in lean(walker, first).text) == is_withheld
    assert only_trial(walker, "advice", "advice_shown") == (0.46, None if is_withheld else 95)
    assert "Whether we showed it to you depended" in walker.submit().text


def test_a_span_is_marked_as_a_word_where_it_is_one():
    pieces = highlighted("Not bad, not another <b>badge</b>", ["not", "bad", "<b>ba", "badg"])
    assert [piece for piece, is_marked in pieces if is_marked] == ["bad", "not", "<b>badg"]
    assert "".join(piece for piece, _ in pieces) == "Not bad, not another <b>badge</b>"


def test_an_image_that_explains_advice_has_an_address_of_its_own():
    walker = enter(make_design({"explanation": "image"}, items=1)).go_to("trials")
    pictures = [[tag["src"] for name, tag in page.tags if name == "img"] for page in (walker.page, walker.submit())]
    assert [len(set(each)) for each in pictures] == [1, 2]
    assert walker.client.get(pictures[1][1]).status_code == 200
    assert only_trial(walker, "explanation") == ("explanation_image",)


def test_arms_that_are_told_different_things_are_drawn_before_the_telling_and_debriefed_truly():
    told = {"advice_source": "expert", "stated_accuracy": 95, "note": "It is **new** to {title}."}
    study = make_design(told, {"timing": "never"}, protocol=Study().protocol, items=10)
    texts = {}
    for seed in range(2):
        walker, _ = take(study, seed)
        texts[walker.participant.arm.name] = " ".join(page.text for page in walker.seen)
    advised, alone = texts["arm-0"], texts["arm-1"]
    for phrase in (
        "from an expert. It is right about 95%",
        "<strong>new</strong> to Odd or even",
        "The expert advises",
    ):
        assert phrase in advised
    assert "came from an expert. In fact, it was an AI." in advised and "the true figure is 80%" in advised
    assert "Nobody will advise you" in alone
    assert not any(phrase in alone for phrase in ("We told you", "trust the advice", "after the advice", "advises"))
    asked = [check.text for check in checklist(study)]
    assert "Ethics approval for misstating the source of the advice" in asked


def test_someone_who_meets_several_advisers_is_given_one_true_figure_for_one_claim():
    study = make_design(
        {}, {"advice_column": "advice_weak"}, items=2, protocol=short_protocol(conditions_vary="by_trial")
    )
    edit(study, study.items.all(), label=1, advice=0.5, other_advice={"advice_weak": -0.5})
    debrief = enter(study).go_to("debrief").page.text
    assert debrief.count("We told you") == 1 and "the true figure is 50%" in debrief


def test_arms_that_are_told_the_same_are_drawn_after_the_check():
    study = make_design({}, {"policy": PRESETS["paper"].as_dict()}, protocol=Study().protocol)
    assert enter(study).go_to("check").participant.arm is None


def test_an_arm_takes_its_own_column_and_group_and_cannot_open_with_gaps():
    study = make_design({"advice_column": "advice_weak", "item_group": "hard"}, items=3, kind="simulated")
    hard = study.items.filter(group="hard")
    walker, _ = take(study)
    given = {item.name: item.other_advice["advice_weak"] for item in hard}
    assert dict(walker.participant.trials.values_list("item", "advice")) == given
    assert obstacles(study) == []
    edit(study, hard.filter(name__endswith="2"), other_advice={})
    assert obstacles(study) == [
        "Advice in the column 'advice_weak', for the arm 'arm-0'. The item generated-test-hard-2 is without"
    ]


def test_generated_items_keep_a_real_study_from_opening():
    assert obstacles(make_design()) == ["Items of your own, in place of the generated ones"]


@pytest.mark.parametrize(
    ("study", "arm", "reason"),
    [
        ({}, {"timing": "together"}, "no first answer for the bonus to score"),
        ({"bonus_rule": "none"}, {"timing": "together", "withhold": "agrees"}, "advice to agree with"),
        ({"bonus_rule": "none"}, {"timing": "together", "policy": RESPONSIVE}, "its policy to use"),
        ({}, {"timing": "never", "explanation": "text"}, "none to explain"),
        ({}, {"display": "none", "explores": True}, "nothing to change"),
        ({}, {"explanation": "text", "noise": 0.4}, "would then contradict"),
        ({}, {"explanation": "text", "explanation_column": "explanation_image_a"}, "begins with 'explanation'"),
        ({}, {"word_bands": [[80, "a"], [60, "b"]]}, "rising percentages"),
        ({}, {"note": "{nobody}"}, "not a placeholder"),
        ({}, {"options_shown": 2}, "needs a choice"),
        ({"protocol": short_protocol(answer_format="estimate")}, {"display": "words"}, "which an estimate lacks"),
        ({"protocol": short_protocol(answer_format="estimate"), "bonus_rule": "proper"}, {}, "scores confidence"),
        ({"protocol": short_protocol(conditions_vary="by_trial")}, {"feedback": "block"}, "holds every arm"),
        ({"protocol": short_protocol(block(item_group="a"))}, {"item_group": "b"}, "to the arms or to the blocks"),
        ({"protocol": short_protocol(block(gives_advice=False), conditions_vary="by_block")}, {}, "none of the cond"),
    ],
)
def test_a_combination_that_makes_no_sense_has_its_reason(study, arm, reason):
    [found] = conflicts(Study(**study), [Arm(name="a", **arm)])
    assert reason in found


def test_a_built_in_question_can_be_switched_off():
    ratings = USUAL["ratings"] | {"without": ["trust", "helpfulness"]}
    problems = USUAL["problems"] | {"without": ["problem"]}
    walker = enter(make_design(items=1, protocol=short_protocol(block(), ratings, problems))).go_to("ratings")
    assert "trust" not in walker.page.text
    walker.submit(perceived_accuracy=50)
    feedback = walker.participant.feedback
    assert (feedback.perceived_accuracy, feedback.trust, walker.participant.page) == (0.75, None, "debrief")
