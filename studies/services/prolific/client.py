"""Every call to Prolific. Each is sent once: nothing here retries, keeps a connection or follows a redirect."""

import json
import re
import socket
import ssl
from collections.abc import Sequence
from decimal import Decimal
from http.client import HTTPException
from typing import Annotated, Any, TypeVar
from urllib.error import HTTPError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

from django.conf import settings
from pydantic import AliasPath, BaseModel, Field, StringConstraints, ValidationError

from studies.services.recruiters.prolific_ids import PROLIFIC_ID

MOST_BONUSES, MOST_APPROVALS, MOST_MESSAGES = 200, 1000, 200
PAGE_SIZE = 200
# These are raised before anything is sent.
NEVER_CONNECTED = (ConnectionRefusedError, socket.gaierror, ssl.SSLCertVerificationError)

# Ids go into the paths of later calls.
Id = Annotated[str, StringConstraints(pattern=r"^[\w-]{1,64}$")]
Word = Annotated[str, StringConstraints(max_length=64)]
Reply = TypeVar("Reply", bound=BaseModel)


class ProlificError(Exception):
    """The message is fit to show: it holds neither the token nor anyone's id."""


class NotDone(ProlificError):
    """Prolific refused the call, or was never reached. So the call had no effect."""

    def __init__(self, message: str, status: int = 0, named_ids: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.status, self.named_ids = status, named_ids


class NoClearReply(ProlificError):
    """The call may or may not have had its effect."""


class Code(BaseModel):
    code: str | None = None


class StudyReply(BaseModel):
    id: Id
    status: Word = "UNKNOWN"
    external_study_url: str | None = None
    reward: float | None = None
    total_available_places: float | None = None
    completion_codes: list[Code] | None = None


class CostReply(BaseModel):
    currency: str = Field("", validation_alias=AliasPath("rewards", "rewards", "currency"), max_length=3)


class SubmissionRow(BaseModel):
    id: Id
    participant_id: Id
    status: Word


class SubmissionsPage(BaseModel):
    results: list[SubmissionRow]
    next_href: str | None = Field(None, validation_alias=AliasPath("_links", "next", "href"))


class SubmissionReply(BaseModel):
    id: Id
    bonus_payments: list[float] | None = None


class Quote(BaseModel):
    """In cents, although the request is in dollars or pounds."""

    id: Id
    amount: Decimal
    fees: Decimal = Decimal(0)
    vat: Decimal = Decimal(0)
    total_amount: Decimal


def is_connected() -> bool:
    return bool(settings.PROLIFIC_TOKEN)


def create_draft(draft: dict[str, Any]) -> StudyReply:
    return _read(StudyReply, _call("studies/", draft))


def get_study(study_id: str) -> StudyReply:
    return _read(StudyReply, _call(f"studies/{study_id}/"))


def get_currency(study_id: str) -> str:
    """Only a study's cost names the currency of its reward and bonuses."""
    return _read(CostReply, _call(f"studies/{study_id}/cost/")).currency.upper()


def list_submissions(study_id: str) -> list[SubmissionRow]:
    # Oldest first, so that someone who starts while we read moves nobody to a page that we have passed.
    query = urlencode({"study": study_id, "ordering": "started_at", "page_size": PAGE_SIZE})
    rows: dict[str, SubmissionRow] = {}
    asked = set()
    while query:
        if query in asked:
            raise NoClearReply("Prolific's pages of submissions go round in a circle.")
        asked.add(query)
        page = _read(SubmissionsPage, _call(f"submissions/?{query}"))
        rows |= {row.id: row for row in page.results}
        # Only the query is taken from the link, so that the token never goes to another host.
        query = urlsplit(page.next_href or "").query
    return list(rows.values())


def bonuses_paid(submission_id: str) -> list[int]:
    """In cents. A payment shows here only after a delay."""
    reply = _read(SubmissionReply, _call(f"submissions/{submission_id}/"))
    return [round(cents) for cents in reply.bonus_payments or []]


def approve(submission_ids: Sequence[str]) -> None:
    _call("submissions/bulk-approve/", {"submission_ids": list(submission_ids)})


def send_message(study_id: str, participant_ids: Sequence[str], text: str) -> None:
    _call("messages/bulk/", {"ids": list(participant_ids), "body": text, "study_id": study_id})


def demographic_export(study_id: str) -> bytes:
    # A study allows only two different selections of filters, ever. So ours never varies.
    return _call(f"studies/{study_id}/demographic-export/", {"filters": []})


def quote_bonuses(study_id: str, lines: str) -> Quote:
    """Pays nothing. The lines are `ID,0.21`, in dollars or pounds: cents would pay 100 times too much."""
    return _read(Quote, _call("submissions/bonus-payments/", {"study_id": study_id, "csv_bonuses": lines}))


def pay_bonuses(quote_id: str) -> None:
    """Pays everyone in the quote, again each time it is called. Only `payouts.send` may call it."""
    _call(f"bulk-bonus-payments/{quote_id}/pay/", {})


class NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        return None


def _call(path: str, body: dict[str, Any] | None = None) -> bytes:
    """A POST if there is a body, and otherwise a GET."""
    if not re.fullmatch(r"[!-~]+", settings.PROLIFIC_TOKEN):
        raise NotDone("HACAL_PROLIFIC_TOKEN does not hold a token. Copy it from Prolific again.")
    headers = {
        "Authorization": f"Token {settings.PROLIFIC_TOKEN}",
        "Content-Type": "application/json",
        "User-Agent": "HACAL",
    }
    request = Request(f"{settings.PROLIFIC_URL}/{path}", None if body is None else json.dumps(body).encode(), headers)
    try:
        with build_opener(NoRedirects).open(request, timeout=settings.PROLIFIC_TIMEOUT_SECONDS) as reply:
            return bytes(reply.read())
    except HTTPError as reply:
        raise _refusal(reply) from None
    except (OSError, HTTPException) as error:
        if isinstance(getattr(error, "reason", None), NEVER_CONNECTED):
            raise NotDone("Prolific could not be reached.") from None
        raise NoClearReply("Prolific did not reply.") from None


def _refusal(reply: HTTPError) -> ProlificError:
    """Only Prolific's own word shows that nothing was done. A proxy may fail after it has passed a call on."""
    try:
        with reply:
            error = json.load(reply)
        detail = str(error.get("error", error)["detail"])
    except (OSError, HTTPException, ValueError, LookupError, TypeError, AttributeError):
        detail = ""
    if not detail or not 400 <= reply.code < 500 or reply.code == 408:
        return NoClearReply(f"Prolific failed, with status {reply.code}.")
    if reply.code == 401:
        return NotDone("Prolific does not accept the token in HACAL_PROLIFIC_TOKEN.", reply.code)
    shown = PROLIFIC_ID.sub("[an id]", detail.replace(settings.PROLIFIC_TOKEN, "[the token]"))[:300]
    return NotDone(f"Prolific refused, with status {reply.code}: {shown}", reply.code, PROLIFIC_ID.findall(detail))


def _read(kind: type[Reply], content: bytes) -> Reply:
    try:
        return kind.model_validate_json(content)
    except ValidationError:
        raise NoClearReply("Prolific's reply is not in the form that its documentation gives.") from None
