import hashlib
import io
import json
import zipfile

import polars as pl
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from analysis.errors import InputError
from analysis.settings import Settings
from analysis.summary import describe
from analysis.tables.trial_table import read_trials
from studies.models import Demographics, Feedback, Item, PageAnswers, Role, Trial
from studies.services.data.dataset import data_marker, load_trials
from studies.services.data.export_tables import Export
from studies.services.data.trial_import import store_trials
from studies.services.design.editing import update_plan
from studies.services.design.status import set_status
from studies.services.design.study_file import import_study
from studies.services.monitoring.review import exclude_participant
from tests.support.api import add_image
from tests.support.deposits import AGREES, everything_in, run_python, unpacked
from tests.support.designs import block, make_design, short_protocol, take
from tests.support.factories import make_member, make_participant, make_study
from workers.models import Job, Result
from workers.services.deposit.package import write_deposit
from workers.services.deposit.statement import Statement
from workers.services.jobs import study_settings

pytestmark = pytest.mark.django_db


def deposit(study, **stated):
    file = io.BytesIO()
    write_deposit(study, Statement(**stated), None, file)
    return file.getvalue()


def table(folder, name):
    [path] = folder.glob(f"data/*-{name}_data.csv")
    return pl.read_csv(path, infer_schema=False)


def found_in(content, texts):
    return {text for _, each in everything_in(content) for text in texts if text.encode() in each}


@pytest.fixture
def norming():
    """The quickest study to deposit, since it has no report."""
    study = make_study(items=4, slug="first_try-2", advice_source="none")
    Trial.objects.create(participant=make_participant(study), position=1, item="item-0", label=0, response_1=-40)
    return study


def add_summary(study):
    """A current result without its report, which is enough for whatever is refused."""
    settings = study_settings(study)
    job = Job.objects.create(study=study, settings=settings.model_dump(), state="done")
    summary = describe(load_trials(study), settings).model_dump(mode="json")
    return Result.objects.create(job=job, data_marker=data_marker(study), summary=summary)


def test_the_button_and_the_command_give_the_same_deposit(client, norming, tmp_path):
    stated = {"authors": "Zoë <b>One</b>\r\n\r\n[Two](http://example.org)", "description": "# It\r\nworked"}
    client.force_login(editor := make_member(norming, Role.EDITOR))
    reply = client.post(reverse("lab:deposit", args=[norming.slug]), stated | {"licence": "CC0-1.0"})
    options = ["--author=Zoë <b>One</b>", "--author=[Two](http://example.org)", "--description=# It\nworked"]
    call_command("deposit", norming.slug, tmp_path / "made.zip", *options, "--licence=CC0-1.0")
    one, other = unpacked(reply.getvalue(), tmp_path / "a"), unpacked((tmp_path / "made.zip").read_bytes(), tmp_path)
    for name in ("README.md", "dataset_description.json", "materials/printout.html"):
        assert (one / name).read_text() == (other / name).read_text()
    readme, described = (one / "README.md").read_text(), json.loads((one / "dataset_description.json").read_text())
    assert "Zoë \\<b\\>One\\</b\\>; \\[Two\\](http://example.org)\n\n\\# It\nworked" in readme
    assert "no report or analysis" in readme and "no preregistration" in readme and "imulated" not in readme
    assert (described["author"][0]["name"], "/zero/" in described["license"]) == ("Zoë <b>One</b>", True)
    assert table(one, "trials")["response_1"].to_list() == ["-0.4"]
    logged = norming.audit_entries.values_list("username", "action")
    assert set(logged) == {(name, "Made a deposit without the stimuli") for name in (editor.username, "")}


def test_the_command_overwrites_only_when_told_and_a_failure_leaves_nothing(norming, tmp_path):
    (file := tmp_path / "old.zip").write_text("Earlier")
    for arguments, message in [
        ([norming.slug, file], "--overwrite"),
        ([norming.slug, tmp_path], "Name a file"),
        ([norming.slug, tmp_path / "absent/new.zip"], "Name a file"),
        ([norming.slug, file, "--overwrite", "--author= "], "each with a name"),
        ([make_study().slug, file, "--overwrite"], "no trials"),
    ]:
        with pytest.raises(CommandError, match=message):
            call_command("deposit", *arguments)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Earlier"]
    call_command("deposit", norming.slug, file, "--overwrite")
    assert zipfile.is_zipfile(file) and list(tmp_path.iterdir()) == [file]


