"use strict";

// The form is sent from here, so that the chosen file stays in its input while the rest of the page is redrawn.
(() => {
  const form = document.getElementById("import-trials");
  const part = (id) => document.getElementById(id);
  let busy = Promise.resolve();

  // Returns the fresh page, or nothing if the import is done or the server gave no page.
  async function send(body, status) {
    const button = form.querySelector(".primary");
    button.disabled = true;
    part("import-status").textContent = status;
    body.set("by_script", "");
    const response = await fetch(location.href, { method: "POST", body }).catch(() => null);
    if (response?.status === 201) return location.assign(response.headers.get("Location"));
    const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
    const arrived = page.getElementById(form.id) !== null;
    button.disabled = false;
    part("import-status").textContent = arrived
      ? ""
      : "That did not finish. If you have edited the file, choose it again. If you were logged out, reload the page.";
    return arrived ? page : undefined;
  }

  async function listColumns() {
    const body = new FormData(form);
    // Another file has other columns.
    for (const name of [...body.keys()]) if (/^(column_|answer_format)/.test(name)) body.delete(name);
    body.set("list_columns", "");
    const page = await send(body, "Reading the file's columns…");
    if (!page) return;
    for (const input of part("import-columns").querySelectorAll("input, #id_scale")) {
      page.getElementById(input.id).replaceWith(input);
    }
    part("import-columns").replaceWith(page.getElementById("import-columns"));
    part("import-errors").replaceChildren();
  }

  async function importTrials() {
    const page = await send(new FormData(form), "Importing…");
    if (!page) return;
    page.getElementById("id_table").replaceWith(part("id_table"));
    form.replaceChildren(...page.getElementById(form.id).childNodes);
    form.querySelectorAll("noscript").forEach((fallback) => fallback.remove());
    part("import-errors").focus();
  }

  form.addEventListener("change", ({ target }) => {
    const fits = target.name === "table" && target.files[0]?.size <= target.dataset.limit;
    if (fits) busy = busy.then(listColumns);
  });
  // Going back after an import brings the page as it was left, with its button disabled.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    busy = busy.then(importTrials);
  });
})();
