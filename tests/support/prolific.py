"""A stand-in for Prolific's API on loopback, with its traps. Its people are simulated, and no money moves."""

import csv
import io
import json
import re
import secrets
from collections import defaultdict
from contextlib import suppress
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Lock, Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "stand-in-token-Zq7"
DRAFT_NEEDS = [
    *("name", "description", "external_study_url", "prolific_id_option"),
    *("total_available_places", "estimated_completion_time", "reward"),
]
ROUTES = {
    "draft": "POST studies/",
    "study": r"GET studies/(\w+)/",
    "cost": r"GET studies/(\w+)/cost/",
    "demographics": r"POST studies/(\w+)/demographic-export/",
    "submissions": "GET submissions/",
    "submission": r"GET submissions/(\w+)/",
    "approve": "POST submissions/bulk-approve/",
    "message": "POST messages/bulk/",
    "quote": "POST submissions/bonus-payments/",
    "pay": r"POST bulk-bonus-payments/(\w+)/pay/",
}


class Refusal(Exception):
    pass


def new_id():
    return secrets.token_hex(12)


class Prolific(ThreadingHTTPServer):
    """`faults` maps the name of a route to what goes wrong, once:

    "lost" and "reply lost" drop the connection, before and after the call has had its effect. "held" and "reply held"
    hang in the same two places until `let_go` is set. "502" fails after the effect. Any other number is a refusal.
    Approvals and bonuses show only after `catch_up`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1"
        self.studies, self.submissions, self.quotes, self.selections = {}, {}, {}, defaultdict(set)
        # What each person has really been paid, in cents, whether or not it shows yet.
        self.paid, self.messages, self.background = defaultdict(list), defaultdict(list), []
        self.faults, self.calls, self.holding, self.let_go, self.paying = {}, [], Event(), Event(), Lock()
        self.currency, self.largest_page, self.cents_per_unit = "USD", 20, 100
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *error):
        self.let_go.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A worker that is killed leaves a broken connection."""

    # What happens on Prolific's own site.

    def add_study(self, **fields):
        study = {"id": new_id(), "status": "ACTIVE"} | fields
        self.studies[study["id"]] = study
        return study["id"]

    def add_submission(self, study_id, status="ACTIVE", **fields):
        defaults = {"id": new_id(), "participant": new_id(), "entered_code": None, "bonus_payments": [], "age": "34"}
        submission = defaults | {"study_id": study_id, "status": status} | fields
        self.submissions[submission["id"]] = submission
        return submission

    def link_for(self, submission):
        ids = {"PROLIFIC_PID": "participant", "STUDY_ID": "study_id", "SESSION_ID": "id"}
        link = self.studies[submission["study_id"]]["external_study_url"]
        return re.sub(r"\{\{%(\w+)%\}\}", lambda found: submission[ids[found[1]]], link)

    def enter_code(self, submission, code):
        """The code's actions decide what happens, and its type is only a label."""
        codes = self.studies[submission["study_id"]]["completion_codes"]
        actions = [action["action"] for each in codes if each["code"] == code for action in each["actions"]]
        status = "RETURNED" if "REQUEST_RETURN" in actions else "AWAITING REVIEW"
        submission |= {"entered_code": code, "status": "APPROVED" if "AUTOMATICALLY_APPROVE" in actions else status}

    def catch_up(self):
        while self.background:
            self.background.pop(0)()

    # The API.

    def on_draft(self, body):
        codes = body.get("completion_codes", [])
        missing = [name for name in DRAFT_NEEDS if not body.get(name)]
        returns = [action for code in codes for action in code["actions"] if action["action"] == "REQUEST_RETURN"]
        missing += ["return_reason" for action in returns if not action.get("return_reason")]
        if missing or len({code["code"] for code in codes}) < len(codes):
            raise Refusal(400, {name: ["This field is required."] for name in missing} or "Codes must be unique.")
        return 201, self.studies[self.add_study(**body, status="UNPUBLISHED")]

    def on_study(self, query, study_id):
        return 200, self._find(self.studies, study_id)

    def on_cost(self, query, study_id):
        self._find(self.studies, study_id)
        part = dict.fromkeys(["rewards", "fees", "tax"], {"amount": 0, "currency": self.currency})  # noqa: RUF024
        return 200, {"rewards": part, "bonuses": part}

    def on_demographics(self, body, study_id):
        selections = self.selections[study_id] | {json.dumps(body.get("filters", []))}
        if len(selections) > 2:
            raise Refusal(400, "You have used both of this study's selections of filters.")
        self.selections[study_id] = selections
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(["Submission id", "Participant id", "Status", "Completion code", "Age", "Sex"])
        for each in self._submissions_to(study_id):
            writer.writerow([*map(each.get, ("id", "participant", "status", "entered_code", "age")), "Female"])
        return 200, text.getvalue().encode()

    def on_submissions(self, query):
        everyone = self._submissions_to(query["study"])
        size, page = min(int(query.get("page_size", 20)), self.largest_page), int(query.get("page", 1))
        rows = everyone[(page - 1) * size : page * size]
        if page > 1 and not rows:
            raise Refusal(404, "Invalid page.")
        following = f"{self.url}/submissions/?{urlencode(query | {'page': page + 1})}"
        names = {"id": "id", "participant_id": "participant", "status": "status", "study_code": "entered_code"}
        return 200, {
            "results": [{theirs: row[ours] for theirs, ours in names.items()} for row in rows],
            "_links": {"next": {"href": following if page * size < len(everyone) else None}},
        }

    def on_submission(self, query, submission_id):
        return 200, self._find(self.submissions, submission_id)

    def on_approve(self, body):
        chosen = [self._find(self.submissions, key) for key in body["submission_ids"]]
        if len(chosen) > 1000 or any(each["status"] not in ("AWAITING REVIEW", "APPROVED") for each in chosen):
            raise Refusal(400, "Up to 1,000 submissions that await review can be approved.")
        self.background += [lambda each=each: each.update(status="APPROVED") for each in chosen]
        return 200, "The request to bulk approve has been made successfully."

    def on_message(self, body):
        for submission in self._people_in(body["study_id"], body["ids"]):
            self.messages[submission["participant"]].append(body["body"])
        return 204, b""

    def on_quote(self, body):
        ids, amounts = zip(*(line.split(",") for line in body["csv_bonuses"].splitlines()), strict=True)
        cents = [int(Decimal(amount) * self.cents_per_unit) for amount in amounts]
        if len(ids) > 200 or min(cents) <= 0:
            raise Refusal(400, "Up to 200 bonuses, each above zero.")
        self.quotes[key := new_id()] = list(zip(self._people_in(body["study_id"], ids), cents, strict=True))
        amount = float(sum(cents))
        fees, vat = round(amount / 3, 2), round(amount / 15, 2)
        return 201, {"id": key, "amount": amount, "fees": fees, "vat": vat, "total_amount": amount + fees + vat}

    def on_pay(self, body, quote_id):
        """Pays again each time."""
        for submission, cents in self._find(self.quotes, quote_id):
            self.paid[submission["participant"]].append(cents)
            self.background.append(lambda shown=submission["bonus_payments"], cents=cents: shown.append(cents))
        return 202, "The bonuses will be paid asynchronously."

    def _submissions_to(self, study_id):
        self._find(self.studies, study_id)
        return [each for each in list(self.submissions.values()) if each["study_id"] == study_id]

    def _people_in(self, study_id, ids):
        known = {each[name]: each for each in self._submissions_to(study_id) for name in ("id", "participant")}
        if strangers := [key for key in ids if key not in known]:
            raise Refusal(400, [f"These ids are not in the study: {', '.join(strangers)}"])
        return [known[key] for key in ids]

    def _find(self, rows, key):
        if key not in rows:
            raise Refusal(404, "Not found.")
        return rows[key]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        address, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = f"{self.command} {address.path.removeprefix('/api/v1/')}"
        matches = {name: found for name, route in ROUTES.items() if (found := re.fullmatch(route, request))}
        name = next(iter(matches), request)
        self.server.calls.append(name)
        is_only_payment = name == "pay" and self.server.paying.acquire(blocking=False)
        try:
            if self.headers["Authorization"] != f"Token {TOKEN}":
                raise Refusal(401, f"Invalid {self.headers['Authorization']}")
            if not matches:
                raise Refusal(404, "Not found.")
            if name == "pay" and not is_only_payment:
                raise Refusal(429, "Another payment is in progress.")
            self.act(name, json.loads(content) if content else dict(parse_qsl(address.query)), *matches[name].groups())
        except Refusal as refusal:
            status, detail = refusal.args
            self.reply(status, {"error": {"status": status, "error_code": 140000, "title": "Error", "detail": detail}})
        finally:
            if is_only_payment:
                self.server.paying.release()

    do_POST = do_GET

    def act(self, name, *arguments):
        fault = self.server.faults.pop(name, "")
        if isinstance(fault, int):
            raise Refusal(fault, "Refused for the test.")
        if fault == "held":
            self.hang()
        if fault in ("lost", "held"):
            return
        status, content = getattr(self.server, f"on_{name}")(*arguments)
        if fault == "reply held":
            self.hang()
        if fault == "502":
            self.reply(502, b"<h1>Bad gateway</h1>")
        elif fault != "reply lost":
            self.reply(status, content)

    def hang(self):
        self.server.holding.set()
        self.server.let_go.wait()

    def reply(self, status, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        with suppress(ConnectionError):
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass
