// What every page has: help, questions, and forms that are sent without leaving the page.
import { send } from "./forms.js";

document.addEventListener("click", (event) => {
  const opener = event.target.closest("[data-opens]");
  if (opener) document.getElementById(opener.dataset.opens).showModal();
});

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, input:is([type=text], [type=search], :not([type]))");
  if (event.key !== "?" || typing || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  document.getElementById("help").showModal();
});

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented || event.target.getAttribute("method") !== "post") return;
  event.preventDefault();
  send(event.target, event.submitter);
});

const address = new URL(location);
if (address.searchParams.has("notice")) {
  address.searchParams.delete("notice");
  history.replaceState(history.state, "", address);
}
