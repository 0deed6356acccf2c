// The judge's page: shows a task, takes its answer, and moves on without waiting for the server.
import { shortcut } from "../scoring.js";
import { SlipGuard, Stopwatch } from "./attention.js";
import { Outbox } from "./outbox.js";
import { protocol } from "./protocol.js";
import { SaveStatus, setText } from "./save_status.js";
import { call } from "./server.js";
import { TaskCache } from "./tasks.js";

const WATCH = 3000; // milliseconds between a finished page's questions for new tasks

const { dataset } = document.body;
const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");
const guard = new SlipGuard(byId("main"));
const stopwatch = new Stopwatch();
const tasks = new TaskCache(render);
const outbox = new Outbox(dataset.outbox, dataset.outboxOfLink, { saved, refused, changed: render, changedElsewhere: lookAgain });
const saveStatus = new SaveStatus(outbox, tasks, (entry) => (outbox.remove(entry), render()));

let task = null; // the one in view
let view = null; // what the protocol made of it, unless another task is on its way
let ended = false;
let moves = 0;
let revision = 0;

/** Shows the promised task, or the end if that is null. Of two moves under way, the later wins. */
async function show(promised, remark = "") {
  const move = ++moves;
  [view, ended] = [null, false];
  stopwatch.turnTo(null);
  render();
  const next = await promised;
  if (move !== moves) return;
  [task, ended] = [next, next === null];
  byId("task").replaceChildren();
  if (task) {
    const answer = tasks.answerTo(task);
    view = protocol.render(task, answer, save);
    byId("task").className = task.protocol;
    byId("task").append(...view.content);
    byId("control").replaceChildren(...view.control);
    showRemark(answer ? `You gave this task ${protocol.describe(answer)}.` : remark);
    stopwatch.turnTo(task.task_id);
    tasks.prefetch(task.position);
  }
  guard.raise();
  render();
  byId("task").focus({ preventScroll: true });
  scrollTo(0, 0);
  showMoreBelow();
}

/** A translation whose end is behind the controls must not pass for one that is cut short. */
function showMoreBelow() {
  const edge = byId("more").parentElement.getBoundingClientRect().top;
  const parts = [...byId("task").querySelectorAll(".sentence, fieldset")];
  byId("more").hidden = !parts.some((shown) => shown.getBoundingClientRect().bottom > edge + 8);
}

function showRemark(remark, className = "muted") {
  byId("remark").className = `small ${className}`;
  byId("remark").replaceChildren(remark, " ", view?.hint ?? "");
}

/** Puts the answer in the outbox, unless it is the same as before, and shows the next task. */
function save() {
  if (!view || saveStatus.isDead) return;
  if (view.problem) {
    showRemark(view.problem, "lacking");
    byId("remark").scrollIntoView({ block: "nearest" });
    return view.restart?.();
  }
  const [fields, earlier] = [view.fields, tasks.answerTo(task)];
  const differs = (name) => JSON.stringify(fields[name]) !== JSON.stringify(earlier[name]);
  if (!earlier || Object.keys(fields).some(differs)) {
    // The clock orders the answers of tabs and browsers that know nothing of each other.
    revision = Math.max(Date.now(), revision + 1, (earlier?.revision ?? task.revision) + 1);
    const answer = { task_id: task.task_id, revision, ...fields, seconds: stopwatch.take() };
    tasks.remember(answer);
    outbox.add({ answer, position: task.position, source: task.source, outputs: task.outputs });
  }
  show(tasks.openAfter(task.position), `Task ${counted(task.position)}: ${protocol.describe(fields)}.`);
}

function step(by) {
  if (byId(by < 0 ? "back" : "forward").disabled) return;
  const position = (task?.position ?? tasks.total + 1) + by;
  show(position > tasks.total ? tasks.openAfter(0) : tasks.at(position).then((next) => next ?? tasks.openAfter(0)));
}

