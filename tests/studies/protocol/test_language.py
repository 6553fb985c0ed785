import ast
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from jinja2 import Environment, nodes

from studies.models.study import Language
from studies.protocol.questions.typed_numbers import percentage, read_number, written
from studies.protocol.wording.language import ENGLISH, LANGUAGES, speaking
from studies.protocol.wording.money import money
from studies.services.checklist import checklist
from studies.services.design.editing import create_study
from studies.services.design.starting_designs import STARTING_DESIGNS
from studies.services.items.generated.pool import add_generated_items
from studies.services.participation.storage.design_cache import design_of
from studies.survey.printout import render_printout
from tests.support.designs import make_design, take
from tests.support.factories import make_study
from tests.support.survey import at_once
from tests.support.walk import Walker, enter

ROOT = Path(__file__).parents[3]
TRANSLATED = [code for code, language in LANGUAGES.items() if language is not ENGLISH]
READ_ALOUD = ["alt", "aria-label", "data-label", "data-sure", "data-even", "data-slow", "data-failed", "data-close"]


@pytest.fixture(scope="module")
def sentences():
    """Every sentence that the code or a template marks for translation."""
    found = set()
    for path in (ROOT / "studies").rglob("*.py"):
        if "protocol.wording.language" in (source := path.read_text()):
            calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
            marked = [call.args[0] for call in calls if getattr(call.func, "id", "") in ("_", "translatable")]
            found |= {text.value for text in marked if isinstance(text, ast.Constant)}
    for path in (ROOT / "templates/survey").rglob("*.html"):
        calls = Environment().parse(path.read_text()).find_all(nodes.Call)
        found |= {call.args[0].value for call in calls if getattr(call.node, "name", "") == "_"}
    return found


class Arabic(HTMLParser):
    """The words in Latin letters that the Arabic parts of a document show or say."""

    def __init__(self, html):
        super().__init__()
        self.inside, self.latin = False, set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.inside |= attributes.get("lang") == "ar"
        for name in READ_ALOUD:
            self.handle_data(re.sub(r"\{\w+\}", "", attributes.get(name, "")))

    def handle_endtag(self, tag):
        self.inside &= tag != "section"

    def handle_data(self, text):
        self.latin |= set(re.findall(r"[A-Za-z]{2,}", text)) if self.inside else set()


def left_in_english(study, html):
    """Leaves out the lab's own words."""
    own = [
        type(study).objects.filter(pk=study.pk).values("title", "question", "contact"),
        study.items.values(),
        study.arms.values(),
    ]
    text = " ".join(str(list(row.values())) for rows in own for row in rows).replace("\\n", " ")
    text += f" Prolific US abcdef kg {[getattr(study, name) for name in vars(study) if name.startswith('code_')]}"
    return Arabic(html).latin - set(re.findall(r"[A-Za-z]{2,}", text))


@pytest.mark.parametrize("code", TRANSLATED)
def test_every_sentence_is_translated_with_its_placeholders(sentences, code):
    def marks(text):
        return sorted(re.findall(r"\{\w*\}|\*\*|\n", text))

    catalogue = LANGUAGES[code].catalogue
    assert (sentences - catalogue.keys(), catalogue.keys() - sentences) == (set(), set())
    assert [text for text in sentences if marks(text) != marks(catalogue[text]) or not catalogue[text]] == []
    assert [text for text in sentences if text == catalogue[text] and len(text) > 20] == []
    assert list(LANGUAGES) == Language.values


def test_no_template_has_words_that_are_not_marked_for_translation():
    # The printout's own frame is for staff.
    for path in set((ROOT / "templates/survey").rglob("*.html")) - {ROOT / "templates/survey/printout.html"}:
        markup = re.sub(r"\{\{.*?\}\}|\{[%#].*?[%#]\}", "", path.read_text())
        assert re.sub(r"<[^>]*>|aria-\S+|[“”]", "", markup).split() == [], path


@pytest.mark.parametrize("design", STARTING_DESIGNS)
def test_no_page_of_a_starting_design_has_a_word_of_ours_in_english(db, design):
    study = create_study("arabic", "دراسة", design=design, language="ar", kept_back_share=0)
    add_generated_items(study, None, 12)
    study.refresh_from_db()
    # Staff, who get English, are the first to fill the design's caches.
    assert "Arabic pages" in str(checklist(study)) and design_of(study).texts
    printout = render_printout(study)
    assert 'lang="ar" dir="rtl"' in printout and left_in_english(study, printout) == set()


def test_refusals_and_the_pages_around_a_run_are_translated(db):
    study = make_study(items=1, language="ar")
    walker = enter(study).go_to("trials")
    walker.submit(response="0")
    walker.visit(walker.path + "?already-saved")
    pages = [*walker.seen, Walker(f"/s/{study.slug}/").submit(prolific_id="?")]
    pages += [Walker(walker.path.partition("?")[0] + "withdraw/").page, Walker(f"/s/{study.slug}/?STUDY_ID={{{{").page]
    pages += [Walker("/s/p/lost/", **{"Accept-Language": "nl, ar-EG;q=0.8, en;q=0.5"}).page]
    assert all('<html lang="ar" dir="rtl"' in page.html for page in pages)
    assert left_in_english(study, "".join(page.html for page in pages)) == set()


def test_studies_in_different_languages_run_at_once_in_one_process(transactional_db):
    studies = [make_design({"display": "words"}, items=3, language=code) for code in LANGUAGES]
    walks = at_once(*[lambda study=study: take(study)[0] for study in studies])
    for language, walker in zip(LANGUAGES.values(), walks, strict=True):
        assert all(f'<html lang="{language.tag}"' in page.html for page in walker.seen)
        for sentence in ("Submit final answer", "The AI advises:", "Thank you, you have finished"):
            versions = {each.catalogue.get(sentence, sentence) for each in LANGUAGES.values()}
            shown = {version for version in versions if any(version in page.text for page in walker.seen)}
            assert shown == {language.catalogue.get(sentence, sentence)}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("en", ("€1,234.50", "72.5%", "-1 500.25")),
        ("de", ("1.234,50 €", "72,5 %", "-1 500,25")),
        ("fr", ("1 234,50 €", "72,5 %", "-1 500,25")),
        ("ar", ("1,234.50 \u2066€\u2069", "72.5%", "\u200e-1 500.25")),
    ],
)
def test_numbers_and_money_follow_the_language_and_can_be_typed_back(code, expected):
    with speaking(code):
        shown = money(123_450, "EUR"), percentage(72.5), written(-1500.25)
        assert read_number(shown[2], -2000, 0, 2) == -1500.25
        assert read_number("١٢٫٥", 0, 100, 1) == 12.5
    assert tuple(re.sub(r"\s", " ", text) for text in shown) == expected


def test_the_texts_page_offers_the_languages_defaults_and_stores_only_changes(client, owner, study, at):
    type(study).objects.update(language="de")
    form = client.get(at("texts")).context["form"]
    assert form.initial["bonus"].startswith("Mit sorgfältigen")
    client.post(at("texts"), form.initial | {"done": "Fertig."})
    study.refresh_from_db()
    assert study.texts == {"done": "Fertig."}
