// The plain comparison of two targets, and the weighted one that a file of costs adds.
import { showDiff } from "./diff.js";
import { showNotice } from "./forms.js";

const [plain, weighted, form] = ["plain", "weighted", "costs"].map((id) => document.getElementById(id));

function show(section, { distance, steps }) {
  section.querySelector("output").textContent = Number(distance.toFixed(6));
  showDiff(section.querySelector("p"), steps);
  section.hidden = false;
}

show(plain, JSON.parse(plain.dataset.comparison));
form.addEventListener("submit", () => (weighted.hidden = true));
form.addEventListener("answered", ({ detail }) => {
  show(weighted, detail);
  weighted.querySelector("bdi").textContent = form.elements.costs.files[0].name;
  showNotice(form, "warning", detail.warnings.map((warning) => `Warning: ${warning}`).join("\n"));
  weighted.scrollIntoView({ block: "nearest" });
});
