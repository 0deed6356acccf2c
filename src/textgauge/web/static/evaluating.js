// The evaluation window. Each judge's edits are kept in the tab until they are saved or cancelled, and only they are sent.
import { showDiff } from "./diff.js";
import { direction } from "./direction.js";
import { post, showNotice } from "./forms.js";
import { scoreButtons, shortcut, verdictSelectors } from "./scoring.js";

const byId = (id) => document.getElementById(id);
const form = byId("evaluation");
const pair = JSON.parse(form.dataset.pair);
const name = byId("judge");
const DRAFTS = `textgauge:drafts:${pair.draft}`;
const JUDGE = "textgauge:judge";

const score = scoreButtons({ legend: "Your score", onChange: edited, onCommit: () => save("back") });
const verdicts = verdictSelectors({ items: pair.items, onChange: edited });
byId("score").append(score.element);
byId("verdicts").append(verdicts.element);

const judge = () => name.value.trim().normalize();
const isOwn = (share) => share.by_hand && share.judge.normalize() === judge();
const spell = (mean) => (mean === 10 ? 10 : Math.min(Number(mean.toFixed(2)), 9.99));

// A judgment is an object with the score, and with each verdict under its item's key, which moves with the item.
const FIELDS = ["score", ...pair.itemKeys];

/** What the database has under this name. */
function stored() {
  const given = pair.verdicts.filter((entry) => entry.judge.normalize() === judge() && !entry.campaign);
  const byItem = pair.itemKeys.map((key, position) => [key, given.find((entry) => entry.position === position)?.verdict ?? null]);
  return { score: pair.shares.find(isOwn)?.points ?? null, ...Object.fromEntries(byItem) };
}

// By name, the fields that a judge has changed. The rest follows what other windows have saved.
const drafts = new Map(JSON.parse(sessionStorage.getItem(DRAFTS)));
const edits = () => drafts.get(judge()) ?? {};
const current = () => ({ ...stored(), ...edits() });

/** Those of these fields that exist and differ from what is stored become this judge's edits. */
function keep(fields) {
  const before = stored();
  const changed = Object.entries(fields).filter(([field, value]) => FIELDS.includes(field) && value !== before[field]);
  if (changed.length) drafts.set(judge(), Object.fromEntries(changed));
  else drafts.delete(judge());
  if (drafts.size) sessionStorage.setItem(DRAFTS, JSON.stringify([...drafts]));
  else sessionStorage.removeItem(DRAFTS);
}

/** A mean that was imported is no button, so a verdict must not be taken to change the score. */
function edited(value) {
  const fields = Array.isArray(value) ? Object.fromEntries(pair.itemKeys.map((key, position) => [key, value[position]])) : { score: value };
  keep({ ...edits(), ...fields });
  describe();
}

function describe() {
  const own = current().score;
  const others = pair.shares.filter((share) => !isOwn(share)).map((share) => share.points);
  const all = own === null ? others : [...others, own];
  const mean = spell(all.reduce((sum, points) => sum + points, 0) / all.length);
  const count = `${others.length} other judgment${others.length === 1 ? "" : "s"}`;
  const said = [];
  if (own !== null && !Number.isInteger(own)) said.push(`Your stored score is ${spell(own)}.`);
  if (others.length && own === null) said.push(`You give no score. From ${count}, the pair's is ${mean}.`);
  else if (others.length) said.push(`Yours is averaged with ${count}, which makes the pair's score ${mean}.`);
  for (const other of drafts.keys()) {
    if (other !== judge()) said.push(`The unsaved edits of ${other ? `“${other}”` : "the judge with no name"} wait under that name.`);
  }
  byId("effect").textContent = said.join(" ");
  byId("unsaved").hidden = !drafts.has(judge());
}

function load() {
  keep(edits());
  const shown = current();
  score.value = shown.score;
  verdicts.value = pair.itemKeys.map((key) => shown[key]);
  describe();
}

function leave(address) {
  form.ariaBusy = "true";
  keep({});
  location.assign(address);
}

async function save(go) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  name.readOnly = true;
  const changed = edits();
  const data = new URLSearchParams({ version: form.dataset.version, judge: judge(), go });
  if ("score" in changed) data.set("score", changed.score ?? -1);
  for (const key of pair.itemKeys) data.append("verdict", key in changed ? (changed[key] ?? "none") : "keep");
  showNotice(form);
  const slow = setTimeout(() => showNotice(form, "busy", "Saving…"), 400);
  const answer = await post(form.action, data);
  clearTimeout(slow);
  if (answer.location) return leave(answer.location);
  form.ariaBusy = null;
  name.readOnly = false;
  showNotice(form, "bad", `Not saved. ${answer.error} Your edits are still here.`);
}

function cancel() {
  if (form.ariaBusy !== "true") leave(byId("cancel").dataset.back);
}

function arrange(layout) {
  byId("window").className = layout;
  byId("layout").querySelector("span").textContent = layout === "stacked" ? "one column" : "side by side";
}

const rows = [...document.querySelectorAll(".neighbours tbody tr")];
let shown = -1;

function showNeighbour(at) {
  shown = at;
  rows.forEach((row, index) => row.classList.toggle("shown", index === at));
  byId("diff-title").textContent = `Differences in target ${rows[at].dataset.number}`;
  showDiff(byId("diff"), pair.diffs[at]);
  byId("diff").dir = direction(byId("diff").textContent);
}

function stepNeighbour(step) {
  if (!rows.length) return;
  showNeighbour((Math.max(shown, step < 0 ? 0 : -1) + step + rows.length) % rows.length);
  for (const place of [rows[shown], byId("diff")]) place.scrollIntoView({ block: "nearest" });
}

rows.forEach((row, at) => {
  for (const kind of ["mousemove", "focusin", "click"]) row.addEventListener(kind, () => shown === at || showNeighbour(at));
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  save(event.submitter?.value ?? "back");
});
byId("cancel").addEventListener("click", cancel);
byId("layout").addEventListener("click", (event) => {
  arrange(byId("window").className === "stacked" ? "beside" : "stacked");
  localStorage.setItem("textgauge:layout", byId("window").className);
  if (event.detail) byId("layout").blur(); // After a click, Enter is still to save.
});
name.addEventListener("input", () => {
  for (const storage of [sessionStorage, localStorage]) storage.setItem(JUDGE, judge());
  load();
});
name.addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && !event.isComposing && name.blur());

document.addEventListener("keydown", (event) => {
  if (form.ariaBusy === "true") return; // A key that is meant for the next pair must not edit this one.
  const key = shortcut(event);
  if (key === "enter" && !event.target.closest("a, button, summary")) {
    if (!event.repeat) save(event.shiftKey ? "back" : "then");
  } else if (key === "escape") {
    if (!event.repeat) cancel();
  } else if (key === "l") byId("layout").click();
  else if (key === "d") stepNeighbour(event.shiftKey ? -1 : 1);
  else if (byId("score").hidden) return;
  else if (event.repeat && key !== "j" && key !== "k") return; // A held 0 must not turn 10 into 0.
  else if (!score.press(key) && !verdicts.press(key)) return;
  event.preventDefault();
});

// A page that the browser kept for its Back button would show the scores from before.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A name that is typed in another tab must not become this tab's at its next pair.
name.value = sessionStorage.getItem(JUDGE) ?? localStorage.getItem(JUDGE) ?? "";
sessionStorage.setItem(JUDGE, name.value);
arrange(localStorage.getItem("textgauge:layout") ?? "beside");
load();
