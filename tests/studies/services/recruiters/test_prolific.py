import pytest
from django.utils import timezone

from analysis.errors import InputError
from studies.models import Bonus, Demographics
from studies.services.data.dataset import load_trials
from studies.services.participation.erasure import erase_participant
from studies.services.payment.bonuses import bonuses_due
from studies.services.recruiters.prolific import import_export, status_differences
from studies.services.recruiters.prolific_export import read_prolific_export
from tests.support.factories import make_participant
from tests.support.uploads import digest_in, send

HEADER = "Submission id,Participant id,Status,Highest education level completed,Age,Sex,Nationality\n"


def row(person, status="APPROVED", answers="DATA_EXPIRED,30,Male,Peru"):
    return f"{person.submission_id},{person.platform_id},{status},{answers}\n"


def imported(study, text):
    return import_export(study, read_prolific_export(text.encode(), "export.csv")[0].checked(), None)


def answers(person):
    return Demographics.objects.filter(participant=person).values_list("education", "age", "sex").first()


def test_the_dry_run_stores_nothing_and_the_import_only_fills_gaps(client, owner, study, at):
    told_us, silent = make_participant(study), make_participant(study)
    Demographics.objects.create(participant=told_us, age=41)
    table = HEADER + row(told_us, answers="Don’t know / not applicable,40,Female,Peru")
    table += row(silent, "AWAITING REVIEW", "Doctorate degree (PhD/other),DATA EXPIRED,Prefer not to say,Peru")
    files = {"table": table.encode()}
    dry_run = send(client, at("prolific"), files)
    assert (answers(told_us), answers(silent)) == ((None, 41, None), None)
    send(client, at("prolific"), files, confirm=digest_in(dry_run))
    assert (answers(told_us), answers(silent)) == ((1, 41, "female"), (8, None, None))
    again = imported(study, table)
    assert (again.matched, again.statuses, again.demographics) == (2, {}, [])


@pytest.mark.parametrize("header", ["session_id,participant_id,status,age,Sex", "x,PROLIFIC_PID,Status,Age,Sex"])
def test_older_and_renamed_headers_are_read(study, header):
    person = make_participant(study, platform_id="ab" * 12)
    imported(study, f"{header}\n{'c' * 24},{'AB' * 12},approved,30,Male")
    assert answers(person) == (None, 30, "male")


def test_our_status_and_prolifics_stay_apart_and_differences_are_listed(client, owner, study, at):
    timed_out, unfinished, agreed = (
        make_participant(study, state=state) for state in ("completed", "active", "completed")
    )
    returned, objected = make_participant(study, state="active"), make_participant(study, finished_at=timezone.now())
    erase_participant(objected)
    rows = [row(timed_out, "TIMED-OUT"), row(unfinished), row(agreed), row(returned, "RETURNED"), row(objected)]
    imported(study, HEADER + "".join(rows))
    assert list(status_differences(study).values_list("pk", "state", "platform_status")) == [
        (timed_out.pk, "completed", "TIMED-OUT"),
        (unfinished.pk, "active", "APPROVED"),
    ]
    assert timed_out.platform_id in client.get(at("prolific")).text


@pytest.mark.parametrize("cells", ["CONSENT_REVOKED," * 3 + "CONSENT_REVOKED", ",,,CONSENT REVOKED"])
def test_revoked_consent_clears_demographics_and_leaves_the_person_out_for_good(client, owner, study, at, cells):
    person = make_participant(study, trials=3)
    Demographics.objects.create(participant=person, age=41)
    imported(study, HEADER + row(person, "RETURNED", cells))
    imported(study, HEADER + row(person))
    assert (answers(person), len(load_trials(study))) == (None, 0)
    assert "1 person has revoked consent" in client.get(at("prolific")).text


def test_an_import_does_not_bring_back_an_erased_person(study):
    erase_participant(person := make_participant(study))
    imported(study, HEADER + row(person))
    assert answers(person) is None


