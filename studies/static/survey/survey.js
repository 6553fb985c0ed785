// The pages are plain forms. This sends them without a reload, times the answers, and waits for pictures.
"use strict";

// Each attempt to save: milliseconds to wait before it, and for its reply.
const ATTEMPTS = [[0, 10000], [500, 10000], [1500, 20000]];
// After this long, a save or a picture is said to be slow.
const SLOW = 3000;
// For this long, a new step cannot be sent untouched, so that a repeated press does not answer it unread.
const HOLD = 1000;
// Pixels that a finger may wander before it counts as a drag or a scroll.
const SLOP = 8;
// Pixels between two presses that are meant for the same place.
const FINGERTIP = 30;

const find = (selector, root = document) => root.querySelector(selector);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
let shownAt = 0; // when the step could first be answered
let sending = false;
let gesture; // the latest press on a slider
let holdTimer;
let sentFrom; // the click that sent the last step
let preloaded;

// Sliders

// As the server writes numbers: with the language's decimal mark, Western digits and narrow spaces between thousands.
function written(number, decimals) {
  const options = { minimumFractionDigits: decimals, maximumFractionDigits: decimals, numberingSystem: "latn", useGrouping: "always" };
  const parts = new Intl.NumberFormat(document.documentElement.lang, options).formatToParts(Number(number.toFixed(decimals)) + 0);
  return parts.map((part) => (part.type === "group" ? "\u202f" : part.value)).join("");
}

function sideInWords(slider, value) {
  const end = find(value > 0 ? ".right" : ".left", slider);
  const percent = written(50 + Math.abs(value) / 2, value % 2 ? 1 : 0) + find("main").dataset.percentSign;
  const words = { "{option}": element("bdi", { textContent: end.textContent, dir: end.dir }), "{percent}": percent };
  return value ? slider.dataset.sure.split(/(\{\w+\})/).map((part) => words[part] ?? part) : [slider.dataset.even];
}

// The number that a slider for an estimate or a confidence stands at, with its unit.
function amount({ dataset: { from, to, decimals, unit } }, { value, min, max }) {
  return (written(Number(from) + ((to - from) * (value - min)) / (max - min), decimals) + unit).trimEnd();
}

function describe(slider) {
  const readout = find(".readout", slider);
  if (!readout) return;
  const input = find("[type=range]", slider);
  const value = Number(input.value);
  const parts = slider.dataset.sure ? sideInWords(slider, value) : [amount(slider, input)];
  input.setAttribute("aria-valuetext", parts.map((part) => part.textContent ?? part).join(""));
  const isChosen = find("[type=checkbox]", slider)?.checked !== false;
  readout.replaceChildren(...(isChosen ? [`${readout.dataset.label} `, ...parts] : []));
}

// Tick the box at the first move, so that the server can tell a chosen midpoint from an untouched slider.
function changed({ target }) {
  release();
  if (target.form?.ms) target.form.ms.value = "";
  const slider = target.closest(".slider");
  if (!slider) return;
  const box = find("[type=checkbox]", slider);
  if (box && target.type === "range") {
    box.checked = true;
    find(".midpoint", slider).classList.remove("refused");
    target.removeAttribute("aria-invalid");
  }
  describe(slider);
}

// The track takes every press, because browsers' own sliders cannot be trusted with a finger: Chromium's moves as a
// scroll begins, and Safari's ignores a drag that starts off the thumb.
function press(event) {
  gesture = undefined;
  const input = event.target.matches(".track") && find("input:enabled", event.target);
  if (!input || sending || event.button || !event.isPrimary || isRepeat(event)) return;
  const slider = input.closest(".slider");
  const thumb = parseFloat(getComputedStyle(input).getPropertyValue("--thumb"));
  const { left, width } = input.getBoundingClientRect();
  const unit = (width - thumb) / (input.max - input.min);
  const origin = left + thumb / 2 - input.min * unit;
  const fromThumb = event.clientX - (origin + input.value * unit);
  // A press on the thumb takes hold of it where it is, without moving it.
  const zero = origin + (Math.abs(fromThumb) <= thumb / 2 ? fromThumb : 0);
  const box = find("[type=checkbox]", slider);
  const before = { value: input.value, checked: box?.checked };
  gesture = { slider, input, box, before, zero, unit, x: event.clientX, y: event.clientY, state: "pressed" };
  event.target.setPointerCapture(event.pointerId);
  if (event.pointerType === "mouse") drag(event.clientX);
}

function drag(x) {
  const { input, zero, unit } = gesture;
  gesture.state = "dragging";
  input.value = Math.round((x - zero) / unit);
  input.focus({ preventScroll: true });
  changed({ target: input });
}

function move(event) {
  if (!gesture || !event.isPrimary || sending) return;
  const [across, down] = [Math.abs(event.clientX - gesture.x), Math.abs(event.clientY - gesture.y)];
  if (gesture.state === "dragging") drag(event.clientX);
  else if (gesture.state === "pressed" && Math.max(across, down) > SLOP) {
    if (across > down) drag(event.clientX);
    else gesture = undefined;
  }
}