def test_stimuli_go_in_only_if_staff_say_so_and_kept_back_items_never(norming, tmp_path):
    image, fields, text, kept = norming.items.all()
    picture = add_image(image)
    Item.objects.filter(pk=fields.pk).update(kind="fields", fields=[["Planted name", "Planted value"]])
    Item.objects.filter(pk=text.pk).update(
        text="Planted text",
        question="Planted question",
        explanations={"explanation": "Planted reason", "highlights": ["Planted text"]},
        extra={"source": "Planted source", "row_id": "7", "=sum": "1"},
    )
    Item.objects.filter(pk=kept.pk).update(name="Kept name", text="Kept text", is_kept_back=True)
    planted = {f"Planted {each}" for each in ("name", "value", "text", "question", "reason", "source")}
    for shares in (False, True):
        content = deposit(norming, shares_stimuli=shares)
        assert found_in(content, {*planted, "Kept name", "Kept text"}) == (planted if shares else set())
        assert any(each == picture for _, each in everything_in(content)) == shares
        folder = unpacked(content, tmp_path / str(shares))
        printout = (folder / "materials/printout.html").read_text()
        assert ('src="stimuli/1.jpg"' in printout) == shares and '="/' not in printout
        with (folder / "materials/study-file.zip").open("rb") as file:
            assert import_study(file, None, f"copy-{shares}".lower()).items.filter(is_kept_back=False).count() == 3
    assert norming.items.get(pk=text.pk).text == "Planted text"
    image.image.storage.delete(image.image.name)
    with pytest.raises(InputError, match="picture is missing"):
        deposit(norming, shares_stimuli=True)


def test_a_report_that_is_not_of_the_data_is_refused_with_what_to_do(client):
    def refusal():
        with pytest.raises(InputError) as raised:
            deposit(study)
        return str(raised.value)

    study = make_study(arms=("a", "b"))
    people = [make_participant(study, trials=3, arm=arm) for arm in list(study.arms.all()) * 2]
    assert "not been analysed yet" in refusal() and "hacal retrain" in refusal()
    result = add_summary(study)
    del result.summary["comparison"]["effects"][0]["adjusted_for"]
    result.save()
    assert "earlier release" in refusal()
    exclude_participant(people[0], "Fast", None)
    assert "data has changed" in refusal()
    client.force_login(make_member(study))
    page = reverse("lab:deposit", args=[study.slug])
    assert "data has changed" in client.get(page).text
    refused = client.post(page, {"authors": "Typed once"}).text
    assert refused.count("data has changed") == 1 and "Typed once" in refused
    study.pooled_with.add(make_study(slug="pilot"))
    assert "also covers the trials of pilot" in refusal()
    assert not study.audit_entries.filter(action__contains="deposit").exists()


@pytest.mark.parametrize("column", ["age", "country", "email"])
def test_a_report_that_is_split_by_something_withheld_is_refused(column):
    study = make_study(arms=(), analysis_settings=Settings(by=column).model_dump())
    rows = [f"w{n},1,-0.2,0.5,0.4,{20 + n},{'UK' if n else 'Tuvalu'}{n % 4},{n}@example.org" for n in range(20)]
    log = "\n".join(["participant,label,response_1,advice,response_2,age,country,email", *rows])
    store_trials(study, read_trials(log.encode(), "log.csv", scale="signed"))
    add_summary(study)
    with pytest.raises(InputError, match=f"split by '{column}'"):
        deposit(study)