def test_clashing_rows_are_listed_and_the_rest_go_ahead(study):
    retook, disputed, mismatched = (make_participant(study, submission_id=letter * 24) for letter in "abc")
    table = HEADER + row(retook) + row(retook, "RETURNED", ",99,,").replace("a" * 24, "d" * 24)
    table += row(disputed) + row(disputed, "REJECTED") + row(mismatched).replace("c" * 24, "e" * 24)
    matching = imported(study, table + f"{'f' * 24},{'9' * 24},APPROVED,,,,\n{'f' * 24},{'8' * 24},RETURNED,,,,")
    assert (matching.matched, answers(retook), answers(disputed)) == (1, (None, 30, "male"), None)
    causes = ["rows that disagree", "another submission id", "never entered"]
    assert all(cause in line for line, cause in zip(matching.for_review, causes, strict=True))


def test_an_odd_cell_is_named_and_holds_up_nothing(client, owner, study, at):
    revoked, odd = make_participant(study), make_participant(study)
    files = {"table": (HEADER + row(revoked, answers=",CONSENT_REVOKED,,") + row(odd, answers=",old,Male,")).encode()}
    dry_run = send(client, at("prolific"), files)
    assert "Row 3, column Age" in dry_run.text
    send(client, at("prolific"), files, confirm=digest_in(dry_run))
    assert (study.participants.get(consent_revoked=True), answers(odd)) == (revoked, (None, None, "male"))


def test_consent_revoked_under_another_submission_id_is_revoked(client, owner, study, at):
    person = make_participant(study, trials=3, submission_id="a" * 24)
    imported(study, HEADER + row(person, "RETURNED", ",CONSENT_REVOKED,,").replace("a" * 24, "b" * 24))
    assert len(load_trials(study)) == 0
    assert "1 person has revoked consent" in client.get(at("prolific")).text


@pytest.mark.parametrize("state", ["declined", "active", "turned_away"])
def test_nothing_but_the_status_is_kept_of_someone_who_never_consented(study, state):
    person = make_participant(study, state=state, arm=None)
    imported(study, HEADER + row(person, "RETURNED"))
    assert (answers(person), study.participants.get().platform_status) == (None, "RETURNED")


@pytest.mark.parametrize(
    "statuses", [("ACTIVE", "APPROVED"), ("AWAITING REVIEW", "RETURNED"), ("REJECTED", "APPROVED"), ("ACTIVE", "NEW")]
)
def test_the_later_status_stands_whichever_file_is_imported_last(study, statuses):
    for order in (statuses, statuses[::-1]):
        person = make_participant(study)
        for status in order:
            imported(study, HEADER + row(person, status))
        assert study.participants.get(pk=person.pk).platform_status == statuses[1]


def test_a_finisher_whom_no_export_lists_is_flagged_and_their_bonus_held(client, owner, study, at):
    listed, absent = make_participant(study), make_participant(study)
    for person in (listed, absent):
        Bonus.objects.create(participant=person, cents=10)
    assert absent.pseudonym in imported(study, HEADER + row(listed)).for_review[0]
    ready, held = bonuses_due(study)
    assert ([owed.participant for owed in ready], [owed.participant for owed in held]) == ([listed.pk], [absent.pk])
    assert list(status_differences(study)) == [absent]
    assert "Not listed" in client.get(at("prolific")).text
    imported(study, HEADER + row(absent))
    assert (len(bonuses_due(study)[0]), list(status_differences(study))) == (2, [])


def test_undocumented_columns_are_used_where_they_can_be_read(study):
    text = "Participant id,Socioeconomic status,Computer programming\na,7,Yes\nb,Upper middle,Python"
    table, notes = read_prolific_export(text.encode(), "export.csv")
    assert table.checked().select("socioeconomic_status", "programming").rows() == [(7, "yes"), (None, None)]
    assert "passed over: 2" in notes[0]


def test_another_studys_export_is_refused(study):
    with pytest.raises(InputError, match="No row of this file"):
        imported(study, HEADER + row(make_participant(study, is_preview=True)))
