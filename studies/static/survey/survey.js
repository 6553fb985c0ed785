// The pages are plain forms. This sends them without a reload, times the answers, and waits for pictures.
"use strict";

const RETRY_DELAYS = [500, 1500];
const TIMEOUT = 20000;
const DOUBLE_CLICK = 500;

const find = (selector, root = document) => root.querySelector(selector);
let shownAt = 0; // when the step could first be answered
let sending = false;
let preloaded;

function describe(slider) {
  const readout = find(".readout", slider);
  if (!readout) return;
  const input = find("[type=range]", slider);
  const value = Number(input.value);
  const words = { option: find(value > 0 ? ".right" : ".left", slider).textContent, percent: `${50 + Math.abs(value) / 2}%` };
  const text = value ? slider.dataset.sure.replace(/\{(\w+)\}/g, (_, name) => words[name]) : slider.dataset.even;
  input.setAttribute("aria-valuetext", text);
  if (find("[type=checkbox]", slider)?.checked !== false) readout.textContent = `${readout.dataset.label} ${text}`;
}

// Tick the box at the first touch, so that the server can tell a chosen midpoint from an untouched slider.
function touched({ target }) {
  const slider = target.closest(".slider");
  if (!slider || !target.matches("input")) return;
  const box = find("[type=checkbox]", slider);
  if (box && target.type === "range") {
    box.checked = true;
    find(".midpoint", slider).classList.remove("refused");
    target.removeAttribute("aria-invalid");
  }
  if (target.form.ms) target.form.ms.value = "";
  describe(slider);
}

async function pictureLoaded() {
  const image = find(".stimulus img");
  if (!image || (image.complete && image.naturalWidth)) return;
  const [controls, broken] = [find(".answer"), find(".broken")];
  controls.disabled = true;
  while (!(await image.decode().then(() => true, () => false))) {
    [image.hidden, broken.hidden] = [true, false];
    await new Promise((retry) => (find("button", broken).onclick = retry));
    [image.hidden, broken.hidden] = [false, true];
    image.src = `${image.src.split("?")[0]}?retry=${Date.now()}`;
  }
  controls.disabled = false;
}

async function begin(keepsClock) {
  document.querySelectorAll(".slider").forEach(describe);
  await pictureLoaded();
  if (!keepsClock) shownAt = performance.now();
  const next = find(".stimulus")?.dataset.next;
  if (next) (preloaded = new Image()).src = next;
}

function show(page) {
  const isSameStep = find("[name=step]", page)?.value === find("[name=step]")?.value;
  const [old, stimulus] = [find(".stimulus"), find(".stimulus", page)];
  const isSameItem = old && old.dataset.item === stimulus?.dataset.item;
  const scrolled = scrollY;
  document.title = page.title;
  document.body.replaceChildren(...page.body.children);
  // The picture stays as it is, so that only the advice changes.
  if (isSameItem) stimulus.replaceWith(old);
  scrollTo(0, isSameItem ? scrolled : 0);
  const slider = isSameItem && find("[type=range]");
  (find("[aria-invalid]") || find(".notice") || slider || find("h1")).focus();
  begin(isSameStep);
}

async function post(url, body) {
  for (const delay of [...RETRY_DELAYS, null]) {
    try {
      const reply = await fetch(url, { method: "POST", body, signal: AbortSignal.timeout?.(TIMEOUT) });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (reply.status < 500 && find("main.card", page)) return { page, url: reply.url };
    } catch {
      // Sending again is safe: the server takes each step once.
    }
    if (delay) await new Promise((later) => setTimeout(later, delay));
  }
}

async function send(event) {
  event.preventDefault();
  if (sending) return;
  const form = event.target;
  if (form.ms) form.ms.value ||= Math.round(performance.now() - shownAt);
  sending = true;
  form.setAttribute("aria-busy", "true");
  find(".failed")?.remove();
  const reply = await post(form.action, new URLSearchParams(new FormData(form)));
  sending = false;
  if (reply) {
    history.replaceState(null, "", reply.url);
    return show(reply.page);
  }
  form.removeAttribute("aria-busy");
  const message = Object.assign(document.createElement("p"), { className: "error failed", role: "alert" });
  message.textContent = find("main").dataset.failed;
  find("[type=submit]", form).before(message);
}

document.addEventListener("submit", send);
document.addEventListener("input", touched);
document.addEventListener("pointerup", touched);
document.addEventListener("click", (event) => {
  // A double click or a held key must not answer the step that follows.
  if (event.detail > 1 && event.target.type === "submit" && performance.now() - shownAt < DOUBLE_CLICK) event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (event.target.type === "range" && sending && event.key !== "Tab") event.preventDefault();
  if (event.key === "Enter" && event.repeat && event.target.type !== "textarea") event.preventDefault();
});
begin(false);
