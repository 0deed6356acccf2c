"""The rows and columns of the tables in Scialom and Hill (2021), arXiv 2110.09147."""

from typing import NamedTuple


class PaperSet(NamedTuple):
    short_name: str
    task: str
    correctness: str  # the dimension in the first table
    others: tuple[str, ...] = ()  # those in the second


SETS = {
    "wmt19": PaperSet("WMT", "translation", "DaRR"),
    "webnlg": PaperSet("Web", "data to text", "semantics", ("fluency",)),
    "asset": PaperSet("Asv", "simplification", "meaning", ("fluency", "simplicity")),
    "muss": PaperSet("MUS", "simplification", "adequacy", ("fluency",)),
    "pascal50s": PaperSet("Pas", "captioning", "score"),
    "flickr8k": PaperSet("Fli", "captioning", "score"),
    "multi-summeval": PaperSet("mSu", "summarization", "focus", ("coverage",)),
    "realsumm": PaperSet("Rea", "summarization", "litepyramid_recall"),
    "summeval": PaperSet("Sum", "summarization", "consistency", ("relevance", "coherence", "fluency")),
    # Despite the names, plausibility is the label for "definitely correct".
    "efficientqa": PaperSet("QA", "answering", "plausibility", ("consistency",)),
    "okvqa": PaperSet("VQA", "visual answering", "correctness", ("possibility", "obviousness")),
}
ORIGINAL_SETS = SETS | {"efficientqa": PaperSet("QA", "answering", "consistency", ("plausibility",))}
WMT19_PAIRS = 7

# By their keys in a processed file.
ROWS = {
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "sacrebleu": "BLEU",
    "meteor": "METEOR",
    "bertscore_precision": "BERTScore P",
    "bertscore_recall": "BERTScore R",
    "bertscore_f1": "BERTScore F1",
    "bleurt": "BLEURT",
    "nubia_score": "Nubia",
    **{f"abstractness_{order}": f"Abstr-{order}" for order in (1, 2, 3)},
    "length": "Length",
    **{f"repetition_{order}": f"Repet-{order}" for order in (1, 2, 3)},
    "perplexity": "Perplexity",
}
