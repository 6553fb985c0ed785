"""Driving the survey in a browser. `page` is Playwright's, or a `DrivenPage`."""

import secrets
from urllib.parse import urlencode

from axe_playwright_python.sync_playwright import Axe

from studies.models import Participant
from tests.support.driven_page import DrivenPage
from tests.support.walk import enter, prolific_ids

SLIDER, TRACK, SUBMIT, AN_AI = "[type=range]", ".track", "[type=submit]", "[name=source][value=ai]"
STOPPED_CLOCK = """() => {
    let now = performance.now(), last = 1e6;
    const timers = new Map(), clearEarlier = clearTimeout;
    performance.now = () => now;
    self.setTimeout = (act, delay, ...values) => (timers.set(++last, [now + delay, () => act(...values)]), last);
    self.clearTimeout = (timer) => timers.delete(timer) || clearEarlier(timer);
    self.passTime = (time) => {
        now += time;
        for (const [timer, [due, act]] of timers) if (due <= now && timers.delete(timer)) act();
    };
}"""


def open_at(page, live_server, study, where="trials"):
    """The pages before `where` are passed without the browser, which is quicker."""
    page.goto(live_server.url + enter(study).go_to(where).path)
    return Participant.objects.get(token=page.url.split("/")[-2])


def link_to(live_server, study):
    return f"{live_server.url}/s/{study.slug}/?{urlencode(prolific_ids())}"


def has(page, selector):
    return page.evaluate("selector => document.querySelector(selector) !== null", selector)


def wait_for(page, selector):
    page.wait_for_function("selector => document.querySelector(selector) !== null", arg=selector)


def then_next_screen(page, act):
    mark = secrets.token_hex(4)
    page.eval_on_selector("main", "(main, mark) => main.dataset.mark = mark", mark)
    act()
    is_next = "mark => document.querySelector('main')?.dataset.mark !== mark && document.readyState === 'complete'"
    page.wait_for_function(is_next, arg=mark)


def have_read(page):
    """Skip the moment for which a new step cannot be sent."""
    page.evaluate("() => { self.release?.(); document.getAnimations().forEach(animation => animation.finish()) }")


def assert_accessible(page):
    """Axe finds no violation, and nothing overflows."""
    have_read(page)
    if not page.evaluate("() => 'axe' in self"):
        page.evaluate(f"() => {{ {Axe().axe_script}\n }}")
    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}
    violations = page.evaluate("async options => (await axe.run(options)).violations", options)
    assert violations == [], [(each["id"], each["nodes"][0]["html"]) for each in violations]
    assert page.eval_on_selector("html", "html => html.scrollWidth <= html.clientWidth"), page.title()


def sliders(page):
    names = page.evaluate("() => [...document.querySelectorAll('[type=range]')].map(input => input.name)")
    return [f"[name={name}]" for name in names]


def submit(page, value=None):
    for slider in [] if value is None else sliders(page):
        page.fill(slider, str(value))
    have_read(page)
    then_next_screen(page, lambda: page.click(SUBMIT))


def stop_the_clock(page):
    """The page's timers then run only in `pass_time`, so that no test depends on how fast the machine is."""
    page.evaluate(STOPPED_CLOCK)


def pass_time(page, milliseconds):
    page.evaluate("time => passTime(time)", milliseconds)


def settle(page):
    page.evaluate("() => new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")


def box_of(page, selector):
    return page.eval_on_selector(selector, "element => element.getBoundingClientRect().toJSON()")


def point_on(page, selector, across=0.5):
    page.eval_on_selector(selector, "element => element.scrollIntoView({block: 'nearest'})")
    settle(page)
    box = box_of(page, selector)
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2


def stroke(page, pointer, start, right=0, down=0):
    """Press with the "mouse" or by "touch", move in a straight line, and lift."""
    steps = range(7 if right or down else 1)
    points = [(start[0] + right * step / 6, start[1] + down * step / 6) for step in steps]
    if isinstance(page, DrivenPage):
        page.stroke(pointer, points)
    elif pointer == "mouse":
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*points[-1], steps=6)
        page.mouse.up()
    else:
        session = page.context.new_cdp_session(page)
        for kind, (x, y) in zip(["touchStart", *["touchMove"] * 6], points, strict=False):
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        session.detach()
    settle(page)


def turn_wheel(page, point, down):
    if isinstance(page, DrivenPage):
        page.wheel(*point, down)
    else:
        page.mouse.move(*point)
        page.mouse.wheel(0, down)