def test_a_change_while_the_zip_is_made_is_refused(norming, monkeypatch):
    batches, file = Export._batches, io.BytesIO()

    def with_a_late_arrival(export):
        yield from batches(export)
        make_participant(norming)

    monkeypatch.setattr(Export, "_batches", with_a_late_arrival)
    with pytest.raises(InputError, match="changed while"):
        write_deposit(norming, Statement(), None, file)
    assert not file.getvalue()


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_nothing_private_is_in_any_file_of_a_preregistered_study(run, tmp_path):
    why = {"kind": "questions", "name": "own", "questions": [{"kind": "text", "name": "why", "text": "PLANTEDfull?"}]}
    codes = {f"code_{name}": f"PLANTED{name}" for name in ("completed", "no_consent", "failed_check", "full")}
    study = make_design(
        {"name": "=plain"},
        {"name": "explained", "explanation": "text"},
        {"name": "words", "display": "words"},
        protocol=short_protocol(block(), why, "problems"),
        status="draft",
        title="Planted title",
        texts={"finished": "Your code is PLANTEDcompleted."},
        return_url="https://example.org/planted-return?id={id}",
        **codes,
    )
    for item in study.items.all():
        Item.objects.filter(pk=item.pk).update(
            kind="text", text="Planted stimulus", extra={}, explanations={"explanation": "Planted explanation"}
        )
    update_plan(study, exclude=["unfinished"], contrasts=[{"arms": ["=plain"], "against": ["explained", "words"]}])
    set_status(study, "open", None)
    for seed in range(14):
        take(study, seed)
    people = list(study.participants.all())
    for person in people:
        Demographics.objects.create(participant=person, age=87.125 if person == people[5] else 21, sex="male")
    exclude_participant(people[0], "Planted exclusion", None)
    study.participants.filter(pk=people[1].pk).update(state="active")
    people[1].bonus.delete()
    Feedback.objects.update(problem="Planted problem")
    PageAnswers.objects.update(values={"why": "Planted answer"})
    Trial.objects.update(started_at="2019-03-04T05:06:07Z", response_1_at="2019-03-04T05:06:07Z")
    study.participants.update(entered_at="2019-03-04T05:06:07Z", consented_at="2019-03-04T05:06:07Z")
    assert run(study).state == "done"

    ids = {text for each in people for text in (each.platform_id, each.submission_id, each.pseudonym, each.token)}
    private = {*ids, *codes.values(), people[0].platform_study_id, str(study.deck_seed), "planted-return", "05:06"}
    private |= {"87.125", "Planted exclusion", "Planted problem", "Planted answer"}
    public, stimuli = {"Planted title"}, {"Planted stimulus", "Planted explanation"}
    assert found_in(deposit(study, shares_stimuli=True), private | public | stimuli) == public | stimuli
    content = deposit(study)
    assert found_in(content, private | public | stimuli) == public
    # The search does see the words of a figure.
    assert any(name.endswith("(stream)") and b"explained" in each for name, each in everything_in(content))

    folder = unpacked(content, tmp_path)
    digest = hashlib.sha256((folder / "documentation/preregistration.html").read_bytes()).hexdigest()
    assert digest == study.registration.sha256 and digest in (folder / "README.md").read_text()
    assert (table(folder, "participants").height, table(folder, "excludedTrials").height) == (12, 8)
    [planned] = json.loads((folder / "results/results.json").read_text())["confirmatory"]["effects"]
    printed = run_python(folder)
    assert AGREES in printed and planned["name"] in printed and f"{-planned['estimate']:.6g}" in printed


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_an_imported_study_is_deposited_without_a_design_or_its_private_columns(run, tmp_path):
    header = "participant,label,choice_1,advice_choice,choice_2,email"
    rows = [f"planted-{n % 6},A,{'ABC'[n % 3]},A,{'AB'[n % 5 == 0]},{n % 6}@planted.example" for n in range(30)]
    study = make_study(arms=())
    log = read_trials("\n".join([header, *rows]).encode(), "log.csv", where=["participant!=planted-0"])
    store_trials(study, log)
    assert run(study).state == "done"
    content = deposit(study, shares_stimuli=True)
    assert not found_in(content, ["planted"])
    folder = unpacked(content, tmp_path)
    assert not (folder / "materials").exists() and "were collected elsewhere" in (folder / "README.md").read_text()
    assert AGREES in run_python(folder)
