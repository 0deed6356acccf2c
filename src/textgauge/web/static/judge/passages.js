// A task's texts, each in its language and direction.
import { element } from "../forms.js";

const RIGHT_TO_LEFT = ["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg"];

/** The language decides, because an Arabic sentence may well begin with a Latin name. */
function writing(lang) {
  try {
    const { script } = new Intl.Locale(lang).maximize();
    return { lang, dir: script ? (RIGHT_TO_LEFT.includes(script) ? "rtl" : "ltr") : "auto" };
  } catch {
    return { lang: "", dir: "auto" };
  }
}

export const SOURCE = writing(document.body.dataset.sourceLanguage);
export const TARGET = writing(document.body.dataset.targetLanguage);

export function sentence(text, writing) {
  if (!text.trim()) return element("p", { className: "sentence muted" }, "(empty)");
  return element("p", { className: "sentence text", ...writing }, text);
}

/** The sentence between its neighbours. */
export function passage(title, writing, before, text, after) {
  const context = (texts, className, ariaLabel) => {
    const lines = texts.map((each) => element("p", { className: "text", ...writing }, each));
    const box = element("div", { className: `context ${className}`, role: "group", ariaLabel }, element("div", {}, ...lines));
    if (lines.length) box.addEventListener("click", () => box.classList.toggle("whole"));
    return box;
  };
  return element(
    "section",
    { className: `card passage ${title.toLowerCase()}`, ariaLabel: title },
    element("h2", {}, title),
    context(before, "before", "Context before"),
    sentence(text, writing),
    context(after, "after", "Context after"),
  );
}
