// A task's texts, each in its language and direction.
import { direction, directionOfLanguage } from "../direction.js";
import { element } from "../forms.js";

export const SOURCE = document.body.dataset.sourceLanguage;
export const TARGET = document.body.dataset.targetLanguage;

/** The language decides the direction if it is known, and else the text. */
function paragraph(className, text, lang) {
  return element("p", { className, lang, dir: directionOfLanguage(lang) ?? direction(text) }, text);
}

export function sentence(text, lang) {
  if (!text.trim()) return element("p", { className: "sentence muted" }, "(empty)");
  return paragraph("sentence text", text, lang);
}

/** The sentence between its neighbours. */
export function passage(title, lang, before, text, after) {
  const context = (texts, className, ariaLabel) => {
    const lines = texts.map((each) => paragraph("text", each, lang));
    const box = element("div", { className: `context ${className}`, role: "group", ariaLabel }, element("div", {}, ...lines));
    if (lines.length) box.addEventListener("click", () => box.classList.toggle("whole"));
    return box;
  };
  return element(
    "section",
    { className: `card passage ${title.toLowerCase()}`, ariaLabel: title },
    element("h2", {}, title),
    context(before, "before", "Context before"),
    sentence(text, lang),
    context(after, "after", "Context after"),
  );
}
