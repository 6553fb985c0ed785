"use strict";

// Replace an element with its namesake from a fresh copy of the page.
async function swap(element, request) {
  const response = await fetch(location.href, request);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById(element.id);
  if (!fresh) throw new Error(`The server answered with status ${response.status}.`);
  element.replaceChildren(...fresh.childNodes);
}

for (const region of document.querySelectorAll("[data-refresh]")) {
  const refresh = async () => {
    const inUse = region.querySelector(":focus-visible") || !getSelection().isCollapsed;
    if (!document.hidden && !inUse) {
      const failed = await swap(region).then(() => false, () => true);
      region.classList.toggle("stale", failed);
    }
    setTimeout(refresh, region.dataset.refresh * 1000);
  };
  setTimeout(refresh, region.dataset.refresh * 1000);
}

// A dry run leaves the chosen files in their inputs, so the server has nothing to keep until they are confirmed.
async function dryRun(form, button) {
  const region = document.getElementById("dry-run");
  const say = (text, tone) =>
    region.replaceChildren(Object.assign(document.createElement("p"), { className: `note ${tone}`, textContent: text }));
  say("Checking…", "");
  button.disabled = true;
  await swap(region, { method: "POST", body: new FormData(form) }).catch(() =>
    say("The check did not finish. If you have edited a file since you chose it, choose it again.", "bad"),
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

// A field marked data-when="policy=step" shows only while that choice is made.
for (const input of document.querySelectorAll("[data-when]")) {
  const [name, value] = input.dataset.when.split("=");
  const update = () => (input.closest(".field").hidden = input.form.elements[name].value !== value);
  input.form.addEventListener("change", update);
  update();
}
