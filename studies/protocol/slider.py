"""The slider, which is the answer format: how it is read, mirrored, put into words and shown with an item."""

import re
from html import unescape

import numpy as np

from analysis.errors import InputError
from studies.models.conditions import AdviceSource
from studies.protocol.compiled import Design, ShownItem
from studies.protocol.direction import direction, isolated
from studies.protocol.questions.kinds import Form, Refused, slider_value
from studies.protocol.step import Screen, SimulatedPerson, SimulatedReply, TrialAnswer
from studies.protocol.texts import translate as _

ITEM = re.compile(r'data-item="(\w+)"')
LEFT_OPTION = re.compile(r'class="left">([^<]*)<')
ADVICE = re.compile(r'data-advice="(-?\d+)"')


def mirrored(value: int, option_1_on_left: bool) -> int:
    """Convert between the screen frame and the option frame, in either direction."""
    return -value if option_1_on_left else value


def read_response(form: Form, *, is_first: bool) -> int:
    """In the screen frame. The second answer starts at the first, so it may be sent untouched."""
    try:
        return slider_value(form, "response", starts_blank=is_first)
    except InputError as error:
        raise Refused({"response": str(error)}) from None


def in_words(value: float, negative: str, positive: str) -> str:
    """A value in hundredths, such as "Odd, 72% sure". The survey's script fills in the same two phrases."""
    sure, even = phrases()
    percent = f"{round(50 + abs(value) / 2, 1):g}%"
    return sure.format(option=isolated(positive if value > 0 else negative), percent=percent) if value else even


def phrases() -> tuple[str, str]:
    return _("{option}, {percent} sure"), _("Both are equally likely")


def slider_screen(
    design: Design,
    shown: ShownItem,
    position: int,
    option_1_on_left: bool = False,
    answered: tuple[int, int] | None = None,
    next_image: str = "",
) -> Screen:
    """Position 0 is the practice. `answered` is the first answer and the advice as shown, in the option frame."""
    item = shown.item
    left, right = (item.option_1, item.option_0) if option_1_on_left else (item.option_0, item.option_1)
    first, advice = (mirrored(value, option_1_on_left) for value in answered) if answered else (0, None)
    context = {
        "key": shown.key,
        "question": shown.question,
        "question_direction": direction(shown.question),
        "kind": item.kind,
        "image": shown.image_url,
        "text": item.text,
        "fields": item.fields,
        "stimulus_direction": direction(item.fields[0][0] if item.fields else item.text),
        "left": left,
        "right": right,
        "left_direction": direction(left),
        "right_direction": direction(right),
        "first": first,
        "advice": advice,
        "advice_words": "" if advice is None else in_words(advice, left, right),
        "phrases": phrases(),
        "from_ai": design.study.advice_source == AdviceSource.AI,
        "position": position,
        "trials": design.trials,
        "next_image": next_image,
    }
    title = _("Question {} of {}").format(position, design.trials) if position else _("Practice question")
    return Screen("trial", title, context)


def simulate_slider(simulated: SimulatedPerson, html: str) -> SimulatedReply:
    """Read the item, its sides and any advice from the page, as a person would."""
    design, key, left, advice = (
        simulated.design,
        ITEM.findall(html)[0],
        LEFT_OPTION.findall(html)[0],
        ADVICE.search(html),
    )
    number, shown = next(pair for pair in enumerate([design.practice, *design.items.values()]) if pair[1].key == key)
    flipped = unescape(left) == shown.item.option_1
    # Seeded by the item, so that the same person gives the same answers in any order of trials.
    rng = np.random.default_rng([*simulated.seed, number + 1])
    column, answer = "response_1", simulated.person.first_answer(shown.item.label, shown.advice, rng)
    if advice:
        seen = mirrored(int(advice[1]), flipped) / 100
        column, answer = "response_2", simulated.person.second_answer(answer, seen, rng)
    value = round(100 * float(answer))
    form = {"response": mirrored(value, flipped), "response_chosen": "on"}
    return SimulatedReply(form, None if shown.item.is_practice else TrialAnswer(shown.item.name, column, value))
