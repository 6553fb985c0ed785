import pytest

from analysis.pipeline import analyse
from analysis.records.context import Flow, StudyContext, ValidationPlan
from analysis.report.build import build_report
from analysis.settings import Settings
from tests.analysis.arm_studies import arm, study


@pytest.fixture(scope="session")
def trained():
    arms = [
        arm(name, preset, 20, seed, task, trials=24)
        for seed, (name, preset, task) in enumerate(
            (name, preset, task) for name, preset in (("baseline", "identity"), ("bold", "paper")) for task in "AB"
        )
    ]
    return analyse(study(*arms), Settings(policy="responsive", randomised=True), lambda share, stage: None)


@pytest.fixture(scope="session")
def context():
    return StudyContext(
        title="A study",
        simulated=True,
        flow=dict.fromkeys(
            ("baseline", "bold"), Flow(assigned=50, completed=36, dropped_out=9, excluded=4, withdrawn=1)
        ),
        cost_cents=250,
        currency="GBP",
    )


@pytest.fixture(scope="session")
def report(trained, context):
    return build_report(trained, context)


@pytest.fixture(scope="session")
def validation(trained, context):
    predictions = {"bold": trained.optimisation.prediction("paper")}
    plan = ValidationPlan(predictions=predictions, planned=72, first_planned=72, finished=72)
    return context.model_copy(update={"validation": plan})
