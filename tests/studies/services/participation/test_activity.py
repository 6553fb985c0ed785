import io

import pytest

from studies.models import Trial
from studies.services.data.export_tables import Export, exported_trials
from studies.services.design.study_file import export_study, import_study
from studies.services.screening.flags import flags
from tests.support.factories import make_study
from tests.support.survey import edit
from tests.support.walk import enter

COLUMNS = ("away_ms", "copies", "answers_without_input")
NOTICED = {"away_ms": "1500", "copies": "1", "answers_without_input": "1"}


@pytest.fixture
def study(db):
    return make_study(items=3, texts={"consent": "Our own words."})


def noticed(walker):
    return list(walker.participant.trials.order_by("position").values_list(*COLUMNS))


def test_what_is_noticed_adds_up_over_a_trial_and_is_flagged_and_exported_but_excludes_nobody(study):
    walker, plain = enter(study).go_to("trials"), enter(study).finish()
    form = walker.page.filled(**NOTICED)
    for _ in range(2):
        walker.post(form)
    walker.finish(**NOTICED)
    assert noticed(walker) == [(3000, 2, 2)] * 3 and noticed(plain) == [(None, None, None)] * 3
    assert flags(study, study.participants.all()) == {
        walker.participant.pk: [
            "Left the page in 3 trials",
            "Copied 3 questions",
            "6 answers with no click, tap or key",
        ]
    }
    exported = list(Export(study, exported_trials(study)).trial_parts())[-1]
    assert exported.height == 6 and exported.select(COLUMNS).sum().row(0) == (9000, 6, 6)
    assert walker.participant.bonus.cents >= 0 and study.participants.analysed().count() == 2


def test_one_interruption_is_stored_but_not_flagged_and_nonsense_loses_no_answer(study):
    walker = enter(study).go_to("trials")
    walker.submit(away_ms="60000", answers_without_input="1")
    walker.finish(away_ms="9" * 30, copies="-1", answers_without_input="x")
    assert noticed(walker)[:2] == [(60_000, None, 1), (None, None, None)]
    assert Trial.objects.finished().count() == 3 and flags(study, study.participants.all()) == {}


@pytest.mark.parametrize("records", [True, False])
def test_it_is_recorded_only_where_the_consent_page_says_so(study, records):
    walker = enter(edit(study, records_activity=records)).finish(**NOTICED)
    assert ("whether a question is copied" in walker.seen[0].text) == records
    assert ("data-records-activity" in walker.seen[0].html) == records == any(noticed(walker)[0])


@pytest.mark.parametrize("records", [True, False])
def test_the_study_file_carries_the_setting_and_the_language(study, records):
    export_study(edit(study, records_activity=records, language="fr"), file := io.BytesIO())
    copy = import_study(file, None, "copy")
    assert (copy.records_activity, copy.language) == (records, "fr")
