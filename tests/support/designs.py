"""Studies of any design, with generated items, and simulated people who take them without a server."""

from analysis.simulation import POPULATIONS
from studies.bots.bot import Bot
from studies.models import Arm, Participant
from studies.models.study import default_protocol
from studies.protocol.checks.conflicts import conflicts
from studies.services.items.generated.pool import add_generated_items
from studies.services.participation.storage.design_cache import design_of
from tests.support.factories import make_study
from tests.support.survey import pass_seconds
from tests.support.walk import enter

USUAL = {page["name"]: page for page in default_protocol()["pages"]}
LIKERT = {"kind": "likert", "options": ["Low", "Middling", "High"]}


def block(name="trials", **settings):
    return {"kind": "trials", "name": name} | settings


def short_protocol(*pages, **settings):
    """The pages that every protocol needs, around these. A name stands for the usual page."""
    between = [USUAL[page] if isinstance(page, str) else page for page in pages or [block()]]
    stored = [*(USUAL[name] for name in ("consent", "advice", "bonus")), *between, USUAL["debrief"]]
    return default_protocol() | {"pages": stored, "assign_after": "bonus"} | settings


def make_design(*arms, items=8, **fields):
    """An open study. Each arm is a dictionary of its settings, and the first is the baseline."""
    study = make_study(arms=[], **{"protocol": short_protocol(), "bonus_rule": "second_answer"} | fields)
    for place, settings in enumerate(arms or [{}]):
        Arm.objects.create(study=study, **{"name": f"arm-{place}", "is_baseline": place == 0} | settings)
    assert conflicts(study, list(study.arms.all())) == []
    add_generated_items(study, None, items)
    return study


def take(study, seed=0, population="under-use", before_each=lambda walker, form: None):
    """A simulated person takes the whole study. Returns their browser and the bot."""
    walker, bot = enter(study), Bot(design_of(study), POPULATIONS[population], [seed])
    while form := bot.reply(walker.page.html):
        if bot.wait_seconds:
            pass_seconds(Participant.objects.filter(token=walker.path.split("/")[3]), bot.wait_seconds)
        before_each(walker, form)
        walker.post(form)
    assert bot.finished, bot.last_heading
    return walker, bot
