"use strict";

// An element's namesake, from a fresh copy of the page.
async function freshCopy(element, request) {
  const response = await fetch(location.href, request);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(element.id);
  if (!fresh) throw new Error(`The server answered with status ${response.status}.`);
  return fresh;
}

// The controls of a region that do the same as this one, so that focus never lands on another job's Cancel.
function alike(region, control) {
  const purpose = (each) => `${each.getAttribute("href")} ${each.form?.getAttribute("action")} ${each.className}`;
  return [...region.querySelectorAll(control.tagName)].filter((each) => purpose(each) === purpose(control));
}

// Keep the focus, and how far each table is scrolled.
function redraw(region, fresh) {
  const focused = region.contains(document.activeElement) ? document.activeElement : null;
  // Counted from the end, since a finished job adds its result at the top.
  const place = focused && alike(region, focused).reverse().indexOf(focused);
  const tables = () => [...region.querySelectorAll(".scroll")].reverse();
  const scrolled = tables().map((table) => table.scrollLeft);
  region.replaceChildren(...fresh.childNodes);
  tables().forEach((table, index) => (table.scrollLeft = scrolled[index] ?? 0));
  if (focused) alike(region, focused).reverse()[place]?.focus({ preventScroll: true });
}

for (const region of document.querySelectorAll("[data-refresh]")) {
  const refresh = async () => {
    const copying = !getSelection().isCollapsed && region.contains(getSelection().anchorNode);
    if (!document.hidden && !copying) {
      const fresh = await freshCopy(region).catch(() => null);
      region.classList.toggle("stale", !fresh);
      if (fresh) redraw(region, fresh);
      if (fresh && !fresh.dataset.refresh) return;
    }
    setTimeout(refresh, region.dataset.refresh * 1000);
  };
  setTimeout(refresh, region.dataset.refresh * 1000);
}

// A private link is shown in the reply to a form. This makes a reload fetch the page, and not issue another link.
if (document.querySelector("[data-copy]")) history.replaceState(null, "", location.href);

// A dry run leaves the chosen files in their inputs, so the server has nothing to keep until they are confirmed.
async function dryRun(form, button) {
  const region = document.getElementById("dry-run");
  const say = (text, tone) =>
    region.replaceChildren(Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text }));
  say("Checking…", "");
  button.disabled = true;
  await freshCopy(region, { method: "POST", body: new FormData(form) }).then(
    (fresh) => region.replaceChildren(...fresh.childNodes),
    () => say("The check did not finish. If you have edited a file since you chose it, choose it again.", "bad"),
  );
  button.disabled = false;
  region.scrollIntoView({ block: "start" });
}

document.addEventListener("submit", (event) => {
  const { confirm: question, dryRun: isDryRun } = event.submitter?.dataset ?? {};
  if (question && !confirm(question)) event.preventDefault();
  if (isDryRun !== undefined) {
    event.preventDefault();
    dryRun(event.target, event.submitter);
  }
});

document.addEventListener("change", ({ target }) => {
  document.getElementById("dry-run")?.replaceChildren();
  if (target.matches("[data-send-on-change] :is([type=radio], [type=checkbox])")) target.form.requestSubmit();
  const limit = target.dataset.limit;
  if (!limit) return;
  target.setCustomValidity(target.files[0]?.size > limit ? `This is larger than the limit of ${limit / 1e6} MB.` : "");
  target.reportValidity();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  const source = document.getElementById(target.dataset.copy);
  source.select();
  await navigator.clipboard.writeText(source.value);
  target.textContent = "Copied";
});

// The browser can point to a faulty field only if it is in view.
document.addEventListener("invalid", ({ target }) => target.closest("details")?.setAttribute("open", ""), true);

// Swap the screens in a frame for fresh ones. If no words that changed are in view, scroll to the first that did.
function redrawScreens(frame, srcdoc) {
  const shown = frame.contentDocument.querySelector(".printout");
  const words = () => [...shown.querySelectorAll(".card :not(:has(*))")].filter((each) => each.textContent.trim());
  const before = new Set(words().map((each) => each.textContent));
  shown.innerHTML = new DOMParser().parseFromString(srcdoc, "text/html").querySelector(".printout").innerHTML;
  frame.hidden = false;
  const changed = words().filter((each) => !before.has(each.textContent) && each.getClientRects().length);
  // One edit can change several screens. Within a screen, what was typed comes after the sentences that follow from it.
  const lasts = new Map(changed.map((each) => [each.closest(".card"), each.getBoundingClientRect()]));
  const boxes = [...lasts.values()];
  if (boxes.length && !boxes.some(({ top, bottom }) => top >= 0 && bottom <= frame.clientHeight)) {
    frame.contentWindow.scrollBy(0, boxes[0].top - frame.clientHeight / 2);
  }
}

// The screens beside an editor follow its form.
for (const form of document.querySelectorAll("[data-shows-screens]")) {
  const region = document.getElementById("screens");
  const frame = region.querySelector("iframe");
  let timer, request;
  const update = async () => {
    request?.abort();
    request = new AbortController();
    const body = new FormData(form);
    body.set("look", "");
    const fresh = await freshCopy(region, { method: "POST", body, signal: request.signal }).catch((error) => error);
    if (fresh.name === "AbortError") return;
    region.classList.toggle("behind", fresh instanceof Error || fresh.querySelector("iframe").hidden);
    if (fresh instanceof Error) return;
    region.querySelector(".hindrances").replaceChildren(...fresh.querySelector(".hindrances").childNodes);
    const { srcdoc, hidden } = fresh.querySelector("iframe");
    if (!hidden) redrawScreens(frame, srcdoc);
  };
  // An editor has links to others, such as a block's to its question, and following one would lose what was typed.
  const warn = (event) => event.preventDefault();
  form.addEventListener("submit", () => removeEventListener("beforeunload", warn));
  for (const type of ["input", "change"]) {
    form.addEventListener(type, () => {
      addEventListener("beforeunload", warn);
      clearTimeout(timer);
      timer = setTimeout(update, 350);
    });
  }
}
