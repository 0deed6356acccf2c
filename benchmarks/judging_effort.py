"""How much nearer the truth `db sample` and `db estimate` come than a simple random sample of the same size.

    python benchmarks/judging_effort.py [--mqm FILE | --esa DIR] [--reuse] [--seeds N] [--json]

For each machine system in turn, its judgments are hidden and the others' kept, and the 100 that the sampler
asks for are revealed. The first seed goes through the two public functions and a real database. The others
use the design that those functions use, which does not depend on the seed and is made once.
"""

import argparse
import json
import sys
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np

if not __package__:
    sys.path.insert(0, str(Path(__file__).parent.parent))

from benchmarks.harness import DATA, Figure, agree
from textgauge import Database, InputWarning, Judgments, Key, estimate_score, sample_segments
from textgauge.core.judgments import JudgedText
from textgauge.formats.ratings import read_judgments
from textgauge.io.text import TextFile
from textgauge.judging.sampling.outputs import SystemOutputs
from textgauge.judging.sampling.plan import design_for
from textgauge.meta.system_names import folded_name

SIZE = 100
TED, ESA = DATA / "wmt/wmt21-mqm/mqm_ted_ende.tsv.xz", DATA / "wmt/wmt24-esa"


def ignore(_: str) -> None:
    pass


def mqm_sets(file: Path) -> list[Judgments]:
    return [read_judgments([str(file)], warn=ignore)]


def esa_sets(folder: Path) -> list[Judgments]:
    """One for each language pair that has outputs, with their texts."""

    def lines(path: Path) -> list[str]:
        with TextFile(str(path), warn=ignore) as file:
            return list(file.lines())

    sets = []
    for pair in sorted(path.name for path in (folder / "system-outputs").iterdir()):
        judgments = read_judgments(
            list(map(str, sorted(folder.glob("*.csv*")))), language_pair=pair, warn=ignore
        )
        sources = lines(next((folder / "sources").glob(f"{pair}.*")))
        outputs = {
            folded_name(path.name): lines(path) for path in (folder / "system-outputs" / pair).iterdir()
        }
        outputs |= {
            folded_name(path.name.split(".")[1]): lines(path) for path in folder.glob(f"references/{pair}.*")
        }
        places = {
            key: (folded_name(key.system or ""), int(key.segment or 0) - 1) for key, *_ in judgments.values
        }
        texts = {
            key: JudgedText(sources[line], outputs[name][line])
            for key, (name, line) in places.items()
            if name in outputs
        }
        sets.append(replace(judgments, texts=texts))
    return sets


def through_the_database(
    others: Judgments, hidden: Judgments, candidate: SystemOutputs, reuse: bool
) -> float:
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder, "db"), create=True) as database:
        files = {"source_file": Path(folder, "source.jsonl"), "output_file": Path(folder, "output.jsonl")}
        for (role, path), texts in zip(files.items(), (candidate.sources, candidate.outputs), strict=True):
            rows = (
                json.dumps({"id": id, role[:6]: text}) for id, text in zip(candidate.ids, texts, strict=True)
            )
            path.write_text("\n".join(rows))
        database.record(others)
        sample = sample_segments(database, **files, system=candidate.system, size=SIZE, reuse=reuse, seed=0)
        asked = {sampled.segment for sampled in sample.segments}
        database.record(
            replace(hidden, values=[value for value in hidden.values if value.key.segment in asked])
        )
        return estimate_score(database, **files).score


def only(judgments: Judgments, keys: set[Key]) -> Judgments:
    values = [value for value in judgments.values if value.key in keys]
    return replace(judgments, values=values, texts={key: judgments.texts[key] for key in keys})


def measure(sets: list[Judgments], *, reuse: bool = False, seeds: int = 400) -> dict[str, float]:
    ours, simple, coverages = [], [], []
    for judgments in sets:
        (dimension,) = judgments.main_dimensions
        by_key = defaultdict(list)
        for judgment in judgments.values:
            if judgment.key in judgments.texts:
                by_key[judgment.key].append(judgment.value)
        for system in sorted({key.system or "" for key in by_key}):
            keys = sorted(
                (key for key in by_key if key.system == system), key=lambda key: int(key.segment or 0)
            )
            if folded_name(system).startswith(("ref", "human")) or len(keys) <= SIZE:
                continue
            values = np.array([fmean(by_key[key]) for key in keys])
            candidate = SystemOutputs(
                system,
                [key.segment or "" for key in keys],
                *zip(*map(judgments.texts.get, keys), strict=True),
            )
            others = only(judgments, set(by_key) - set(keys))
            design = design_for(others, candidate, dimension, reuse=reuse)
            plans = (design.draw(SIZE, seed) for seed in range(seeds))
            scores, lows, highs = np.array([plan.estimate(values[plan.chosen]) for plan in plans]).T
            agree(
                system, scores[0], through_the_database(others, only(judgments, set(keys)), candidate, reuse)
            )
            ours.append(np.mean((scores - values.mean()) ** 2))
            simple.append(values.var(ddof=1) / SIZE * (1 - SIZE / len(values)))  # exact, so it adds no noise
            coverages.append(np.mean((lows <= values.mean()) & (values.mean() <= highs)))
    if not ours:
        raise SystemExit(f"no machine system has more than {SIZE} judged segments with their texts")
    return {
        "error_reduction": float(1 - np.sqrt(np.mean(ours) / np.mean(simple))),
        "coverage": float(np.mean(coverages)),
        "lowest_coverage": float(min(coverages)),
        "systems": len(ours),
        "seeds": seeds,
    }


def judging_effort() -> Iterator[Figure]:
    for name, sets, must in (("TED en-de", mqm_sets(TED), 22), ("WMT24 ESA", esa_sets(ESA), -2)):
        for reuse in (False, True):
            figures, work = measure(sets, reuse=reuse), name + ", --reuse" * reuse
            targets = (None, None) if reuse else (must, 29)
            yield Figure(
                f"{work}: less error", "", "random sample", 100 * figures["error_reduction"], "%", *targets
            )
            lowest = f"worst system {figures['lowest_coverage']:.0%}"
            yield Figure(
                f"{work}: coverage",
                lowest,
                "",
                100 * figures["coverage"],
                "%",
                None if reuse else 93,
                at_most=97,
            )


BENCHMARKS = {"judging-effort": judging_effort}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    data = parser.add_mutually_exclusive_group()
    data.add_argument(
        "--mqm", type=Path, metavar="FILE", default=TED, help="raw MQM ratings (default: TED en-de)"
    )
    data.add_argument("--esa", type=Path, metavar="DIR", help="a folder laid out like WMT24's")
    parser.add_argument("--reuse", action="store_true")
    parser.add_argument("--seeds", type=int, default=400)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", InputWarning)
    sets = esa_sets(arguments.esa) if arguments.esa else mqm_sets(arguments.mqm)
    figures = measure(sets, reuse=arguments.reuse, seeds=arguments.seeds)
    print(
        json.dumps(figures)
        if arguments.json
        else "\n".join(f"{name}: {value:.4g}" for name, value in figures.items())
    )
