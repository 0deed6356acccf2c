// The lists of sources and of targets. The server keeps the selection, so each tick is sent to it.
import { direction } from "./direction.js";
import { element, post, root, send, showNotice } from "./forms.js";
import { shortcut } from "./scoring.js";

const form = document.getElementById("selection");
const search = document.querySelector("form.search");
const boxes = [...document.querySelectorAll(".tick input")];
let ticks = Promise.resolve();
let unanswered = 0;
let lastTicked = null;

function show(count) {
  document.getElementById("count").textContent = count.toLocaleString("en");
  for (const button of form.querySelectorAll("[data-needs]")) {
    button.disabled = button.dataset.needs === "two" ? count !== 2 : count === 0;
  }
}

async function tick(changed, selected) {
  const data = new URLSearchParams({ selected });
  for (const box of changed) {
    data.append("number", box.value);
    data.append("version", box.dataset.version);
  }
  const answer = await post(form.dataset.tick, data);
  showNotice(form, "bad", answer.error);
  for (const box of changed) {
    if (answer.error) box.checked = box.defaultChecked;
    else box.defaultChecked = selected;
  }
  if (!answer.error) {
    form.elements.version.value = answer.version;
    show(answer.count);
  }
  unanswered--;
}

for (const [at, box] of boxes.entries()) {
  box.addEventListener("click", (event) => {
    const from = event.shiftKey ? (lastTicked ?? at) : at;
    const range = boxes.slice(Math.min(from, at), Math.max(from, at) + 1);
    const selected = box.checked;
    // A target is listed once for each of its language pairs.
    const numbers = new Set(range.map((other) => other.value));
    const changed = boxes.filter((other) => numbers.has(other.value));
    for (const other of changed) other.checked = selected;
    lastTicked = at;
    unanswered++;
    ticks = ticks.then(() => tick(changed, selected));
  });
}

// A link or a button waits for the ticks before it, which leaving the page would drop.
document.addEventListener(
  "click",
  (event) => {
    const control = event.target.closest("a, button");
    if (!control || !unanswered || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    event.stopPropagation();
    ticks.then(() => control.click());
  },
  { capture: true },
);

document.addEventListener("click", (event) => event.target.closest("[data-closes]")?.closest("dialog").close());

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  const cell = event.target.closest(".sentences td");
  let next;
  if (key === "/") next = search?.elements.search;
  else if (cell && (key === "arrowdown" || key === "arrowup")) {
    const row = cell.parentElement[key === "arrowdown" ? "nextElementSibling" : "previousElementSibling"];
    next = row?.cells[cell.cellIndex].querySelector("a, input");
  }
  if (!next) return;
  event.preventDefault();
  next.focus();
});

for (const field of document.querySelectorAll("textarea, [type=search]")) {
  const turn = () => (field.dir = direction(field.value));
  field.addEventListener("input", turn);
  turn();
}

if (form) {
  show(Number(form.dataset.count));
  search.addEventListener("change", (event) => event.target.type !== "search" && search.querySelector("button").click());
  form.addEventListener("answered", ({ detail }) => {
    if (!detail.select) return;
    const button = element("button", { formAction: `${root}/consistency` });
    send(form, button, new URLSearchParams({ select: detail.select, ...(detail.language && { language: detail.language }) }));
  });
}
