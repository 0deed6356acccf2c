"""Every real system's outputs with their references, as the arguments of a check."""

import csv
import json
import lzma
import re
from collections import defaultdict

from textgauge.bench.catalogue import built_in_datasets
from textgauge.bench.dataset import Loading


def file_sets(data):
    """Yield (outputs, references, source, language) for each test set in files that `score` reads."""

    def files(pattern):
        paths = sorted(map(str, data.glob(pattern)))
        assert paths, pattern
        return paths

    def one(outputs, references, source, language):
        return files(outputs), files(references), source and files(source)[0], language

    for folder in ("wmt15-daseg/newstest2015", "wmt16-daseg/DAseg.newstest2016"):
        for pair in (path.rpartition(".")[2] for path in files(f"wmt/{folder}.source.*")):
            yield one(*(f"wmt/{folder}.{kind}.{pair}" for kind in ("mt-system", "reference", "source")), pair)
    for code in ("cs", "de", "pl", "ro"):
        stem = f"wmt/hume-himl2015/himl2015.en-{code}"
        yield one(f"{stem}.trans.*", f"{stem}.ref.*", f"{stem}.en", code)
    stem = "wmt/wmt16-news"
    yield one(f"{stem}/txt/system-outputs/*/*", f"{stem}/txt/references/*", f"{stem}/txt/sources/*", "cs-en")
    yield one(
        f"{stem}/sgm/system-outputs/*/*",
        f"{stem}/sgm/references/*deen*",
        f"{stem}/sgm/sources/*deen*",
        "de-en",
    )
    stem = "wmt/wmt16-enfi-two-refs"
    yield one(f"{stem}/mt/*/*", f"{stem}/txt/*.fi.xz", f"{stem}/txt/newstest2016-enfi.en.xz", "en-fi")
    for pair in ("de-en", "en-lt", "en-zh", "lt-en"):
        name = f"*-{pair.replace('-', '')}-*"
        yield one(
            f"wmt/wmt19/system-outputs/{pair}/*",
            f"wmt/wmt19/references/{name}",
            f"wmt/wmt19/sources/{name}",
            pair,
        )
    for pair in ("en-de", "en-ja", "en-zh"):
        yield one(
            *(
                f"wmt/wmt21-news/txt/{kind}/*.{pair}.*"
                for kind in ("system-outputs", "references", "sources")
            ),
            pair,
        )
    for pair in ("en-ja", "en-zh"):
        stem = "wmt/wmt24-esa"
        yield one(
            f"{stem}/system-outputs/{pair}/*", f"{stem}/references/{pair}*", f"{stem}/sources/{pair}*", pair
        )
    for path in files("wmt/wmt21-news/xml/*") + files("wmt-recent/wmt22-news/xml/*"):
        yield [path], [], None, None
    stem = "wmt-recent/mt-metrics-eval-v2/wmt23"
    yield one(f"{stem}/system-outputs/*/*", f"{stem}/references/*", f"{stem}/sources/*", "en-de")
    for pair in ("en-de", "en-zh", "et-en", "ro-en"):
        yield one(*(f"practice/mlqe-pe/{pair}.dev.{kind}.xz" for kind in ("mt", "pe", "src")), pair)
    yield one(*(f"practice/longform/*{kind}*" for kind in ("ONLINE", "refA", "src")), "en-de")
    yield one("nlg/asset/dataset/*.simp.*", "nlg/asset/dataset/*.simp.0", "nlg/asset/dataset/*.orig", "en")


def _records(path):
    with lzma.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def text_sets(data):
    """Yield (name, outputs, references, sources) for the texts that are inside other files."""
    for dataset in built_in_datasets():
        if dataset.name.startswith("wmt"):  # News translations are in the files above.
            continue
        loadings = (
            Loading(folder=data / folder / inner, warn=lambda _: None)
            for folder in ("nlg", "wmt")
            for inner in ("", *(path.name for path in (data / folder).iterdir()))
        )
        if not (
            loading := next((candidate for candidate in loadings if candidate.find(*dataset.files)), None)
        ):
            continue
        examples = dataset.load(loading)
        groups = defaultdict(list, {"all": list(examples)})
        for example in examples:
            if example.system:
                groups[example.system].append(example)
        for system, group in groups.items():
            references = [list(example.references) or [""] for example in group]
            sources = [example.source if isinstance(example.source, str) else "" for example in group]
            yield f"{dataset.name} {system}", [example.hypothesis for example in group], references, sources
    folder = data / "practice"
    for path in sorted(folder.glob("term25/**/*.*.*.jsonl.xz")):
        parts = path.name.split(".")[1:]
        code = re.search(r"\.en(..)\.", path.name)[1]
        references = _records(next(path.parent.glob(f"full_data?{parts[0]}.jsonl.xz")))
        texts = [[record[code] for record in records] for records in (_records(path), references)]
        yield path.name, *texts, [record["en"] for record in references]
    for code in ("fr", "ja"):
        names = (f"en{code}_{name}.json.xz" for name in ("translation", f"{code}_dev", "en_dev"))
        texts = [
            json.loads(lzma.decompress((folder / "xml-mt" / name).read_bytes()))["text"] for name in names
        ]
        yield f"xml-mt {code}", *([by_key[key] for key in texts[0]] for by_key in texts)
    for path in sorted(folder.glob("harness/samples_*")):
        records = (
            _records(path)
            if path.suffix == ".xz"
            else list(map(json.loads, path.read_text("utf-8").splitlines()))
        )
        yield (
            path.name,
            [str(record["filtered_resps"][0]) for record in records],
            [str(record["target"]) for record in records],
            None,
        )
    speech = [
        (folder / "sclite" / name).read_text("utf-8").splitlines() for name in ("csrnab.hyp", "csrnab.ref")
    ]
    yield "sclite, without its ids", *([line.rpartition(" (")[0] for line in lines] for lines in speech), None
    names = ("en-fr.dev.txt.truecased.sgm.xz", "dev.en-fr.fr.sgm.xz", "dev.en-fr.en.sgm.xz")
    texts = (lzma.decompress((folder / "term21" / name).read_bytes()).decode() for name in names)
    yield "term21", *(re.findall(r"<seg [^>]*>(.*?)</seg>", text) for text in texts)
    with lzma.open(data / "wmt/wmt21-mqm/mqm_ted_ende.tsv.xz", "rt", encoding="utf-8") as file:
        ted = defaultdict(dict)
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            ted[row["system"]][int(row["seg_id"])] = re.sub("</?v>", "", row["target"])
    for system, texts in ted.items():
        yield (
            f"TED {system}",
            *([by_key[key] for key in sorted(texts)] for by_key in (texts, ted["ref"])),
            None,
        )
