"""An engine of a few rules, for the two example schemas. It finds the DOCTYPE in the prompt."""

import re
from xml.sax.saxutils import escape


def element(name, content):
    return f"<{name}>{content}</{name}>"


class AutoMarkup:
    def automarkup(self, input_text, prompt, context):
        doctype = re.search(r"<!DOCTYPE (\w+).*>", prompt)
        title, *lines = [escape(line) for line in input_text.splitlines() if line.strip()]
        if doctype[1] == "recipe":
            items = [element("item", line[2:]) for line in lines if line.startswith("- ")]
            steps = [element("step", re.sub(r"^\d+\. ", "", line)) for line in lines if line[:2] != "- "]
            body = element("ingredients", "".join(items)) + element("steps", "".join(steps))
        else:
            body = "".join(element("p", line) for line in lines)
        return f"{doctype[0]}\n{element(doctype[1], element('title', title) + body)}\n"