function saved(entry, progress) {
  tasks.acknowledge(entry.answer, progress);
  if (progress.revision > entry.answer.revision) {
    tasks.forget();
    showRemark(`Task ${counted(entry.position)} has a later answer from another window, which stands.`, "lacking");
  }
  for (const old of outbox.entries) {
    const isReplaced = `${[old.source, old.outputs]}` === `${[entry.source, entry.outputs]}`;
    if (old.refusal && isReplaced && old.answer.revision < entry.answer.revision) outbox.remove(old);
  }
  resume();
}

function refused(entry) {
  tasks.withdraw(entry.answer);
  tasks.forget();
  catchUp();
}

/** Never replaces the task in view, for which a key may be on its way down. */
async function catchUp() {
  for (const { answer } of outbox.waiting) tasks.remember(answer);
  for (const { answer, refusal } of outbox.entries) if (refusal) tasks.withdraw(answer);
  await tasks.refresh();
  resume();
}

function lookAgain() {
  if (!document.hidden) catchUp();
}

/** There may be work again after the end: a refused answer's task, or those of a judge who left. */
function resume() {
  if (task) tasks.prefetch(task.position);
  if (ended && tasks.firstOpen !== null && !outbox.waiting.length) show(tasks.openAfter(0), "There is more to judge.");
}

/** A failure is not shown, since a finished judge need not know that the server has stopped. */
async function watchForTasks() {
  if (ended && !document.hidden && (await call("/tasks/next")).value) await catchUp();
  setTimeout(watchForTasks, WATCH);
}

function render() {
  saveStatus.render();
  byId("answer").hidden = !task || saveStatus.isDead;
  byId("main").ariaBusy = !view && !ended;
  byId("back").disabled = task ? task.position === 1 : !(ended && tasks.total);
  byId("forward").disabled = !task;
  byId("end").hidden = !ended;
  if (task) setText(byId("place"), `Task ${counted(task.position)} of ${counted(Math.max(tasks.total, task.position))}`);
  if (!ended) return;
  const [place, title, text] = ending();
  setText(byId("place"), place);
  setText(byId("end").firstElementChild, title);
  setText(byId("end").lastElementChild, text);
}

function ending() {
  if (outbox.waiting.length || tasks.firstOpen !== null) {
    return ["Almost done", "Your last answers are not saved yet", "Keep this page open until they are."];
  }
  if (outbox.entries.length) {
    return ["Not all saved", "No task is left, but not every answer was saved", "Tell the campaign's owner about those below, or discard them."];
  }
  if (!tasks.total) return ["No tasks", "There is nothing for you to judge", "The campaign's owner may give you tasks later."];
  const all = tasks.total === 1 ? "Your task is" : `All your ${counted(tasks.total)} tasks are`;
  return ["Finished", "✓ All done. Thank you!", `${all} judged and saved. You can close this page, or go back to correct an answer.`];
}

document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key === "b" || key === "f") return step(key === "b" ? -1 : 1);
  if (key === null || !view || saveStatus.isDead) return;
  if (key === "enter" && event.target.matches("button, a") && !byId("answer").contains(event.target)) return;
  if (!/^(.|enter|backspace|arrow.*)$/.test(key) || key === "?" || key === " ") return;
  const isSlip = key !== "enter" && view.mayBeSlip?.(key) && guard.ignoresPress();
  if (isSlip || (event.repeat && !key.startsWith("arrow"))) return event.preventDefault();
  if (key === "enter") save();
  else if (!view.press?.(key, event)) return;
  event.preventDefault();
  // Or Enter would press the button that was last clicked.
  if (document.activeElement.matches("button, a")) byId("task").focus({ preventScroll: true });
});
byId("answer").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!guard.ignoresPress()) save();
});
byId("back").addEventListener("click", () => step(-1));
byId("forward").addEventListener("click", () => step(1));
byId("welcome").addEventListener("submit", () => guard.raise());
for (const name of ["scroll", "resize", "click"]) addEventListener(name, showMoreBelow);
new ResizeObserver(showMoreBelow).observe(byId("more").parentElement);
document.addEventListener("visibilitychange", lookAgain);

outbox.send();
await catchUp();
if (tasks.total && !tasks.done && !outbox.entries.length) byId("welcome").showModal();
show(tasks.openAfter(0));
watchForTasks();
