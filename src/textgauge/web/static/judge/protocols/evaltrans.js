// EvalTrans: buttons from 0 to 10, and a verdict for each information item. A complete answer saves at once.
import { element } from "../../forms.js";
import { scoreButtons, verdictSelectors } from "../../scoring.js";
import { hint, sourcePassage, translationPassage } from "../passages.js";

export const instructions = `
  <p><strong>Score each translation from 0 to 10</strong> for how well it says what the source says: 0 is nonsense, 5 is
  understandable despite serious syntax errors, and 10 is perfect.</p>
  <p>Type the number or click it. That saves the score and shows the next task. Only <kbd>1</kbd> waits: follow it with
  <kbd>0</kbd> for 10, or with <kbd>Enter</kbd> for 1. <kbd>X</kbd> is 10 too. If information items are listed, also say
  how the translation carries each one.</p>
`;

export const keys = [
  ["<kbd>0</kbd>–<kbd>9</kbd> <kbd>X</kbd>", "The score. X is 10, and so is 1 followed by 0. For a score of 1, press Enter after it."],
  [
    "<kbd>C</kbd> <kbd>M</kbd> <kbd>S</kbd> <kbd>W</kbd> <kbd>O</kbd>",
    "The marked item is correct, is missing, has a syntax error, has the wrong meaning, or has another fault.",
  ],
  ["<kbd>J</kbd> <kbd>K</kbd> <kbd>N</kbd>", "Mark the next or previous item, or clear its verdict."],
  ["<kbd>Enter</kbd>", "Save a task with items after a correction, or without all its verdicts."],
];

export const describe = ({ score }) => `score ${score}`;

export function render(task, answer, save) {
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
    content: [sourcePassage(task), translationPassage(task), ...(task.items.length ? [items] : [])],
    control: [score.element],
    hint: advice,
    get fields() {
      return { score: score.value, verdicts: verdicts.value };
    },
    get problem() {
      return score.value === null && "Give a score first.";
    },
    // A 1 saves nothing, and to ignore it or its 0 would turn 10 into another score.
    mayBeSlip: (key) => key !== "1" && !(key === "0" && score.awaitsZero),
    press(key) {
      const isHandled = score.press(key) || verdicts.press(key);
      advice.replaceChildren(score.awaitsZero ? element("strong", {}, "Now 0 for 10, or Enter for 1.") : usual);
      if (isHandled && !["1", "j", "k"].includes(key)) saveIfComplete();
      return isHandled;
    },
  };
}

export const style = `
  .items { grid-column: 1 / -1; }
  #task:has(.items) .context.after { max-height: 1.5em; }
  @media (min-width: 64rem) {
    .items .verdict { display: grid; grid-template-columns: minmax(0, 1fr) auto; align-items: center; gap: 1rem; padding-block: .2rem; }
  }
  @media (max-width: 52rem) {
    .meanings { gap: 0 .6rem; font-size: .72rem; }
  }
`;
