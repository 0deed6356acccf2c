// Each change reloads the item editor. What was typed in the other fields is carried over.
import { direction } from "./direction.js";

const KEY = `textgauge:typed:${location.pathname}`;
const fields = [...document.querySelectorAll(".item [name=text]")];

function mark(field) {
  field.dir = direction(field.value);
  field.form.querySelector("[value=edit]")?.classList.toggle("primary", field.value !== field.defaultValue);
}

const typed = new Map(JSON.parse(sessionStorage.getItem(KEY)));
sessionStorage.removeItem(KEY);
for (const field of fields) {
  field.value = typed.get(field.defaultValue) ?? field.value;
  typed.delete(field.defaultValue);
  mark(field);
  field.addEventListener("input", () => mark(field));
  field.form.addEventListener("submit", ({ submitter }) => {
    const moves = submitter?.value === "up" || submitter?.value === "down";
    const kept = fields.filter((input) => input.value !== input.defaultValue && (input !== field || moves));
    sessionStorage.setItem(KEY, JSON.stringify(kept.map((input) => [input.defaultValue, input.value])));
  });
}

// An item that has reached the top or the bottom can move no further.
const moved = document.getElementById(location.hash.slice(1));
if (moved?.disabled) moved.form.elements.text.focus();
