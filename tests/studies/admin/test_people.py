import pytest

from studies.models import PageAnswers, Role
from studies.services.design.procedure import editing_procedure
from tests.support.factories import make_member, make_participant


@pytest.mark.parametrize(
    ("role", "is_superuser", "reads_it"),
    [(Role.VIEWER, False, False), (Role.OWNER, False, False), (Role.OWNER, True, True)],
)
def test_a_persons_page_shows_their_answers_and_free_text_only_with_the_permission(
    client, study, at, role, is_superuser, reads_it
):
    mood = {"kind": "likert", "name": "mood", "text": "How was it?", "options": ["Dull", "Thrilling"]}
    why = {"kind": "text", "name": "why", "text": "Why?"}
    with editing_procedure(study, None) as procedure:
        procedure.add({"kind": "questions", "name": "views", "questions": [mood, why]}, "done")
    person = make_participant(study, trials=2)
    person.trials.update(block="trials", advice_text="Odd, fairly sure")
    PageAnswers.objects.create(participant=person, page="views", values={"mood": 2, "why": "I am Ada"})
    client.force_login(make_member(study, role, is_superuser=is_superuser))
    page = client.get(at("participant", person.pseudonym)).text
    assert "2: Thrilling" in page and "Odd, fairly sure" in page and "First choice" not in page
    assert ("I am Ada" in page) == reads_it
