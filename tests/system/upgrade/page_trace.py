"""What a participant meets, in a form that two releases can be compared by. It imports nothing of either."""

# Three pairs of answers, so that a trial stored on the wrong side or in the wrong place cannot look right.
RESPONSES = [70, 35, -20, -55, 90, -10]
TRIAL_COLUMNS = [
    *("position", "arm", "item", "label", "option_1_on_left"),
    *("response_1", "advice", "advice_noise", "advice_shown", "response_2"),
]


def trace_to_end(walker):
    """Answer every remaining step. Each line is the page, then any stimulus, sides, advice and slider position."""
    lines = []
    while walker.page.forms:
        page, person = walker.page, walker.participant
        line = [person.page]
        if page.attribute("data-item"):
            slider = page.forms[0]["inputs"][-1 if page.attribute("data-advice") else -2]
            stimulus = page.between("<p>The number ") or page.between("<td>") or page.attribute("alt")
            line += [page.title, stimulus, *page.sides, page.attribute("data-advice"), slider["value"]]
        lines.append(" | ".join(part or "-" for part in line))
        walker.submit(response=RESPONSES[person.step % len(RESPONSES)], source=person.study.advice_source)
    return lines


def stored_trials(person):
    rows = person.trials.order_by("position").values_list(*TRIAL_COLUMNS)
    return [" | ".join(map(str, row)) for row in rows]
