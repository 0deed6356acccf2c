// Calls to the server, and how long to wait before one is made again.
import { root } from "../forms.js";

const TIMEOUT = 15_000;

/** {value}, or else {error, refused, dead}. Only the server's own JSON counts, not a page from a proxy. */
export async function call(path, sent) {
  const post = sent && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(sent) };
  try {
    const response = await fetch(root + path, { ...post, signal: AbortSignal.timeout(TIMEOUT) });
    if (response.status === 403) return { error: "This link is no longer valid.", dead: true };
    const value = await response.json();
    if (response.ok && (sent ? Number.isInteger(value.revision) : value === null || value.task_id)) return { value };
    if (typeof value.error === "string") return { error: value.error, refused: value.refused === true };
  } catch {
    // What the judge can do is the same for every cause.
  }
  return { error: "The server does not answer." };
}

const sleepers = new Set();

/** Longer after each failure, and uneven, so that all judges do not return at the same moment. */
export function pause(failures) {
  return new Promise((resolve) => {
    const wake = () => (sleepers.delete(wake), resolve());
    sleepers.add(wake);
    setTimeout(wake, Math.min(250 * 2 ** failures, 5000) * (1 + Math.random() / 2));
  });
}

export function tryNow() {
  for (const wake of [...sleepers]) wake();
}

addEventListener("online", tryNow);