function lift() {
  if (gesture?.state === "pressed") gesture.state = "lifted";
  else gesture = undefined;
}

// A tap counts at its click, which browsers leave out when the finger only stopped the page from scrolling.
function tap() {
  if (gesture?.state === "lifted") drag(gesture.x);
  gesture = undefined;
}

// The browser has taken the gesture for a scroll or a pinch.
function undoDrag() {
  if (gesture?.state === "dragging") {
    gesture.input.value = gesture.before.value;
    if (gesture.box) gesture.box.checked = gesture.before.checked;
    describe(gesture.slider);
  }
  gesture = undefined;
}

// Pictures

// Nobody can answer until the item's picture, and any that explains the advice, can be seen.
async function picturesLoaded() {
  const missing = [...document.querySelectorAll(".enlarge img")].filter((image) => !(image.complete && image.naturalWidth));
  const controls = find(".answer");
  if (!missing.length || !controls) return;
  const focused = document.activeElement;
  controls.disabled = true;
  await Promise.all(missing.map(pictureLoaded));
  controls.disabled = false;
  if (controls.contains(focused)) focused.focus({ preventScroll: true });
}

async function pictureLoaded(image) {
  const trouble = image.parentElement.nextElementSibling;
  const say = (problem) => {
    [image.parentElement.hidden, trouble.hidden] = [Boolean(problem), !problem];
    find("p", trouble).textContent = problem ? trouble.dataset[problem] : "";
  };
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(say, SLOW, "slow");
    say();
  };
  wait();
  image.onerror = () => {
    clearTimeout(timer);
    say("failed");
  };
  find("button", trouble).onclick = () => {
    wait();
    image.src = `${image.src.split("?")[0]}?retry=${Date.now()}`;
  };
  // The first page's picture may have failed before this script ran.
  if (image.complete) image.onerror();
  await new Promise((loaded) => (image.onload = loaded));
  clearTimeout(timer);
  say();
}

function enlarge(event) {
  const link = event.target.closest(".enlarge");
  if (!link || event.defaultPrevented) return;
  event.preventDefault();
  const close = element("button", { type: "button", textContent: link.dataset.close });
  const dialog = element("dialog", { className: "enlarged", ariaLabel: find("img", link).alt });
  dialog.append(close, find("img", link).cloneNode());
  dialog.onclick = () => dialog.close();
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  dialog.scrollTo((dialog.scrollWidth - dialog.clientWidth) / 2, (dialog.scrollHeight - dialog.clientHeight) / 2);
}

// Activity: signs that a chatbot or an agent is answering

let activity = freshActivity();
let hiddenAt;

function freshActivity() {
  return { away_ms: 0, copies: 0, answers_without_input: 1 };
}

// Losing the focus does not count as being away, since the Tab key and a screen reader's own windows also cause that.
function noteVisibility() {
  if (hiddenAt !== undefined) activity.away_ms += Math.round(performance.now() - hiddenAt);
  hiddenAt = document.hidden ? performance.now() : undefined;
}

function noteCopy() {
  const selection = getSelection();
  const parts = [...document.querySelectorAll(".stimulus, .progress ~ h1")];
  if (!selection.isCollapsed && parts.some((part) => selection.containsNode(part, true))) activity.copies += 1;
}

// A screen reader or voice control may send only a click, or only a slider's input, and the browser vouches for both.
// It also vouches for the input that follows a script's click on a radio button or a tick box, so that does not count.
function noteInput({ isTrusted, type, target }) {
  if (isTrusted && !(type === "input" && target.matches("[type=radio], [type=checkbox]"))) activity.answers_without_input = 0;
}

function withActivity(form) {
  const body = new URLSearchParams(new FormData(form));
  if (!form.ms || !("recordsActivity" in find("main").dataset)) return body;
  noteVisibility();
  for (const [name, amount] of Object.entries(activity)) if (amount) body.set(name, amount);
  return body;
}

// Steps

function hold() {
  clearTimeout(holdTimer);
  document.querySelectorAll("[type=submit]").forEach((button) => button.setAttribute("aria-disabled", "true"));
}

function release() {
  clearTimeout(holdTimer);
  document.querySelectorAll("[aria-disabled]").forEach((button) => button.removeAttribute("aria-disabled"));
}

// The second press of a double tap lands on whatever the new step has put in that place.
function isRepeat({ clientX, clientY }) {
  return sentFrom && find("[aria-disabled]") && Math.hypot(clientX - sentFrom.clientX, clientY - sentFrom.clientY) < FINGERTIP;
}

function dropRepeat(event) {
  if (isRepeat(event)) event.preventDefault();
  else if (event.target.type === "submit") sentFrom = event.detail ? event : undefined;
}

