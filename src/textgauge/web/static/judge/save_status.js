// Tells the judge what is saved, what is not, and what to do about it.
import { element } from "../forms.js";
import { protocol } from "./protocol.js";
import { tryNow } from "./server.js";

const byId = (id) => document.getElementById(id);
const answers = (count) => (count === 1 ? "1 answer is" : `${count} answers are`);

/** Leaves the same text alone, or a screen reader would repeat it at every retry. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export class SaveStatus {
  #listed = "";

  /** `discard` gets a refused entry that the judge gives up. */
  constructor(outbox, tasks, discard) {
    Object.assign(this, { outbox, tasks, discard });
    byId("retry").addEventListener("click", tryNow);
    for (const button of document.querySelectorAll(".download")) button.addEventListener("click", () => this.#download());
    addEventListener("beforeunload", (event) => (outbox.isVolatile || outbox.failure) && event.preventDefault());
  }

  get isDead() {
    return Boolean((this.outbox.failure ?? this.tasks.failure)?.dead);
  }

  render() {
    const { entries, failure } = this.outbox;
    const { done, total } = this.tasks;
    const refused = entries.filter((entry) => entry.refusal);
    const count = `${done.toLocaleString("en")} saved`;
    const unsaved = failure ? entries.length : refused.length;
    Object.assign(byId("progress"), { max: total || 1, value: done });
    Object.assign(byId("saved"), { hidden: !total, className: `badge ${unsaved ? "bad" : entries.length || !done ? "" : "good"}` });
    setText(byId("saved"), unsaved ? `⚠ ${unsaved} not saved` : entries.length ? "Saving…" : done ? `✓ ${count}` : count);
    this.#renderTrouble(entries.length - refused.length);
    this.#renderRefused(refused);
  }

  #renderTrouble(waiting) {
    const failure = this.outbox.failure ?? this.tasks.failure;
    byId("trouble").hidden = !failure;
    byId("trouble").querySelector(".download").hidden = !waiting;
    const keeper = this.outbox.isVolatile ? "only in this tab, so do not close it" : "in this browser";
    const sentences = [
      failure?.error,
      waiting > 0 && `${answers(waiting)} not saved yet, and kept ${keeper}.`,
      failure?.dead ? "Ask the campaign's owner for a new one." : "The page keeps trying.",
    ];
    setText(byId("trouble").firstElementChild, failure ? sentences.filter(Boolean).join(" ") : "");
  }

  #renderRefused(refused) {
    const listed = JSON.stringify(refused);
    if (listed === this.#listed) return;
    this.#listed = listed;
    byId("refused").hidden = !refused.length;
    const lines = refused.map((entry) =>
      element(
        "p",
        {},
        element("strong", {}, `Task ${entry.position} (${protocol.describe(entry.answer)}) was not saved. `),
        `${entry.refusal} If it is still yours, it will come again. `,
        element("button", { type: "button", onclick: () => this.discard(entry) }, "Discard this answer"),
      ),
    );
    byId("refused").firstElementChild.replaceChildren(...lines);
  }

  #download() {
    const file = new Blob([JSON.stringify(this.outbox.entries, null, 2)], { type: "application/json" });
    element("a", { href: URL.createObjectURL(file), download: "unsaved-answers.json" }).click();
  }
}
