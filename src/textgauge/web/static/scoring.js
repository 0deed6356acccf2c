// The controls for EvalTrans's judgments: a score from 0 to 10, and a verdict for each information item.
// Each is {element, value, press(key)}. Setting `value` calls nothing. The page passes keys on:
//   const key = shortcut(event);
//   if (score.press(key) || verdicts.press(key)) event.preventDefault();
import { direction } from "./direction.js";
import { element } from "./forms.js";

const MEANINGS = new Map([
  [0, "nonsense"],
  [1, "a little content survives"],
  [5, "understandable despite serious syntax errors"],
  [9, "only slight flaws"],
  [10, "perfect"],
]);
const VERDICTS = [
  { value: "ok", name: "Correct", keys: ["c"] },
  { value: "miss", name: "Missing", keys: ["m"] },
  { value: "syn", name: "Syntax error", keys: ["s"] },
  { value: "mean", name: "Wrong meaning", keys: ["w"] },
  { value: "oth", name: "Other", keys: ["o"] },
  { value: null, name: "None", keys: ["n"] },
];
let groups = 0;
let typedOne = null; // the score control whose 1 a 0 would make into 10, however much later
document.addEventListener("change", () => (typedOne = null));

/** The key in lower case, or null if it is meant for a field, a dialog or the browser. */
export function shortcut(event) {
  const typing = event.target.matches?.("textarea, select, input:not([type=radio], [type=checkbox], [type=range])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return null;
  if (document.querySelector("dialog[open]")) return null;
  // Under an Arabic, Russian or French layout, a key counts as what a US keyboard has in its place.
  const [, digit, letter] = event.code?.match(/^Digit(\d)$|^Key([A-Z])$/) ?? [];
  if (digit && !event.shiftKey) return digit;
  return (letter && /[^ -~]/.test(event.key) ? letter : event.key).toLowerCase();
}

/** Radio buttons, so that Tab, the arrow keys and screen readers work as they do elsewhere. */
function choice(className, legend, options, onChange) {
  const name = `choice-${groups++}`;
  const inputs = options.map(({ value, name: spoken, keys }) =>
    element("input", { type: "radio", name, value: value ?? "", ariaLabel: spoken, ariaKeyShortcuts: keys[0] }),
  );
  const labels = options.map(({ face }, at) => element("label", {}, inputs[at], element("span", {}, ...face)));
  const control = {
    element: element("fieldset", { className }, legend, element("div", { className: "choices" }, ...labels)),
    labels,
    get value() {
      return options[inputs.findIndex((input) => input.checked)]?.value ?? null;
    },
    set value(value) {
      inputs.forEach((input, at) => (input.checked = options[at].value === (value ?? null)));
    },
    press(key) {
      const option = options.find(({ keys }) => keys.includes(key));
      if (!option) return false;
      control.value = option.value;
      if (control.element.contains(document.activeElement)) inputs[options.indexOf(option)].focus();
      onChange(option.value);
      return true;
    },
  };
  control.element.addEventListener("change", () => onChange(control.value));
  return control;
}

/** Keys: 0 to 9; X, +, or 1 and then 0 for 10; and U or - for "not judged", whose value is null and which
 * `unjudged` offers. `awaitsZero` says that the last key was a 1. With `onCommit`, a right-click chooses a score
 * and then calls it. */
export function scoreButtons({ value = null, legend = "Score", unjudged = true, onChange = () => {}, onCommit } = {}) {
  const options = Array.from({ length: 11 }, (_, score) => ({
    value: score,
    name: MEANINGS.has(score) ? `${score}: ${MEANINGS.get(score)}` : `${score}`,
    keys: score < 10 ? [`${score}`] : ["x", "+"],
    face: score < 10 ? [`${score}`] : ["10", element("kbd", {}, "X")],
  }));
  if (unjudged) {
    options.push({ value: null, name: "Not judged", keys: ["u", "-"], face: [element("small", {}, "Not judged"), element("kbd", {}, "U")] });
  }
  const control = choice("scores", element("legend", {}, legend), options, onChange);
  const choose = control.press;
  Object.defineProperty(control, "awaitsZero", { get: () => typedOne === control && control.value === 1 });
  control.press = (key) => {
    const isTen = key === "0" && control.awaitsZero;
    if (key?.length === 1 || key === "backspace") typedOne = key === "1" ? control : null;
    return choose(isTen ? "x" : key);
  };
  control.labels.forEach((label, at) => {
    label.title = options[at].name;
    if (!onCommit) return;
    label.addEventListener("contextmenu", (event) => {
      event.preventDefault();
      choose(options[at].keys[0]);
      onCommit(control.value);
    });
  });
  const meanings = [...MEANINGS].map(([score, text]) => element("li", {}, element("b", {}, `${score}`), ` ${text}`));
  control.element.append(element("ul", { className: "meanings" }, ...meanings));
  control.value = value;
  return control;
}

/** `value` has "ok", "miss", "syn", "mean", "oth" or null for each of `items`. Keys: C, M, S, W, O and N
 * judge the marked item and mark the next. J and K move the mark. */
export function verdictSelectors({ items, value = [], onChange = () => {} }) {
  let marked = 0;
  const rows = items.map((text, at) => {
    const options = VERDICTS.map((verdict) => ({
      ...verdict,
      face: [verdict.name, element("kbd", {}, verdict.keys[0].toUpperCase())],
    }));
    const legend = element("legend", {}, element("bdi", { className: "text", dir: direction(text) }, text));
    const row = choice("verdict", legend, options, () => onChange(control.value));
    row.element.addEventListener("focusin", () => mark(at));
    return row;
  });

  function mark(at) {
    marked = (at + rows.length) % rows.length;
    rows.forEach((row, index) => row.element.classList.toggle("marked", index === marked));
  }

  const control = {
    element: element("div", { className: "verdicts" }, ...rows.map((row) => row.element)),
    get value() {
      return rows.map((row) => row.value);
    },
    set value(verdicts) {
      rows.forEach((row, at) => (row.value = verdicts[at]));
      mark(0);
    },
    press(key) {
      if (!rows.length || !(key === "j" || key === "k" || rows[marked].press(key))) return false;
      mark(marked + (key === "k" ? -1 : 1));
      const row = rows[marked].element;
      if (control.element.contains(document.activeElement)) row.querySelector(":checked").focus();
      row.scrollIntoView({ block: "nearest" });
      return true;
    },
  };
  control.value = value;
  return control;
}
