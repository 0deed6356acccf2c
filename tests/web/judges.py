"""A small campaign whose names must stay hidden, and a judge at its page."""

import httpx
from serving import ARABIC, CHINESE, HOSTILE

import textgauge
from textgauge.judging.campaigns import create_campaign

CAMPAIGN = "zebra-against-quokka"
SYSTEMS = ("zebra", "quokka", "narwhal")


def make_campaign(write, protocol, *, lines=3, systems=1, judges=("judge1",), **options):
    """From Chinese to Arabic, in team.db. Each text is unique, and none has a system's name."""
    sources = [f"{CHINESE} {HOSTILE} {line}" for line in range(lines)]
    outputs = {
        name: write(f"{name}.txt", *(f"BBC {ARABIC} {HOSTILE} {line}.{index}" for line in range(lines)))
        for index, name in enumerate(SYSTEMS[:systems])
    }
    settings = {"language": "zh-ar", "double": 0, "seed": 1, "judges": judges, "protocol": protocol} | options
    return create_campaign(
        "team.db", name=CAMPAIGN, source_file=write("source.txt", *sources), outputs=outputs, **settings
    )


def client(server, judge):
    return httpx.Client(base_url=judge.link(server.origin), trust_env=False, timeout=60)


def scores(judge="judge1"):
    """The judge's current ones in the database, by the output's text."""
    with textgauge.Database("team.db") as database:
        judgments = database.judgments()
    return {
        judgments.texts[judgment.key].output: judgment.value
        for judgment in judgments.values
        if judgment.judge == judge
    }


def events():
    """How many judgments were ever recorded, superseded ones included."""
    with textgauge.Database("team.db") as database:
        return len(list(database.history()))


class Connection:
    """Fails a browser's answers as `fault` says. Make it before the judge's page loads.

    Each request asks for the fault before it leaves. A Playwright route that was only just set can miss one.
    """

    def __init__(self, context):
        self.fault = None
        context.expose_function("currentFault", lambda: self.fault)
        context.add_init_script("""{
            const real = window.fetch;
            window.fetch = async (address, options) => {
                const fault = address.endsWith("/answers") && (await currentFault());
                if (fault === "offline") throw new TypeError("Failed to fetch");
                if (fault === "bad gateway") return new Response("Bad gateway", { status: 502 });
                const response = await real(address, options);
                if (fault === "lost acknowledgement") return new Response("<p>Sign in to this network");
                return response;
            };
        }""")


def begin(page, server, judge):
    page.goto(judge.link(server.origin))
    page.get_by_role("heading", name="Before you start").wait_for()
    page.keyboard.press("Enter")
    page.locator("#welcome").wait_for(state="hidden")


def at_task(page, position):
    """Waits until the task takes keys, and gives its translations."""
    page.locator("main[aria-busy=false]:not(.fresh) #place", has_text=f"Task {position} of").wait_for()
    return page.locator(":is(.translation, .ranked) .sentence").all_text_contents()


def type_at(page, position, keys):
    """Gives the first translation of the task at which the keys were typed."""
    shown = at_task(page, position)
    page.keyboard.type(keys)
    return shown[0]
