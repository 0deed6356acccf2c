// The direction of a text that a script shows. The rule is that of `text_direction` in report/page.py.

const SCRIPTS = ["Arab", "Hebr", "Thaa", "Syrc", "Nkoo", "Adlm", "Rohg", "Mand", "Samr"];
const RIGHT_TO_LEFT = new RegExp(SCRIPTS.map((script) => `\\p{sc=${script}}`).join("|"), "u");

/** "rtl" or "ltr". dir="auto" goes by the first letter, and so turns around Arabic that starts with "BBC". */
export function direction(text) {
  const letters = text.replace(/(?:https?:\/\/|www\.|@)[!-~]+/g, "").match(/\p{L}/gu) ?? [];
  const rightToLeft = letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length;
  return 2 * rightToLeft > letters.length - rightToLeft ? "rtl" : "ltr";
}

/** That of a language tag, or null if the tag says nothing about it. */
export function directionOfLanguage(tag) {
  try {
    const { script } = new Intl.Locale(tag).maximize();
    return script ? (SCRIPTS.includes(script) ? "rtl" : "ltr") : null;
  } catch {
    return null;
  }
}
