// The pages for the database, a corpus and consistency.
import { element, showNotice } from "./forms.js";

for (const form of document.querySelectorAll("form.export")) {
  form.addEventListener("answered", ({ detail: { file, message, warnings } }) => {
    element("a", { href: file, download: "" }).click();
    showNotice(form, warnings.length ? "warning" : "good", [message, ...warnings].join("\nWarning: "));
  });
}

if (new URLSearchParams(location.search).has("page")) document.getElementById("pairs")?.scrollIntoView();

// What is disabled is neither shown nor sent, so that no option is sent that would have no effect.
function enableChosen() {
  for (const box of document.querySelectorAll("[name=weighted]")) box.form.elements.costs.disabled = !box.checked;
  for (const pairs of document.querySelectorAll(".export [name=language]")) {
    pairs.disabled = pairs.form.elements.format.value === "database";
  }
  const extrapolating = document.getElementById("extrapolating");
  if (extrapolating) extrapolating.disabled = extrapolating.form.elements.mode.value === "manual";
}
document.addEventListener("change", enableChosen);
addEventListener("pageshow", enableChosen);

document.addEventListener("keydown", (event) => {
  const modified = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  if (modified || event.target.matches("input, select") || document.querySelector("dialog[open]")) return;
  const keyed = [...document.querySelectorAll("main [aria-keyshortcuts]")];
  keyed.find((control) => control.getAttribute("aria-keyshortcuts") === event.key)?.click();
});
