// The server makes the pages. This adds uploads, downloads, the live view, and a sign that a click was heard.
"use strict";

const LOST = "The studio does not answer. Start it again with: netwright studio";
const every = (selector) => [...document.querySelectorAll(selector)];

function show(id, words) {
  const place = document.getElementById(id);
  [place.textContent, place.hidden] = [words, !words];
}

function fail(words) {
  show("busy", "");
  show("trouble", words);
}

function busy(words = "Working…") {
  show("trouble", "");
  show("busy", words);
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(new Error(LOST)));
  if (!response.ok) throw new Error(await response.text());
  return response;
}

async function upload(zone, files) {
  const [file] = files;
  if (files.length !== 1) return files.length && fail("Drop one file at a time.");
  if (file.size > Number(zone.dataset.most)) return fail(zone.dataset.tooLarge);
  busy(`Reading ${file.name}…`);
  const body = await file.arrayBuffer().catch(() => null);
  if (!body) return fail(`${file.name} cannot be opened. Give a file, not a folder.`);
  ask(`${zone.dataset.to}?name=${encodeURIComponent(file.name)}`, { method: "POST", body })
    .then(async (response) => location.assign(await response.text()))
    .catch((error) => fail(error.message));
}

async function download(link) {
  busy("Preparing the file…");
  const response = await ask(link.href);
  const [, form, name] = response.headers.get("content-disposition").match(/filename(\*?)=(?:utf-8''|")([^"]+)/);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: form ? decodeURIComponent(name) : name }).click();
  show("busy", "");
}

async function watch(view) {
  const shown = [...view.children].map((part) => part.outerHTML);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    try {
      const fresh = document.createElement("template");
      fresh.innerHTML = await (await ask(view.dataset.from)).text();
      if (fresh.content.firstElementChild.dataset.status !== "training") return location.reload();
      [...fresh.content.children].forEach((part, at) => {
        if (part.outerHTML !== shown[at]) view.children[at].replaceWith(part);
        shown[at] = part.outerHTML;
      });
      show("trouble", "");
    } catch (error) {
      fail(error.message);
    }
  }
}

// A file that misses the box must not replace the page.
const [zone] = every(".drop");
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    event.preventDefault();
    zone?.classList.toggle("over", name === "dragover");
    if (zone && name === "drop") upload(zone, event.dataTransfer.files);
  });
}

addEventListener("change", ({ target }) => {
  if (target.type === "file") upload(zone, [...target.files]).finally(() => (target.value = ""));
  // Another sheet has other columns.
  if (target.closest("[data-afresh]")) for (const field of every("[name^='role:'], [name=target]")) field.value = "";
  if (target.closest("[data-submit]")) target.form.requestSubmit();
});

addEventListener("submit", (event) => {
  const form = event.target;
  const ticked = [...form.elements].filter((field) => field.type === "checkbox" && field.checked).length;
  const lacking = ticked < Number(form.dataset.needs ?? 0);
  if (lacking) fail(form.dataset.else);
  if (lacking || "sent" in form.dataset || (form.dataset.confirm && !confirm(form.dataset.confirm))) {
    return event.preventDefault();
  }
  if (form.method === "post") form.dataset.sent = "";
  busy();
});

addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (value === "") formData.delete(name);
});

addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.hasAttribute("download")) {
    event.preventDefault();
    download(link).catch((error) => fail(error.message));
  } else if (link?.matches("nav a") && every("#choices").length) {
    link.search = new URLSearchParams(new FormData(document.getElementById("choices"))); // so that none is forgotten
  } else if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) busy();
  if (event.target.dataset.copy) {
    const words = document.getElementById(event.target.dataset.copy).textContent;
    navigator.clipboard.writeText(words).then(() => (event.target.textContent = "Copied"));
  }
});

addEventListener("pageshow", () => {
  show("busy", "");
  for (const form of document.forms) delete form.dataset.sent;
  for (const form of every(".corrections")) form.reset(); // after Back, to what these rows were read with
});

if (every("[data-status=training]").length) watch(document.getElementById("live"));
