"""Made-up input files of any size, in each format whose growth is measured."""

import json
import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations, product
from pathlib import Path

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiouä")]
_WORDS = _SYLLABLES + [
    "".join(syllables) for size in (2, 3) for syllables in product(_SYLLABLES[:27], repeat=size)
]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))
_DOCUMENT = 20  # segments


@dataclass(frozen=True)
class Size:
    segments: int = 3000
    systems: int = 3
    words: int = 20  # in a segment
    metrics: int = 2  # in a file of scores


class Inputs:
    """Each method writes files into the folder."""

    def __init__(self, folder: Path, size: Size) -> None:
        self.folder, self.size = folder, size
        self.systems = [f"sys{number}" for number in range(size.systems)]
        self._dice = random.Random(0)

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        """An output is the reference with two to four words in ten replaced."""
        count, width = self.size.segments * self.size.words, self.size.words
        source, reference, noise = (self._dice.choices(_WORDS, cum_weights=_ZIPF, k=count) for _ in range(3))
        words = {"source": source, "reference": reference}
        for number, name in enumerate(self.systems):
            words[name] = tokens = reference.copy()
            for position in self._dice.choices(
                range(count), k=int(count * (0.2 + 0.3 * number / self.size.systems))
            ):
                tokens[position] = noise[position - number]
        return {
            name: [" ".join(tokens[position : position + width]) for position in range(0, count, width)]
            for name, tokens in words.items()
        }

    def _keys(self) -> Iterator[tuple[str, int]]:
        return product(self.systems, range(1, self.size.segments + 1))

    def _score(self) -> int:
        return int(self._dice.random() * 101)

    def _write(self, name: str, lines: Iterable[str]) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (self.folder / name).open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)

    def plain(self) -> None:
        for name, lines in self._texts.items():
            self._write(f"{name}.txt", lines)

    def candidates(self) -> None:
        pools = zip(*(self._texts[name] for name in self.systems), strict=True)
        self._write("candidates.txt", (line for pool in pools for line in pool))

    def _records(self) -> Iterator[dict[str, str]]:
        for output, reference in zip(self._texts["sys0"], self._texts["reference"], strict=True):
            yield {"output": output, "reference": reference}

    def json_lines(self) -> None:
        self._write("set.jsonl", map(json.dumps, self._records()))

    def json_array(self) -> None:
        self._write("set.json", [json.dumps(list(self._records()), indent=1)])

    def table(self) -> None:
        rows = [("output", "reference"), *(record.values() for record in self._records())]
        self._write("set.csv", (",".join(f'"{cell}"' for cell in row) for row in rows))
        self._write("set.tsv", map("\t".join, rows))

    def _segs(self, name: str, start: int) -> str:
        lines = self._texts[name][start : start + _DOCUMENT]
        return "\n".join(f'<seg id="{number}">{line}</seg>' for number, line in enumerate(lines, 1))

    def sgml(self) -> None:
        for name, tag in ("sys0", "tstset"), ("reference", "refset"):
            starts = range(0, self.size.segments, _DOCUMENT)
            documents = (
                f'<doc docid="d{start}" sysid="{name}">\n{self._segs(name, start)}\n</doc>'
                for start in starts
            )
            self._write(f"{name}.sgm", [f"<{tag}>", *documents, f"</{tag}>"])

    def xml(self) -> None:
        lines = ["<dataset>"]
        for start in range(0, self.size.segments, _DOCUMENT):
            lines += [f'<doc id="d{start}">', f'<ref translator="A">{self._segs("reference", start)}</ref>']
            lines += [f'<hyp system="{name}">{self._segs(name, start)}</hyp>' for name in self.systems]
            lines.append("</doc>")
        self._write("set.xml", [*lines, "</dataset>"])

    def human(self) -> None:
        rows = (f"{name},{number},judge{number % 7},da,{self._score()}" for name, number in self._keys())
        self._write("human.csv", ["system,segment,judge,dimension,score", *rows])
        self._write("row.csv", ["system,segment,judge,dimension,score", "sys0,1,another,da,50"])

    def assessed(self) -> None:
        """Direct assessments of one output of each segment, as WMT released them."""
        self._write("DA.source.de-en", self._texts["source"])
        self._write("DA.mt-system.de-en", self._texts["sys0"])
        self._write("DA.human.de-en", (str(self._score()) for _ in range(self.size.segments)))

    def scores(self) -> None:
        rows = (
            f"metric{column}\t{name}\t{segment}\t{self._dice.random():.4f}"
            for column in range(self.size.metrics)
            for name, segment in self._keys()
        )
        self._write("scores.tsv", ["metric\tsystem\tsegment\tscore", *rows])

    def mqm(self) -> None:
        rows = (
            f"{name}\td{seg // _DOCUMENT}\t{seg}\trater{seg % 7}\t{self._texts['source'][seg - 1]}\t"
            f"<v>{self._texts[name][seg - 1]}</v>\tAccuracy/Omission\t{('Minor', 'Major')[self._score() % 2]}"
            for name, seg in self._keys()
        )
        self._write("mqm.tsv", ["system\tdoc\tseg_id\trater\tsource\ttarget\tcategory\tseverity", *rows])

    def rankings(self) -> None:
        pairs = list(combinations(self.systems, 2))
        rows = ["srclang,trglang,srcIndex,judgeID,system1Id,system1rank,system2Id,system2rank"]
        for segment in range(1, self.size.segments + 1):
            (first, second), lost = self._dice.choice(pairs), self._score() < 40
            rows.append(f"deu,eng,{segment},judge{segment % 7},{first},{1 + lost},{second},{2 - lost}")
        self._write("rankings.csv", rows)

    def package(self) -> None:
        self._write("package/newstest2016-deen-src.de", self._texts["source"])
        self._write("package/newstest2016-deen-ref.en", self._texts["reference"])
        for name in self.systems:
            self._write(f"package/newstest2016.{name}.de-en", self._texts[name])

    def ratings(self) -> None:
        dimensions = ["fluency", "adequacy"]
        rows = (
            f"{number}\t{name}\t{self._texts[name][number - 1]}\t{self._texts['reference'][number - 1]}\t"
            + "\t".join(str(self._score()) for _ in dimensions)
            for name, number in self._keys()
        )
        self._write("ratings.tsv", ["\t".join(["input\tsystem\thypothesis\treference", *dimensions]), *rows])

    def aachen(self) -> None:
        judged = {
            (self._texts["source"][number - 1], self._texts[name][number - 1])
            for name, number in self._keys()
        }
        pairs = (f"SOURCE {source}\nTARGET {self._score() % 11} {text}" for source, text in sorted(judged))
        self._write("judged.txt", pairs)

    def conllu(self) -> None:
        for name in "sys0", "reference":
            sentences = (
                "".join(
                    f"{position}\t{word}\t_\tX\t_\t_\t{position - 1}\tdep\t_\t_\n"
                    for position, word in enumerate(line.split(), 1)
                )
                for line in self._texts[name]
            )
            self._write(f"{name}.conllu", sentences)

    def documents(self) -> None:
        """A small document for each segment."""
        self._write("data/dita/prompt.txt", ["Mark this up."])
        for index, (title, text) in enumerate(
            zip(self._texts["source"], self._texts["reference"], strict=True)
        ):
            self._write(f"data/dita/{index}.txt", [title, text])
            self._write(f"data/dita/{index}.xml", [f"<topic><title>{title}</title><p>{text}</p></topic>"])

    def markup(self) -> None:
        """One document, with a paragraph for each segment. One in ten differs, and one in 25 is a note."""
        reference = [f"<p>{line}</p>" for line in self._texts["reference"]]
        output = reference.copy()
        output[::10] = [f"<p>{line}</p>" for line in self._texts["sys0"][::10]]
        output[1::25] = [line.replace("p>", "note>") for line in output[1::25]]
        for name, lines in ("output", output), ("reference", reference):
            self._write(f"{name}.xml", ["<topic>", *lines, "</topic>"])
