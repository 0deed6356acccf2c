// Direct assessment: a slider from 0 to 100, which also takes typed digits.
import { element } from "../../forms.js";
import { hint, sourcePassage, translationPassage } from "../passages.js";

const ANCHORS = [
  [0, "nothing of the meaning is left"],
  [33, "some meaning, but much is lost or wrong"],
  [66, "most of the meaning, with few mistakes"],
  [100, "perfect meaning and form"],
];

export const instructions = `
  <p><strong>Score each translation from 0 to 100</strong> for how well it keeps the meaning of the source, in correct
  language: 0 if nothing of the meaning is left, and 100 if it is perfect.</p>
  <p>Type the number or use the slider. <kbd>Enter</kbd> saves it and shows the next task.</p>
`;

export const keys = [
  ["<kbd>0</kbd>–<kbd>9</kbd>", "Type the score. Backspace deletes a digit. A number above 100 is not saved."],
  ["<kbd>←</kbd> <kbd>→</kbd>", "5 less or more, and with Shift 1."],
  ["<kbd>Enter</kbd>", "Save, and show the next task."],
];

export const describe = ({ score }) => `score ${score}`;

export function render(task, answer) {
  const slider = element("input", { type: "range", min: 0, max: 100, ariaLabel: "Score from 0 to 100" });
  const number = element("output");
  const anchors = ANCHORS.map(([score, text]) => element("li", {}, element("b", {}, `${score}`), ` ${text}`));
  const scale = element("div", { className: "scale" }, number, slider, element("ul", {}, ...anchors));
  let score, typed;

  /** What is typed stays in view even if it is no score: 780 may be meant as 78 or as 80. */
  function set(value, digits = "") {
    [score, typed] = [value, digits];
    number.value = slider.ariaValueText = digits || (value ?? "no score");
    slider.value = value ?? 50;
    scale.classList.toggle("unset", value === null); // A thumb would suggest a score.
    scale.classList.toggle("wrong", value === null && digits !== "");
  }

  const type = (digits) => set(/^\d+$/.test(digits) && digits <= 100 ? Number(digits) : null, digits);
  slider.addEventListener("input", () => set(slider.valueAsNumber));
  slider.addEventListener("pointerdown", (event) => {
    // No input event comes from where the hidden thumb is, and on some phones none from the track.
    if (score === null) set(Math.max(0, Math.min(100, Math.round((100 * event.offsetX) / slider.clientWidth))));
  });
  set(answer?.score ?? null);
  return {
    content: [sourcePassage(task), translationPassage(task)],
    control: [scale],
    hint: hint("Type a number, or use ", "←", " ", "→"),
    get fields() {
      return { score };
    },
    get problem() {
      return score === null && (typed ? `${typed} is no whole number from 0 to 100. Type the score again.` : "Give a score first.");
    },
    restart: () => set(null),
    press(key, event) {
      const step = { arrowleft: -1, arrowright: 1 }[key] * (event.shiftKey ? 1 : 5);
      if (step) set(score === null ? 50 : Math.max(0, Math.min(100, score + step)));
      else if (key === "backspace") type((typed || `${score ?? ""}`).slice(0, -1));
      else if (/^[\d.,-]$/.test(key)) type(typed + key);
      else return false;
      return true;
    },
  };
}

export const style = `
  .scale { display: grid; grid-template-columns: 5.5rem minmax(0, 1fr); align-items: center; gap: 0 1rem; }
  .scale output { grid-row: span 2; height: 3.6rem; border: 1px solid var(--edge); border-radius: 7px; font-size: 2rem; font-weight: 600; line-height: 3.5rem; text-align: center; }
  .scale.unset output { color: var(--muted); border-style: dashed; font-size: .87rem; font-weight: 400; }
  .scale input { width: 100%; height: 2.4rem; margin: 0; appearance: none; background: linear-gradient(var(--edge), var(--edge)) center / 100% 6px no-repeat; cursor: pointer; touch-action: pan-y; }
  .scale input::-webkit-slider-thumb { width: 1.5rem; height: 1.5rem; appearance: none; background: var(--accent); border-radius: 50%; }
  .scale input::-moz-range-thumb { width: 1.5rem; height: 1.5rem; background: var(--accent); border: 0; border-radius: 50%; }
  .scale.wrong output { overflow: hidden; color: var(--bad); border-color: var(--bad); font-size: 1.4rem; font-weight: 600; text-decoration: line-through; }
  .scale.unset input::-webkit-slider-thumb { opacity: 0; }
  .scale.unset input::-moz-range-thumb { opacity: 0; }
  .scale ul { display: grid; grid-template-columns: 2fr 3fr 3fr 2fr; gap: .5rem; margin: 0; padding: 0; list-style: none; color: var(--muted); font-size: .85rem; line-height: 1.25; text-align: center; }
  .scale li:first-child { text-align: start; }
  .scale li:last-child { text-align: end; }
  .scale b { display: block; color: var(--ink); }
  @media (max-width: 52rem) {
    .scale { grid-template-columns: 4rem minmax(0, 1fr); gap: .2rem .6rem; }
    .scale output { grid-row: auto; height: 2.4rem; font-size: 1.4rem; line-height: 2.3rem; }
    .scale ul { grid-column: 1 / -1; grid-template-columns: repeat(4, 1fr); font-size: .72rem; }
  }
  @media (forced-colors: active) {
    .scale input { forced-color-adjust: none; }
  }
`;
