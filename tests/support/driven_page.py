"""The part of Playwright's `Page` that the survey's tests use, over one of `drivers`. Selectors are plain CSS."""

import base64
import json
from types import SimpleNamespace

from tests.support.drivers import eventually

KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c", "Space": " ", "ArrowLeft": "\ue012"}
KEYS["ArrowRight"] = "\ue014"
# The centre of an element, once a press there would reach it.
TARGET = """async element => {
    element.scrollIntoView({block: "nearest"});
    await new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    const {x, y, width, height} = element.getBoundingClientRect(), centre = [x + width / 2, y + height / 2];
    const isReady = !element.matches(":disabled, [aria-disabled]");
    return isReady && element.contains(document.elementFromPoint(...centre)) && centre;
}"""


class DrivenContext:
    def __init__(self, driver):
        self.driver, self.pages = driver, []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for page in list(self.pages):
            page.close()

    def new_page(self):
        self.pages.append(DrivenPage(self))
        return self.pages[-1]


class DrivenPage:
    def __init__(self, context):
        self.context, self.driver, self.window = context, context.driver, context.driver.open()
        self.keyboard = SimpleNamespace(press=self._press_key)
        self.mouse = SimpleNamespace(click=lambda x, y: self.stroke("mouse", [(x, y)]))
        self.set_viewport_size({"width": 1280, "height": 720})

    def close(self):
        self.context.pages.remove(self)
        self.driver.close(self.window)

    def set_viewport_size(self, size):
        self.driver.resize(self.window, size)

    def screenshot(self):
        return base64.b64decode(self.driver.screenshot(self.window))

    def evaluate(self, function, arg=None):
        call = f"Promise.resolve(({function})({json.dumps(arg)})).then(result => JSON.stringify(result ?? null))"
        return json.loads(self.driver.run(self.window, call))

    def eval_on_selector(self, selector, function, arg=None):
        return self.evaluate(f"arg => ({function})(document.querySelector({json.dumps(selector)}), arg)", arg)

    def wait_for_function(self, function, arg=None):
        eventually(lambda: self.evaluate(function, arg))

    def goto(self, url):
        self.driver.navigate(self.window, url)

    def reload(self):
        self._leave("refresh")

    def go_back(self):
        self._leave("back")

    def go_forward(self):
        self._leave("forward")

    def _leave(self, way):
        self.evaluate("() => { self.leaving = true; onpageshow = () => self.leaving = false }")
        self.driver.leave(self.window, way)
        # Firefox passes through a blank page on the way.
        self.wait_for_function("() => !self.leaving && document.readyState === 'complete' && !!document.title")

    @property
    def url(self):
        return self.evaluate("() => location.href")

    def title(self):
        return self.evaluate("() => document.title")

    def inner_text(self, selector):
        return self.eval_on_selector(selector, "element => element.innerText")

    def inner_html(self, selector):
        return self.eval_on_selector(selector, "element => element.innerHTML")

    def input_value(self, selector):
        return self.eval_on_selector(selector, "element => element.value")

    def get_attribute(self, selector, name):
        return self.eval_on_selector(selector, "(element, name) => element.getAttribute(name)", name)

    def is_visible(self, selector):
        return self.eval_on_selector(selector, "element => Boolean(element?.getClientRects().length)")

    def fill(self, selector, value):
        fill = """(input, value) => {
            input.focus();
            input.value = value;
            return !input.matches(":disabled") && input.dispatchEvent(new Event("input", {bubbles: true}));
        }"""
        eventually(lambda: self.eval_on_selector(selector, fill, value))

    def click(self, selector):
        self.mouse.click(*eventually(lambda: self.eval_on_selector(selector, TARGET)))

    def press(self, selector, key):
        self.eval_on_selector(selector, "element => element.focus()")
        self._press_key(key)

    def _press_key(self, key):
        actions = [{"type": kind, "value": KEYS[key]} for kind in ("keyDown", "keyUp")]
        self.driver.perform(self.window, {"type": "key", "id": "keyboard", "actions": actions})

    def stroke(self, pointer, points):
        """Press at the first point, and lift at the last."""
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in points)
        actions = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        source = {"type": "pointer", "id": pointer, "parameters": {"pointerType": pointer}, "actions": actions}
        self.driver.perform(self.window, source)

    def wheel(self, x, y, down):
        scroll = {"type": "scroll", "x": round(x), "y": round(y), "deltaX": 0, "deltaY": down}
        self.driver.perform(self.window, {"type": "wheel", "id": "wheel", "actions": [scroll]})
