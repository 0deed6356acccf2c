"""A data set of your own, with its card. The texts and ratings are made up.

textgauge bench run examples/headlines.py -m rouge1,chrf -o results
"""

from statistics import fmean

from textgauge import Card, Dataset, Example, Loading

# A loader would usually read a file beside this one: loading.rows("ratings.csv", columns=[...]).
STORIES = {
    "Ferry service resumes after storm": {
        "terse": ("Ferry resumes", [3, 4]),
        "full": ("Ferry service resumes after the storm", [5, 5]),
        "stray": ("Storm clouds over the coast", [1, 2]),
    },
    "Town library opens on Sundays": {
        "terse": ("Library opens", [2, 3]),
        "full": ("The town library now opens on Sundays", [5, 4]),
        "stray": ("Sundays are for reading", [2, 1]),
    },
}


def load(loading: Loading) -> list[Example]:
    return [
        Example(
            key=f"{story}.{system}",
            hypothesis=headline,
            references=[reference],
            scores={"informativeness": fmean(ratings)},
            system=system,
            input=str(story),
        )
        for story, (reference, outputs) in enumerate(STORIES.items())
        for system, (headline, ratings) in outputs.items()
    ]


HEADLINES = Dataset(
    name="headlines",
    card=Card(
        title="Headlines",
        task="summarization",
        languages=["en"],
        dimensions={"informativeness": "The headline says what happened."},
        scale="1 to 5, the mean of two ratings",
        annotators="Nobody: the ratings are made up",
    ),
    load=load,
)
