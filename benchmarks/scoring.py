"""Scoring, from Python strings and from files."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean

import bleuscore
import fastchrf
import jiwer
import sacrebleu
from rouge_score_rs.rouge_scorer import RougeScorer

import textgauge
from benchmarks.harness import (
    BIN,
    DATA,
    Figure,
    agree,
    duration,
    output_of,
    race,
    seconds_and_megabytes,
    speedup,
)
from textgauge.formats.corpus import read_corpus

Texts = list[str]
Score = Callable[..., float]


@cache
def load(pair: str) -> tuple[Texts, Texts]:
    """About 3,000 outputs and their references."""
    news, later = DATA / "wmt/wmt16-news/sgm", DATA / "wmt/wmt21-news/txt"
    if pair == "de-en":
        system = news / "system-outputs/de-en/newstest2016.uedin-nmt.4313.de-en.sgm.xz"
        files = [(system, news / "references/newstest2016-deen-ref.en.sgm.xz")]
    else:
        target = pair[-2:]
        reference = later / f"references/newstest2021.{pair}.ref.A.{target}.xz"
        names = ("Facebook-AI", "Online-B", "HuaweiTSC")
        files = [
            (later / f"system-outputs/newstest2021.{pair}.hyp.{name}.{target}.xz", reference)
            for name in names
        ]
    parts = [
        part
        for system, reference in files
        for part in read_corpus([str(system)], [str(reference)], warn=print)
    ]
    outputs = [text for part in parts for texts in part.outputs.values() for text in texts]
    return outputs, [str(text) for part in parts for text in part.references or ()]


def ours(metrics: str, pair: str) -> Score:
    def score(outputs: Texts, references: Texts, normalize: str | None = None) -> float:
        results = textgauge.score(
            outputs, references=references, metrics=metrics, language=pair, normalize=normalize
        )
        return sum(result.score for result in results.values())

    return score


def against(
    work: str, score: Score, pair: str, *peers: tuple[str, Score, float | None, float | None]
) -> Iterator[Figure]:
    def fresh(score: Score) -> Callable[[], object]:
        """New string objects, which carry no cached hash or encoding."""
        return partial(score, *([text.encode().decode() for text in texts] for texts in load(pair)))

    times = race([partial(fresh, contender) for contender in (score, *(peer[1] for peer in peers))])
    for (name, _, must, goal), theirs in zip(peers, times[1:], strict=True):
        yield speedup(work, times[0], name, theirs, must, goal)


def checked(work: str, score: Score, peer: Score, pair: str = "de-en") -> Score:
    agree(work, score(*load(pair), "none"), peer(*load(pair)))
    return peer


def their_bleu(outputs: Texts, references: Texts, tokenize: str = "13a") -> float:
    return sacrebleu.corpus_bleu(outputs, [references], tokenize=tokenize).score


def their_chrf(outputs: Texts, references: Texts) -> float:
    return sacrebleu.corpus_chrf(outputs, [references]).score


def bleu() -> Iterator[Figure]:
    def rust(outputs: Texts, references: Texts) -> float:
        return (
            100
            * bleuscore.compute([[text] for text in references], outputs, ref_len_method="closest")["bleu"]
        )

    score = ours("bleu", "de-en")
    yield from against(
        "BLEU",
        score,
        "de-en",
        ("sacreBLEU", checked("BLEU", score, their_bleu), 50, 150),
        ("bleuscore", checked("BLEU", score, rust), 10, 40),
    )


def fastchrf_mean(outputs: Texts, references: Texts) -> float:
    """fastchrf has no corpus score, so it does the segments."""
    scores = fastchrf.pairwise_chrf([[text] for text in outputs], [[text] for text in references])
    return fmean(score[0][0] for score in scores)


def chrf() -> Iterator[Figure]:
    outputs, references = load("de-en")
    segments = textgauge.score(outputs, references=references, metrics="chrf", normalize="none")[
        "chrf"
    ].statistics.segment_scores
    agree("chrF", segments.mean(), fastchrf_mean(outputs, references), 1e-4)  # It computes in 32 bits.
    score = ours("chrf", "de-en")
    peers = ("sacreBLEU", checked("chrF", score, their_chrf), 150, 400), ("fastchrf", fastchrf_mean, 25, 80)
    yield from against("chrF", score, "de-en", *peers)


def ter() -> Iterator[Figure]:
    def theirs(outputs: Texts, references: Texts) -> float:
        return sacrebleu.corpus_ter(outputs, [references]).score

    score = ours("ter", "de-en")
    yield from against("TER", score, "de-en", ("sacreBLEU", checked("TER", score, theirs), 400, 1500))


def wer() -> Iterator[Figure]:
    def theirs(outputs: Texts, references: Texts) -> float:
        return 100 * jiwer.wer(references, outputs)

    score = ours("wer", "de-en")
    outputs, references = ([" ".join(text.split()) for text in texts] for texts in load("de-en"))
    agree(
        "WER", score(outputs, references, "none"), theirs(outputs, references)
    )  # jiwer splits at U+0020 only.
    yield from against("WER", score, "de-en", ("jiwer", theirs, 20, 80))


def rouge() -> Iterator[Figure]:
    def batch(outputs: Texts, references: Texts) -> list[dict]:
        return RougeScorer(["rouge1", "rouge2", "rougeL"]).score_batch(references, outputs)

    means = 100 * fmean(sum(score.fmeasure for score in row.values()) for row in batch(*load("de-en")))
    agree(
        "ROUGE",
        ours("rouge1:tokenize=ascii,rouge2:tokenize=ascii,rougel:tokenize=ascii", "de-en")(
            *load("de-en"), "none"
        ),
        means,
    )
    peer = ("rouge-score-rs", lambda outputs, references: len(batch(outputs, references)), 1.5, 4)
    yield from against("ROUGE-1, -2 and -L", ours("rouge1,rouge2,rougel", "de-en"), "de-en", peer)


def other_languages() -> Iterator[Figure]:
    for pair, tokenize in (("en-de", "13a"), ("en-zh", "zh")):
        for work, theirs in (("BLEU", partial(their_bleu, tokenize=tokenize)), ("chrF", their_chrf)):
            score = ours(work.lower(), pair)
            yield from against(
                f"{work}, {pair}", score, pair, ("sacreBLEU", checked(work, score, theirs, pair), None, None)
            )


def _write(folder: str, segments: int) -> tuple[Path, Path]:
    paths = Path(folder, "output.txt"), Path(folder, "reference.txt")
    for path, texts in zip(paths, load("de-en"), strict=True):
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{text}\n" for text in islice(cycle(texts), segments))
    return paths


def command() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        output, reference = _write(folder, len(load("de-en")[0]))
        mine = [BIN / "textgauge", "score", output, "-r", reference, "-l", "de-en", "-m", "bleu,chrf,ter"]
        theirs = [BIN / "sacrebleu", reference, "-i", output, "-l", "de-en", "-m", "bleu", "chrf", "ter"]
        results = json.loads(output_of([*mine, "--normalize", "none", "--format", "json"]))["results"]
        for result, peer in zip(results, json.loads(output_of([*theirs, "-w", "12"])), strict=True):
            agree(result["metric"], result["score"], peer["score"])
        times = race([partial(partial, output_of, contender) for contender in (mine, theirs)], budget=1.5)
    yield speedup("the command: BLEU, chrF and TER", times[0], "sacrebleu", times[1], 25, 60)


def million() -> Iterator[Figure]:
    measured = []
    for segments in (250_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            output, reference = _write(folder, segments)
            measured.append(seconds_and_megabytes([BIN / "textgauge", "score", output, "-r", reference]))
    (quarter, _), (whole, megabytes) = measured
    yield Figure("1,000,000 segments: memory", duration(whole), "", megabytes, " MB", 300, 100, True)
    # Linear is 4; a tenth is allowed for noise.
    yield Figure(
        "1,000,000 segments: time against 250,000", duration(whole), "", whole / quarter, "x", 4.4, None, True
    )


BENCHMARKS = {
    work.__name__.replace("_", "-"): work
    for work in (bleu, chrf, ter, wer, rouge, other_languages, command, million)
}
