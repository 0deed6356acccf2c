// Relative ranking: a row of ranks beside each translation.
import { element } from "../../forms.js";
import { TARGET, hint, sentence, sourcePassage } from "../passages.js";

const LETTERS = "ABCDE";

export const instructions = `
  <p><strong>Rank the translations of each sentence.</strong> 1 is best. Give the same rank to those that are equally
  good.</p>
  <p>Type one rank for each translation, from the top down, or click. <kbd>Enter</kbd> saves them and shows the next
  task.</p>
`;

export const keys = [
  ["<kbd>1</kbd>–<kbd>5</kbd>", "Rank the marked translation, and mark the next."],
  ["<kbd>↑</kbd> <kbd>↓</kbd>", "Move the mark. Backspace clears the rank before it."],
  ["<kbd>Enter</kbd>", "Save, and show the next task."],
];

export const describe = ({ ranks }) => `ranks ${ranks.join(", ")}`;

export function render(task, answer) {
  const count = task.outputs.length;
  const rows = task.outputs.map((text, position) => {
    const name = LETTERS[position];
    const inputs = task.outputs.map((_, rank) =>
      element("input", { type: "radio", name: `rank-${position}`, ariaLabel: `Rank ${rank + 1}`, checked: answer?.ranks[position] === rank + 1 }),
    );
    const labels = inputs.map((input, rank) => element("label", {}, input, element("span", {}, `${rank + 1}`)));
    const choices = element("div", { className: "choices" }, ...labels);
    const row = element("div", { className: "card ranked", role: "group", ariaLabel: `Translation ${name}` });
    row.append(element("h2", {}, name), sentence(text, TARGET), choices);
    row.addEventListener("focusin", () => mark(position));
    return { row, inputs };
  });
  let marked;

  function mark(position) {
    marked = (position + count) % count;
    rows.forEach(({ row }, index) => row.classList.toggle("marked", index === marked));
  }

  const ranks = () => rows.map(({ inputs }) => inputs.findIndex((input) => input.checked) + 1);
  mark(0);
  return {
    content: [sourcePassage(task), element("section", { className: "ranking", ariaLabel: "Translations" }, ...rows.map(({ row }) => row))],
    control: [element("p", {}, element("strong", {}, `Rank from 1 (best) to ${count} (worst).`), " Ties are allowed.")],
    hint: hint("Type a rank for each, from the top; ", "↑", " ", "↓", " move"),
    get fields() {
      return { ranks: ranks() };
    },
    get problem() {
      return ranks().includes(0) && `Translation ${LETTERS[ranks().indexOf(0)]} has no rank yet.`;
    },
    press(key) {
      const input = /^\d$/.test(key) && rows[marked].inputs[key - 1];
      const step = input ? 1 : { arrowdown: 1, j: 1, arrowup: -1, k: -1, backspace: -1 }[key];
      if (!step) return false;
      if (input) input.checked = true;
      mark(marked + step);
      if (key === "backspace") rows[marked].inputs.forEach((radio) => (radio.checked = false));
      rows[marked].row.scrollIntoView({ block: "nearest" });
      return true;
    },
  };
}

export const style = `
  #task.ranking { grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); align-items: start; }
  #task.ranking .source { position: sticky; top: .5rem; }
  section.ranking { display: grid; gap: .5rem; }
  #task .ranked { display: grid; grid-template-columns: 1.6rem minmax(0, 1fr) auto; align-items: start; gap: .4rem .6rem; min-height: 6rem; padding: .6rem .7rem; }
  #task .ranked h2 { line-height: 1.75rem; white-space: nowrap; }
  .ranked .sentence { font-size: 1.12rem; }
  .ranked .choices { display: flex; gap: .25rem; font-weight: 600; }
  .ranked .choices span { min-width: 2.1rem; min-height: 2.1rem; }
  @media (hover: hover) {
    .ranked.marked { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
    .ranked.marked h2::after { content: " ▸" / ""; color: var(--accent); }
  }
  @media (max-width: 52rem) {
    #task.ranking { grid-template-columns: minmax(0, 1fr); }
    #task.ranking .source { position: static; }
    #task .ranked { grid-template-columns: 1.6rem minmax(0, 1fr); }
    .ranked .choices { grid-column: 2; }
    .ranked .choices label { flex: 1; }
    .ranked .choices span { min-height: 2.5rem; }
  }
  @media (prefers-reduced-motion: no-preference) {
    .ranked .sentence { animation: arrive .4s; }
  }
`;
