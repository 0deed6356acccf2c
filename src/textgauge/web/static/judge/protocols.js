// The controls of each protocol. One is made from a task, its answer so far, and a function that saves. It has:
//   shown     what follows the source        control  what stays at the foot of the window
//   value     the answer's fields            lacks    what to say while the answer is incomplete
//   press(key, event), which says whether the key is its own
import { element } from "../forms.js";
import { scoreButtons, verdictSelectors } from "../scoring.js";
import { TARGET, passage, sentence } from "./passages.js";

const ANCHORS = [
  [0, "nothing of the meaning is left"],
  [33, "some meaning, but much is lost or wrong"],
  [66, "most of the meaning, with few mistakes"],
  [100, "perfect meaning and form"],
];
const TEN = 700; // milliseconds for which a 1 waits, in case a 0 follows

const translation = (task) => passage("Translation", TARGET, task.outputs_before, task.outputs[0], task.outputs_after);

function hint(...parts) {
  const made = parts.map((part, at) => (at % 2 ? element("kbd", {}, part) : part));
  return element("span", { className: "hint" }, ...made);
}

function evaltrans(task, answer, save) {
  const score = scoreButtons({ value: answer?.score, unjudged: false });
  const verdicts = verdictSelectors({ items: task.items, value: answer?.verdicts });
  const items = element("section", { className: "card items" }, element("h2", {}, "Information items"), verdicts.element);
  let waitingForZero = null;

  function saveIfComplete() {
    // A correction of a task with items may take several steps, so that waits for Enter.
    const complete = score.value !== null && !verdicts.value.includes(null) && !(answer && task.items.length);
    if (complete && score.element.isConnected) save();
  }

  for (const part of [score.element, verdicts.element]) {
    // The arrow keys click radio buttons too, on their way to another one. Such a click has no detail.
    part.addEventListener("click", (event) => event.detail && event.target.matches("input") && saveIfComplete());
  }
  return {
    shown: [translation(task), ...(task.items.length ? [items] : [])],
    control: [score.element],
    hint: hint(!task.items.length ? "A score saves at once." : answer ? "" : "Saves when the score and all verdicts are there."),
    get value() {
      return { score: score.value, verdicts: verdicts.value };
    },
    get lacks() {
      return score.value === null && "Give a score first.";
    },
    press(key) {
      const ten = key === "0" && waitingForZero !== null;
      if (!(score.press(ten ? "x" : key) || verdicts.press(key))) return false;
      clearTimeout(waitingForZero);
      waitingForZero = key === "1" ? setTimeout(() => ((waitingForZero = null), saveIfComplete()), TEN) : null;
      if (key !== "1") saveIfComplete();
      return true;
    },
  };
}

function da(task, answer) {
  const slider = element("input", { type: "range", min: 0, max: 100, ariaLabel: "Score from 0 to 100" });
  const number = element("output");
  const anchors = ANCHORS.map(([score, text]) => element("li", {}, element("b", {}, `${score}`), ` ${text}`));
  const scale = element("div", { className: "scale" }, number, slider, element("ul", {}, ...anchors));
  let score, typed;

  function set(value, digits = "") {
    [score, typed] = [value, digits];
    number.value = slider.ariaValueText = value ?? "no score";
    slider.value = value ?? 50;
    scale.classList.toggle("unset", value === null); // A thumb would suggest a score.
  }

  const type = (digits) => set(digits ? Number(digits) : null, digits);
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
      return score === null && "Give a score first.";
    },
    press(key, event) {
      const step = { arrowleft: -1, arrowright: 1 }[key] * (event.shiftKey ? 1 : 5);
      if (step) set(score === null ? 50 : Math.max(0, Math.min(100, score + step)));
      else if (key === "backspace") type(`${score ?? ""}`.slice(0, -1));
      else if (/^\d$/.test(key)) type(Number(typed + key) <= 100 ? typed + key : key);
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
