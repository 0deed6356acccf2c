// The evaluation window. Edits are kept in the tab until they are saved or cancelled.
import { showDiff } from "./diff.js";
import { post, tell } from "./forms.js";
import { scoreButtons, shortcut, verdictSelectors } from "./scoring.js";

const byId = (id) => document.getElementById(id);
const form = byId("evaluation");
const pair = JSON.parse(form.dataset.pair);
const name = byId("judge");
const DRAFT = `textgauge:draft:${pair.draft}`;

const score = scoreButtons({ legend: "Your score", onChange: edited, onCommit: () => save("back") });
const verdicts = verdictSelectors({ items: pair.items, onChange: edited });
byId("score").append(score.element);
byId("verdicts").append(verdicts.element);

const judge = () => name.value.trim();
const isOwn = (share) => share.by_hand && share.judge === judge();
const spell = (mean) => (mean === 10 ? 10 : Math.min(Number(mean.toFixed(2)), 9.99));

/** What the database has under this name. A mean that was imported is no button, and stays unless replaced. */
function stored() {
  const own = pair.verdicts.filter((given) => given.judge === judge() && !given.campaign);
  return {
    score: pair.shares.find(isOwn)?.points ?? null,
    verdicts: pair.items.map((_, at) => own.find((given) => given.position === at)?.verdict ?? null),
  };
}

// Only what the user has set. The rest follows the name, and what other windows have saved.
const { edits = {}, stamp, items } = JSON.parse(sessionStorage.getItem(DRAFT)) ?? {};
if (edits.verdicts && stamp !== form.dataset.stamp) {
  // The items were edited meanwhile. A verdict stays with its wording.
  edits.verdicts = pair.items.map((text, at) => edits.verdicts[items.indexOf(text)] ?? stored().verdicts[at]);
}
const current = () => ({ ...stored(), ...edits });

function edited(value) {
  edits[Array.isArray(value) ? "verdicts" : "score"] = value;
  sessionStorage.setItem(DRAFT, JSON.stringify({ edits, stamp: form.dataset.stamp, items: pair.items }));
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
  byId("effect").textContent = said.join(" ");
  byId("unsaved").hidden = JSON.stringify(current()) === JSON.stringify(stored());
}

function load() {
  ({ score: score.value, verdicts: verdicts.value } = current());
  describe();
}

function leave(address) {
  form.ariaBusy = "true";
  sessionStorage.removeItem(DRAFT);
  location.assign(address);
}

async function save(go) {
  if (form.ariaBusy === "true") return;
  form.ariaBusy = "true";
  const now = current();
  const data = new URLSearchParams({ stamp: form.dataset.stamp, judge: judge(), score: now.score ?? -1, go });
  for (const verdict of now.verdicts) data.append("verdict", verdict ?? "none");
  tell(form);
  const slow = setTimeout(() => tell(form, "busy", "Saving…"), 400);
  const answer = await post(form.action, data);
  clearTimeout(slow);
  if (answer.location) return leave(answer.location);
  form.ariaBusy = null;
  tell(form, "bad", `Not saved. ${answer.error} Your edits are still here.`);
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
  rows.forEach((row, each) => row.classList.toggle("shown", each === at));
  byId("diff-title").textContent = `Differences in target ${rows[at].dataset.number}`;
  showDiff(byId("diff"), pair.diffs[at]);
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
  localStorage.setItem("textgauge:judge", judge());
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
  else if (!score.press(key) && !verdicts.press(key)) return;
  event.preventDefault();
});

// A page that the browser kept for its Back button would show the scores from before.
addEventListener("pageshow", (event) => event.persisted && location.reload());

name.value = localStorage.getItem("textgauge:judge") ?? "";
arrange(localStorage.getItem("textgauge:layout") ?? "beside");
load();
