// A word diff, from the steps of a comparison: [change, old word, new word].
import { element } from "./forms.js";

const WORDS = {
  same: (_, word) => word,
  new: (_, word) => element("ins", { title: "new" }, word),
  changed: (old, word) => element("mark", { title: "changed" }, element("s", {}, old), " ", word),
  deleted: (old) => element("del", { title: "deleted" }, old),
};

export function showDiff(place, steps) {
  place.replaceChildren();
  for (const [change, old, word] of steps) place.append(WORDS[change](old, word), " ");
}
