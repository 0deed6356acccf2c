// The judge's page: shows a task, takes its answer, and moves on without waiting for the server.
import { shortcut } from "../scoring.js";
import { Guard, Stopwatch } from "./attention.js";
import { Outbox } from "./outbox.js";
import { SOURCE, passage } from "./passages.js";
import { PROTOCOLS, describe } from "./protocols.js";
import { Saving, write } from "./saving.js";
import { call } from "./server.js";
import { Tasks } from "./tasks.js";

const WATCH = 3000; // milliseconds between a finished page's questions for new tasks

const { dataset } = document.body;
const part = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");
const guard = new Guard(part("main"));
const stopwatch = new Stopwatch();
const tasks = new Tasks(render);
const outbox = new Outbox(dataset.outbox, dataset.outboxOfLink, { saved, refused, changed: render, changedElsewhere: lookAgain });
const saving = new Saving(outbox, tasks, (entry) => (outbox.remove(entry), render()));

let task = null; // the one in view
let controls = null; // its controls, unless another task is on its way
let ended = false;
let moves = 0;
let revision = 0;

/** Shows the promised task, or the end if that is null. Of two moves under way, the later wins. */
async function show(promised, remark = "") {
  const move = ++moves;
  [controls, ended] = [null, false];
  stopwatch.turnTo(null);
  render();
  const next = await promised;
  if (move !== moves) return;
  if (next && !dataset.protocol) return location.reload(); // A page without tasks has no instructions or languages.
  [task, ended] = [next, next === null];
  part("task").replaceChildren();
  if (task) {
    const answer = tasks.answerTo(task);
    controls = PROTOCOLS[task.protocol](task, answer, save);
    part("task").className = task.protocol;
    part("task").append(passage("Source", SOURCE, task.sources_before, task.source, task.sources_after), ...controls.shown);
    part("control").replaceChildren(...controls.control);
    tell(answer ? `You gave this task ${describe(answer)}.` : remark);
    stopwatch.turnTo(task.ticket);
    tasks.prefetch(task.position);
  }
  guard.raise();
  render();
  part("task").focus({ preventScroll: true });
  scrollTo(0, 0);
  pointDown();
}

/** A translation whose end is behind the controls must not pass for one that is cut short. */
function pointDown() {
  const edge = part("more").parentElement.getBoundingClientRect().top;
  const parts = [...part("task").querySelectorAll(".sentence, .verdict")];
  part("more").hidden = !parts.some((each) => each.getBoundingClientRect().bottom > edge + 8);
}

function tell(remark, className = "muted") {
  part("remark").className = `small ${className}`;
  part("remark").replaceChildren(remark, " ", controls?.hint ?? "");
}

function save() {
  if (!controls || saving.isDead) return;
  if (controls.lacks) {
    tell(controls.lacks, "lacking");
    part("remark").scrollIntoView({ block: "nearest" });
    return controls.restart?.();
  }
  const [value, earlier] = [controls.value, tasks.answerTo(task)];
  if (!earlier || Object.keys(value).some((name) => `${value[name]}` !== `${earlier[name]}`)) {
    // The clock orders the answers of tabs and browsers that know nothing of each other.
    revision = Math.max(Date.now(), revision + 1, (earlier?.revision ?? task.revision) + 1);
    const answer = { ticket: task.ticket, revision, ...value, seconds: stopwatch.take() };
    tasks.remember(answer);
    outbox.add({ answer, position: task.position, source: task.source, outputs: task.outputs });
  }
  show(tasks.openAfter(task.position), `Task ${counted(task.position)}: ${describe(value)}.`);
}

function step(by) {
  if (part(by < 0 ? "back" : "forward").disabled) return;
  const position = (task?.position ?? tasks.total + 1) + by;
  show(position > tasks.total ? tasks.openAfter(0) : tasks.at(position).then((found) => found ?? tasks.openAfter(0)));
}

function saved(entry, progress) {
  tasks.acknowledge(entry.answer, progress);
  if (progress.revision > entry.answer.revision) {
    tasks.forget();
    tell(`Task ${counted(entry.position)} has a later answer from another window, which stands.`, "lacking");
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
  saving.render();
  part("answer").hidden = !task || saving.isDead;
  part("main").ariaBusy = !controls && !ended;
  part("back").disabled = task ? task.position === 1 : !(ended && tasks.total);
  part("forward").disabled = !task;
  part("end").hidden = !ended;
  if (task) write(part("place"), `Task ${counted(task.position)} of ${counted(Math.max(tasks.total, task.position))}`);
  if (!ended) return;
  const [place, title, text] = ending();
  write(part("place"), place);
  write(part("end").firstElementChild, title);
  write(part("end").lastElementChild, text);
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
  if (key === null || !controls || saving.isDead) return;
  if (key === "enter" && event.target.matches("button, a") && !part("answer").contains(event.target)) return;
  if (!/^(.|enter|backspace|arrow.*)$/.test(key) || key === "?" || key === " ") return;
  const isSlip = key !== "enter" && controls.mayBeSlip?.(key) && guard.stops();
  if (isSlip || (event.repeat && !key.startsWith("arrow"))) return event.preventDefault();
  if (key === "enter") save();
  else if (!controls.press(key, event)) return;
  event.preventDefault();
  // Or Enter would press the button that was last clicked.
  if (document.activeElement.matches("button, a")) part("task").focus({ preventScroll: true });
});
part("answer").addEventListener("submit", (event) => {
  event.preventDefault();
  if (!guard.stops()) save();
});
part("back").addEventListener("click", () => step(-1));
part("forward").addEventListener("click", () => step(1));
part("welcome").addEventListener("submit", () => guard.raise());
for (const name of ["scroll", "resize", "click"]) addEventListener(name, pointDown);
new ResizeObserver(pointDown).observe(part("more").parentElement);
document.addEventListener("visibilitychange", lookAgain);

outbox.send();
await catchUp();
if (tasks.total && !tasks.done && !outbox.entries.length) part("welcome").showModal();
show(tasks.openAfter(0));
watchForTasks();
