// The controls of each protocol. One is made from a task, its answer so far, and a function that saves. It has:
//   shown     what follows the source        control  what stays at the foot of the window
//   value     the answer's fields            lacks    what to say while the answer is incomplete
//   press(key, event), which says whether the key is its own
// It may have mayBeSlip(key), for keys that save without Enter, and restart(), for after a refused answer.
// No control looks at the time, so the same keys give the same number at any speed.
import { element } from "../forms.js";
import { scoreButtons, verdictSelectors } from "../scoring.js";
import { TARGET, passage, sentence } from "./passages.js";

const ANCHORS = [
  [0, "nothing of the meaning is left"],
  [33, "some meaning, but much is lost or wrong"],
  [66, "most of the meaning, with few mistakes"],
  [100, "perfect meaning and form"],
];

const translation = (task) => passage("Translation", TARGET, task.outputs_before, task.outputs[0], task.outputs_after);

function hint(...parts) {
  const made = parts.map((part, at) => (at % 2 ? element("kbd", {}, part) : part));
  return element("span", { className: "hint" }, ...made);
}

function evaltrans(task, answer, save) {
  const score = scoreButtons({ value: answer?.score, unjudged: false });
  const verdicts = verdictSelectors({ items: task.items, value: answer?.verdicts });
  const items = element("section", { className: "card items" }, element("h2", {}, "Information items"), verdicts.element);
  const usual = !task.items.length ? "A score other than 1 saves at once." : answer ? "" : "Saves when the score and all verdicts are there.";
  const advice = hint(usual);

  function saveIfComplete() {
    // A correction of a task with items may take several steps, so that waits for Enter.
    const complete = score.value !== null && !verdicts.value.includes(null) && !(answer && task.items.length);
    if (complete && score.element.isConnected) save();
  }

  for (const part of [score.element, verdicts.element]) {
    // The arrow keys click radio buttons too, on their way to another one. Such a click has no detail.
    part.addEventListener("click", (event) => event.detail && event.target.matches("input") && saveIfComplete());
    part.addEventListener("change", () => advice.replaceChildren(usual));
  }
  return {
    shown: [translation(task), ...(task.items.length ? [items] : [])],
    control: [score.element],
    hint: advice,
    get value() {
      return { score: score.value, verdicts: verdicts.value };
    },
    get lacks() {
      return score.value === null && "Give a score first.";
    },
    // A 1 saves nothing, and to ignore it or its 0 would turn 10 into another score.
    mayBeSlip: (key) => key !== "1" && !(key === "0" && score.awaitsZero),
    press(key) {
      const isOwn = score.press(key) || verdicts.press(key);
      advice.replaceChildren(score.awaitsZero ? element("strong", {}, "Now 0 for 10, or Enter for 1.") : usual);
      if (isOwn && !["1", "j", "k"].includes(key)) saveIfComplete();
      return isOwn;
    },
  };
}

function da(task, answer) {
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
    shown: [translation(task)],
    control: [scale],
    hint: hint("Type a number, or use ", "←", " ", "→"),
    get value() {
      return { score };
    },
    get lacks() {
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

function ranking(task, answer) {
  const count = task.outputs.length;
  const rows = task.outputs.map((text, at) => {
    const name = "ABCDE"[at];
    const inputs = task.outputs.map((_, rank) =>
      element("input", { type: "radio", name: `rank-${at}`, ariaLabel: `Rank ${rank + 1}`, checked: answer?.ranks[at] === rank + 1 }),
    );
    const labels = inputs.map((input, rank) => element("label", {}, input, element("span", {}, `${rank + 1}`)));
    const choices = element("div", { className: "choices" }, ...labels);
    const row = element("div", { className: "card ranked", role: "group", ariaLabel: `Translation ${name}` });
    row.append(element("h2", {}, name), sentence(text, TARGET), choices);
    row.addEventListener("focusin", () => mark(at));
    return { row, inputs };
  });
  let marked;

  function mark(at) {
    marked = (at + count) % count;
    rows.forEach(({ row }, each) => row.classList.toggle("marked", each === marked));
  }

  const ranks = () => rows.map(({ inputs }) => inputs.findIndex((input) => input.checked) + 1);
  mark(0);
  return {
    shown: [element("section", { className: "ranking", ariaLabel: "Translations" }, ...rows.map(({ row }) => row))],
    control: [element("p", {}, element("strong", {}, `Rank from 1 (best) to ${count} (worst).`), " Ties are allowed.")],
    hint: hint("Type a rank for each, from the top; ", "↑", " ", "↓", " move"),
    get value() {
      return { ranks: ranks() };
    },
    get lacks() {
      return ranks().includes(0) && `Translation ${"ABCDE"[ranks().indexOf(0)]} has no rank yet.`;
    },
    press(key) {
      const input = /^\d$/.test(key) && rows[marked].inputs[key - 1];
      const step = input ? 1 : { arrowdown: 1, j: 1, arrowup: -1, k: -1, backspace: -1 }[key];
      if (!step) return false;
      if (input) input.checked = true;
      mark(marked + step);
      if (key === "backspace") rows[marked].inputs.forEach((each) => (each.checked = false));
      rows[marked].row.scrollIntoView({ block: "nearest" });
      return true;
    },
  };
}

export const PROTOCOLS = { evaltrans, da, ranking };

export function describe({ score, ranks }) {
  return ranks?.length ? `ranks ${ranks.join(", ")}` : `score ${score}`;
}
