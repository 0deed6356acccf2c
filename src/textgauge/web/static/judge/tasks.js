// The judge's tasks and progress as far as this tab knows them. Tasks are fetched before they are needed.
import { call, pause } from "./server.js";

const AHEAD = 5; // so many can be judged while the server is away

export class TaskCache {
  #fetched = new Map(); // promises, by position
  #answers = new Map(); // answers that may be newer than the fetched task's, by task id
  #acknowledged = 0;
  #savedAt = new Map(); // the count of acknowledgments that each answer brought, by revision
  #changed;
  done = 0;
  total = 0;
  firstOpen = null;
  failure = null; // of the last attempt

  constructor(changed) {
    this.#changed = changed;
  }

  /** Learns what has happened in other tabs and browsers, and what the owner has changed. */
  async refresh() {
    let before, open, any;
    do {
      before = this.#acknowledged;
      open = await this.#fetch("next");
      any = open ?? (await this.#fetch(1));
    } while (before !== this.#acknowledged);
    this.forget();
    Object.assign(this, { done: any?.done ?? 0, total: any?.total ?? 0, firstOpen: open?.position ?? null });
    if (any) this.#fetched.set(any.position, Promise.resolve(any));
    this.#changed();
  }

  acknowledge(answer, { done, total, next }) {
    if (total !== this.total || done !== this.done + 1) this.forget();
    Object.assign(this, { done, total, firstOpen: next });
    this.#savedAt.set(answer.revision, ++this.#acknowledged);
  }

  forget() {
    this.#fetched.clear();
  }

  remember(answer) {
    if (!(this.#answers.get(answer.task_id)?.revision > answer.revision)) this.#answers.set(answer.task_id, answer);
  }

  withdraw(answer) {
    if (this.#answers.get(answer.task_id)?.revision === answer.revision) this.#answers.delete(answer.task_id);
  }

  answerTo(task) {
    const answer = this.#answers.get(task.task_id);
    // What was fetched after the save knows better: the owner may have restored a backup without the answer.
    const isOutdated = this.#savedAt.get(answer?.revision) <= task.fetchedAt;
    return answer?.revision > task.revision && !isOutdated ? answer : task.answer;
  }

  /** Null beyond the last. */
  at(position) {
    if (!this.#fetched.has(position)) this.#fetched.set(position, this.#fetch(position));
    return this.#fetched.get(position);
  }

  prefetch(position) {
    const last = Math.min(position + AHEAD, this.total);
    for (let next = Math.max(1, position - 1); next <= last; next++) this.at(next);
  }

  /** The next without an answer, or else one that was skipped, or else null. */
  async openAfter(start) {
    for (const [first, last] of [[start + 1, Infinity], [1, start]]) {
      for (let position = first; this.firstOpen !== null; position++) {
        position = Math.max(position, this.firstOpen);
        if (position > Math.min(last, this.total)) break;
        const task = await this.at(position);
        if (task && !this.answerTo(task)) return task;
        this.prefetch(position);
      }
    }
    return null;
  }

  async #fetch(place) {
    for (let failures = 1; ; failures++) {
      const fetchedAt = this.#acknowledged;
      const result = await call(`/tasks/${place}`);
      this.failure = result.error ? result : null;
      this.#changed();
      if (!result.error) return result.value && { ...result.value, fetchedAt };
      await pause(failures);
    }
  }
}
