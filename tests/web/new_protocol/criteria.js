// The judge's side of criteria.py: a list from 1 to 5 for each criterion, and a comment.
import { element } from "../../forms.js";
import { sourcePassage, translationPassage } from "../passages.js";

export const instructions = "<p><strong>Rate adequacy and fluency</strong> from 1 (none) to 5 (perfect).</p>";
export const keys = [["<kbd>Tab</kbd>", "Go to the next criterion."]];
export const style = "#control label { margin-right: 1rem; }";
export const describe = ({ adequacy, fluency }) => `adequacy ${adequacy} and fluency ${fluency}`;

export function render(task, answer) {
  const lists = task.criteria.map((name) => {
    const options = ["", 1, 2, 3, 4, 5].map((score) => element("option", { selected: score === answer?.[name] }, `${score}`));
    return element("select", { name }, ...options);
  });
  const comment = element("input", { name: "comment", value: answer?.comment ?? "" });
  return {
    content: [sourcePassage(task), translationPassage(task)],
    control: [...lists, comment].map((input) => element("label", {}, `${input.name} `, input)),
    get fields() {
      return { ...Object.fromEntries(lists.map((list) => [list.name, Number(list.value)])), comment: comment.value };
    },
    get problem() {
      return lists.some((list) => !list.value) && "Give both scores.";
    },
  };
}
