import pytest

from studies.models import Study
from studies.models.study import default_protocol
from studies.protocol.spec import parse_protocol
from studies.services.design.procedure import Procedure
from tests.support.uploads import FormValues, form_at

pytestmark = pytest.mark.usefixtures("owner")

GRID = {"kind": "grid", "name": "Trust", "statements": "It helps\nIt misleads (R)", "points": "No\nMaybe\nYes"}


def pages():
    return {page.name: page for page in parse_protocol(Study.objects.get().protocol).pages}


@pytest.fixture
def press(client, at):
    return lambda action: client.post(at("procedure"), {"action": action}, follow=True).text


@pytest.fixture
def question(at, fill):
    """The address of the editor for a questionnaire's questions. It starts with a grid of two."""
    assert not fill(at("questionnaire"), page_name="views", scale="trust", **GRID)
    return at("question") + "?page=views"


def test_blocks_are_added_copied_moved_and_removed_and_a_second_press_changes_nothing(client, at, fill, press):
    opened = form_at(client, at("block")) | {"title": "Hard ones", "trials": "2", "feedback": "block"}
    assert not fill(at("block"), opened) and not fill(at("block"), opened)
    assert "already a page called 'block_2'" in fill(at("block"), opened, title="A colleague's")
    assert not fill(at("block") + "?like=block_2") and not fill(at("block") + "?training")
    for _ in range(2):
        press("move block_3 training_1")
        press("remove block_2")
    assert list(pages())[6:11] == ["practice", "training_1", "block_3", "trials", "done"]
    assert (pages()["block_3"].title, pages()["block_3"].trials, pages()["training_1"].is_training) == (
        "Hard ones",
        2,
        True,
    )
    assert "last cannot be training" in press("move training_1 trials")


def test_two_editors_of_one_block_lose_nothing(client, at, fill):
    path = at("block") + "?name=trials"
    opened = form_at(client, path)
    assert not fill(path, title="Theirs", trials="3") and not fill(at("block") + "?training")
    assert not fill(at("question") + "?page=trials", text="How hard?", kind="slider")
    assert "Someone else changed this" in fill(path, opened, title="Mine")
    assert not fill(path, opened, feedback="trial")
    block = pages()["trials"]
    assert (block.title, block.trials, block.feedback, block.question.text) == ("Theirs", 3, "trial", "How hard?")
    assert list(pages())[7:9] == ["training_1", "trials"]


def test_each_built_in_page_goes_off_and_comes_back_to_its_place(press):
    assert "Switch off the check first" in press("remove instructions")
    optional = ["check", "instructions", "belief", "practice", "done", "ratings", "about_you", "problems"]
    for name in optional:
        press(f"remove {name}")
    assert list(pages()) == ["consent", "advice", "bonus", "trials", "debrief"]
    for name in optional * 2:
        press(f"switch_on {name}")
    assert Study.objects.get().protocol == default_protocol()


def test_a_built_in_question_is_switched_off_and_two_editors_both_count(client, at, fill):
    path = at("built_in") + "?name=about_you"
    opened = form_at(client, path)
    assert not fill(path, opened, sex=[]) and not fill(path, opened, age=[])
    assert pages()["about_you"].without == ("age", "sex")
    assert "How old" not in client.get(path).context["sheets"][0]


@pytest.mark.parametrize(
    ("fields", "stored"),
    [
        ({"kind": "choice", "options": "Red\nBlue", "expected": "blue"}, {"expected": "Blue"}),
        ({"kind": "multiple", "options": "A\n\n B ", "required": []}, {"options": ("A", "B"), "required": False}),
        ({"kind": "slider", "left": "Cold", "reversed": "on"}, {"options": ("Cold", "Completely"), "reversed": True}),
        ({"kind": "number", "low": "-1.5", "decimals": "1"}, {"low": -1.5, "decimals": 1, "options": ()}),
        ({"kind": "text", "scale": "not allowed!", "low": "x"}, {"scale": "", "kind": "text"}),
    ],
)
def test_each_kind_of_question_is_added_once(client, question, fill, fields, stored):
    opened = form_at(client, question) | fields | {"text": "Well?"}
    assert not fill(question, opened) and not fill(question, opened)
    *_, added = questions = pages()["views"].questions
    assert len(questions) == 3 and dict(added).items() >= stored.items()
    before = Study.objects.get().revision
    assert not fill(f"{question}&name={added.name}") and Study.objects.get().revision == before


def test_a_grid_makes_a_scale_whose_points_change_together(question, fill, press):
    assert [(each.name, each.text, each.reversed) for each in pages()["views"].questions] == [
        ("trust_1", "It helps", False),
        ("trust_2", "It misleads", True),
    ]
    assert not fill(question, kind="text", text="Why?", name="why")
    assert not fill(question + "&like=trust_1", text="Choose Yes", scale="", expected="Yes")
    assert not fill(question + "&name=trust_1", points="Never\nSometimes\nAlways", grid="How often?")
    press("move_question views trust_3 trust_2")
    *rows, last = pages()["views"].questions
    assert {(row.options[0], row.grid) for row in rows} == {("Never", "How often?")}
    assert ([row.expected for row in rows], last.name) == (["", "Always", ""], "why")
    assert not fill(question + "&name=trust_1", points="1\n2\n3\n4\nAlways")
    assert {len(row.options) for row in pages()["views"].questions[:3]} == {5}


def test_unsound_questions_are_explained(question, fill, press):
    assert "same range" in fill(question, text="More?", scale="trust")
    assert "Type one of these: A; B" in fill(question, text="Which?", kind="choice", options="A\nB", expected="C")
    assert "already has a question called" in fill(question, text="Again?", name="trust_1")
    press("remove_question views trust_1")
    assert "remove the whole page" in press("remove_question views trust_2")


def test_a_question_that_a_colleague_removed_meanwhile_is_not_lost(client, question, fill, press):
    opened = form_at(client, question + "&name=trust_2")
    press("remove_question views trust_2")
    refused = client.post(question + "&name=trust_2", opened | {"text": "It lies"})
    assert "removed meanwhile" in refused.text and len(pages()["views"].questions) == 1
    assert not fill(question + "&name=trust_2", FormValues(refused.text).values)
    assert pages()["views"].questions[1].text == "It lies"


def test_a_comprehension_question_needs_its_right_answer(client, at, fill):
    path, asked = at("question") + "?page=check", {"text": "What is scored?", "options": "Speed\nAccuracy"}
    assert "required" in fill(path, **asked)
    assert not fill(path, **asked, expected="Accuracy") and not fill(at("built_in") + "?name=check", asks_source=[])
    screens = client.get(at("built_in") + "?name=check").context["sheets"][0]
    assert "What is scored?" in screens and "Who will advise" not in screens


def test_only_workable_places_are_offered():
    procedure = Procedure(default_protocol())
    assert procedure.places_for({"kind": "trials", "name": "more"})[-1] == "trials"
    assert procedure.places_for(procedure.page("debrief")) == ["problems"]


def test_the_answer_format_is_set_up(at, fill):
    assert "must be below the highest" in fill(at("answers"), answer_format="estimate", low="500")
    assert not fill(at("answers"), answer_format="estimate", high="900", unit="kg", steps="Ignored")
    assert not fill(at("answers"), answer_format="choice", confidence="steps", steps="Guess\nSure", shuffle=[])
    plan = parse_protocol(Study.objects.get().protocol)
    assert (plan.answer_format, plan.choice.steps, plan.choice.shuffle) == ("choice", ("Guess", "Sure"), False)
    assert (plan.estimate.high, plan.estimate.unit) == (900, "kg")
