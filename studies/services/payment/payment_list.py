"""Everyone who has earned pay or credit, by the id that their recruiter knows, as a file for whoever pays them."""

import csv
import io

from analysis.errors import InputError
from studies.models import Study
from studies.models.study import Recruitment
from studies.protocol.wording.money import units
from studies.services.access import Visitor
from studies.services.audit import log_action
from studies.services.payment.bonuses import STANDINGS, bonuses_of

HEADER = ["id", "pseudonym", "course_credits", "currency", "base_pay", "bonus", "total", "bonus_state"]


def has_payment_list(study: Study) -> bool:
    """Prolific pays the reward itself, and a second route for its bonuses could pay them twice."""
    return study.recruitment != Recruitment.PROLIFIC and not study.is_simulated


def payment_list(study: Study, user: Visitor | None) -> str:
    """A bonus is stored with the last trial, even if it is zero, so it marks everyone who is owed anything."""
    if not has_payment_list(study):
        raise InputError("Only a real study that does not recruit on Prolific has a payment list.")
    rows = bonuses_of(study).values_list("pk", "participant__platform_id", "participant__pseudonym", "cents")
    owed = [(*row, standing) for standing, which in STANDINGS.items() for row in rows.filter(which)]
    file, base = io.StringIO(), study.base_pay_cents
    writer = csv.writer(file)
    writer.writerow(HEADER)
    for _, platform_id, pseudonym, cents, standing in sorted(owed):
        amounts = map(units, (base, cents, base + cents))
        writer.writerow([_text(platform_id or pseudonym), pseudonym, study.credits, study.currency, *amounts, standing])
    log_action(study, user, f"Downloaded the payment list, with {len(owed):,} of the participants")
    return file.getvalue()


def _text(cell: str) -> str:
    """An id comes from a link, and a spreadsheet would run one that looks like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