// The server enforces the wait. This only shows how long is left, and then asks for the advice.
function countDown(wait) {
  const due = performance.now() + 1000 * wait.dataset.wait;
  const tick = () => {
    if (!wait.isConnected) return;
    const left = due - performance.now();
    find(".seconds", wait).textContent = Math.max(Math.ceil(left / 1000), 0);
    if (left > 0) return setTimeout(tick, left % 1000 || 1000);
    release();
    find("[type=submit]", wait).click();
  };
  hold();
  tick();
}

async function begin(keepsClock) {
  document.querySelectorAll(".slider").forEach(describe);
  if (find("[data-wait]")) return countDown(find("[data-wait]"));
  await picturesLoaded();
  if (!keepsClock) shownAt = performance.now();
  holdTimer = setTimeout(release, HOLD);
  const next = find(".stimulus")?.dataset.next;
  if (next) (preloaded = new Image()).src = next;
}

function show(page) {
  const isSameStep = find("[name=step]", page)?.value === find("[name=step]")?.value;
  const [old, stimulus] = [find(".stimulus"), find(".stimulus", page)];
  const isSameItem = old && old.dataset.item === stimulus?.dataset.item;
  const scrolled = scrollY;
  noteVisibility();
  if (!isSameStep) activity = freshActivity();
  gesture = undefined;
  document.title = page.title;
  Object.assign(document.documentElement, { lang: page.documentElement.lang, dir: page.documentElement.dir });
  document.body.replaceChildren(...page.body.children);
  // The picture stays as it is, so that only the advice changes.
  if (isSameItem && old.matches(".image")) stimulus.replaceWith(old);
  scrollTo(0, isSameItem ? scrolled : 0);
  const news = isSameItem && (find(".verdict, .asked") || find(".answer > .slider input, .typed input") || find("#prompt"));
  (find("[aria-invalid]") || find(".notice") || news || find("h1")).focus();
  // On a short screen, the person may have scrolled past the place where the advice appears.
  if (isSameItem) find(".verdict, .asked, .offer, .advice, .withheld")?.scrollIntoView({ block: "nearest" });
  hold();
  begin(isSameStep);
}

async function post(url, body) {
  for (const [delay, limit] of ATTEMPTS) {
    if (delay) await new Promise((later) => setTimeout(later, delay));
    const attempt = new AbortController();
    const timer = setTimeout(() => attempt.abort(), limit);
    try {
      const reply = await fetch(url, { method: "POST", body, signal: attempt.signal });
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      if (reply.status < 500 && find("main.card", page)) return { page, url: reply.url };
    } catch {
      // Sending again is safe: the server takes each step once.
    } finally {
      clearTimeout(timer);
    }
  }
}

// `problem` is "slow" or "failed".
function report(form, problem) {
  find(".unsaved")?.remove();
  const message = element("p", { className: `error unsaved ${problem}`, textContent: find("main").dataset[problem] });
  message.setAttribute("role", problem === "failed" ? "alert" : "status");
  find("[type=submit]", form).before(message);
  message.scrollIntoView({ block: "nearest" });
}

async function send(event) {
  event.preventDefault();
  const form = event.target;
  if (sending || event.submitter?.hidden || find("[aria-disabled]", form)) return;
  if (form.ms) form.ms.value ||= Math.round(performance.now() - shownAt);
  sending = true;
  form.setAttribute("aria-busy", "true");
  find(".unsaved")?.remove();
  const timer = setTimeout(report, SLOW, form, "slow");
  const reply = await post(form.action, withActivity(form));
  clearTimeout(timer);
  sending = false;
  if (reply) {
    history.replaceState(null, "", reply.url);
    return show(reply.page);
  }
  form.removeAttribute("aria-busy");
  report(form, "failed");
}

document.documentElement.classList.add("scripted");
for (const type of ["pointerdown", "keydown", "click", "input"]) addEventListener(type, noteInput, true);
document.addEventListener("visibilitychange", noteVisibility);
document.addEventListener("copy", noteCopy);
document.addEventListener("submit", send);
document.addEventListener("input", changed);
document.addEventListener("pointerdown", press);
document.addEventListener("pointermove", move);
document.addEventListener("pointerup", lift);
document.addEventListener("pointercancel", undoDrag);
document.addEventListener("click", dropRepeat);
document.addEventListener("click", tap);
document.addEventListener("click", enlarge);
document.addEventListener("mousedown", (event) => {
  // Keep the focus on the slider, so that the arrow keys can refine a click.
  if (event.target.matches(".track")) event.preventDefault();
});
document.addEventListener("keydown", (event) => {
  if (event.target.type === "range" && sending && event.key !== "Tab") event.preventDefault();
  if (event.key !== "Enter" || event.target.type === "textarea") return;
  // A held key must not answer the step that follows.
  if (event.repeat) event.preventDefault();
  else if (event.target.matches(".answer [type=range]")) {
    // Left to themselves, only some browsers send a form from its slider.
    event.preventDefault();
    find("[type=submit]", event.target.form).click();
  }
});
begin(false);
