// Answers that the server has not acknowledged. Each is {answer, position, source, outputs}, and has `refusal`
// if it is no use to send it again.
//
// Each has a key of its own in localStorage, so two tabs never overwrite each other's. Both may send the same
// one, which the server counts once.
import { call, pause } from "./server.js";

export class Outbox {
  #prefix;
  #unstored = new Map(); // what localStorage would not take
  #sending = false;
  #on;
  failure = null; // of the last attempt

  /** `on` has saved(entry, progress), refused(entry), changed() and changedElsewhere(). Answers that the
   * browser still has under `formerName` are taken over. */
  constructor(name, formerName, on) {
    this.#prefix = `textgauge:${name}:`;
    this.#on = on;
    for (const [key, entry] of this.#stored(`textgauge:${formerName}:`)) {
      this.#put(entry);
      if (!this.isVolatile) localStorage.removeItem(key);
    }
    addEventListener("storage", (event) => {
      if (!event.key?.startsWith(this.#prefix)) return;
      on.changedElsewhere();
      this.send(); // The other tab may be closed before it has.
    });
  }

  /** The oldest comes first. */
  get entries() {
    const all = new Map([...this.#stored(), ...this.#unstored]);
    return [...all.values()].sort((one, other) => one.answer.revision - other.answer.revision);
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refusal);
  }

  /** Whether closing the tab would lose something. */
  get isVolatile() {
    return this.#unstored.size > 0;
  }

  add(entry) {
    this.#put(entry);
    this.send();
  }

  remove(entry) {
    this.#unstored.delete(this.#key(entry));
    try {
      localStorage.removeItem(this.#key(entry));
    } catch {
      // Then it was never there.
    }
  }

  async send() {
    this.#on.changed();
    if (this.#sending) return;
    this.#sending = true;
    for (let entry, failures = 0; (entry = this.waiting[0]); ) {
      const result = await call("/answers", entry.answer);
      this.failure = result.value || result.refused ? null : result;
      if (result.value) {
        this.remove(entry);
        this.#on.saved(entry, result.value);
      } else if (result.refused) {
        this.#put({ ...entry, refusal: result.error });
        this.#on.refused(entry);
      }
      this.#on.changed();
      failures = this.failure ? failures + 1 : 0;
      if (failures) await pause(failures);
    }
    this.#sending = false;
    this.failure = null;
    this.#on.changed();
  }

  #key({ answer }, prefix = this.#prefix) {
    return `${prefix}${answer.revision}:${answer.task_id}`;
  }

  #put(entry) {
    try {
      localStorage.setItem(this.#key(entry), JSON.stringify(entry));
      this.#unstored.delete(this.#key(entry));
    } catch {
      this.#unstored.set(this.#key(entry), entry);
    }
  }

  #stored(prefix = this.#prefix) {
    try {
      const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
      return keys.map((key) => [key, parsed(localStorage.getItem(key))]).filter(([key, entry]) => entry && key === this.#key(entry, prefix));
    } catch {
      return [];
    }
  }
}

/** A stored entry, or null. Earlier releases stored the task's id as `ticket`. */
function parsed(text) {
  try {
    const entry = JSON.parse(text);
    const { ticket, ...answer } = entry.answer;
    return { ...entry, answer: { task_id: ticket, ...answer } };
  } catch {
    return null;
  }
}
