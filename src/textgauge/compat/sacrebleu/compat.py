"""One function for each metric and level. A corpus's references are [reference][segment]."""

from collections.abc import Sequence
from functools import lru_cache

from .metrics import BLEU, CHRF, TER, BLEUScore, CHRFScore, TERScore
from .metrics.base import Streams

# A loop over segments makes each metric once. Only settings are kept, never a text or a result. They go by
# type, because beta=2 and beta=2.0 print differently.
_bleu, _chrf, _ter = (
    lru_cache(32, typed=True)(BLEU),
    lru_cache(32, typed=True)(CHRF),
    lru_cache(32, typed=True)(TER),
)


def corpus_bleu(
    hypotheses: Sequence[str],
    references: Streams,
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    force: bool = False,
    lowercase: bool = False,
    tokenize: str | None = "13a",
    use_effective_order: bool = False,
) -> BLEUScore:
    """Compute the BLEU of a corpus.

    Args:
        hypotheses: The outputs, one for each segment.
        references: As [reference][segment], with None where one is missing.
        smooth_method: For an order without a match: exp, floor, add-k or none.
        smooth_value: The floor (default 0.1), or k (default 1).
        force: Whether to leave out the warning about tokenized outputs.
        lowercase: Whether to ignore case.
        tokenize: The tokenizer, one of `BLEU.TOKENIZERS`.
        use_effective_order: Whether to leave out the orders that the output is too short for.

    Returns:
        The score from 0 to 100, with its precisions, lengths and brevity penalty.
    """
    bleu = BLEU(lowercase, force, tokenize, smooth_method, smooth_value, effective_order=use_effective_order)
    return bleu.corpus_score(hypotheses, references)


def raw_corpus_bleu(
    hypotheses: Sequence[str], references: Streams, smooth_value: float | None = 0.1
) -> BLEUScore:
    """Compute the BLEU of tokenized text, with floor smoothing and the effective order.

    Args:
        hypotheses: The outputs, one for each segment.
        references: As [reference][segment], with None where one is missing.
        smooth_value: What an order without a match counts for.

    Returns:
        The score from 0 to 100, with its precisions, lengths and brevity penalty.
    """
    return corpus_bleu(hypotheses, references, "floor", smooth_value, True, False, "none", True)


def sentence_bleu(
    hypothesis: str,
    references: Sequence[str],
    smooth_method: str = "exp",
    smooth_value: float | None = None,
    lowercase: bool = False,
    tokenize: str | None = "13a",
    use_effective_order: bool = True,
) -> BLEUScore:
    """Compute the BLEU of one segment.

    Args:
        hypothesis: The output.
        references: Its references.
        smooth_method: For an order without a match: exp, floor, add-k or none.
        smooth_value: The floor (default 0.1), or k (default 1).
        lowercase: Whether to ignore case.
        tokenize: The tokenizer, one of `BLEU.TOKENIZERS`.
        use_effective_order: Whether to leave out the orders that the output is too short for.

    Returns:
        The score from 0 to 100, with its precisions, lengths and brevity penalty.
    """
    bleu = _bleu(lowercase, False, tokenize, smooth_method, smooth_value, 4, use_effective_order)
    return bleu.sentence_score(hypothesis, references)


def corpus_chrf(
    hypotheses: Sequence[str],
    references: Streams,
    char_order: int = 6,
    word_order: int = 0,
    beta: float = 2,
    remove_whitespace: bool = True,
    eps_smoothing: bool = False,
) -> CHRFScore:
    """Compute the chrF of a corpus.

    Args:
        hypotheses: The outputs, one for each segment.
        references: As [reference][segment], with None where one is missing.
        char_order: The longest character n-gram.
        word_order: The longest word n-gram. 2 gives chrF++.
        beta: The weight of recall against precision.
        remove_whitespace: Whether to leave spaces out of the character n-grams.
        eps_smoothing: Whether to average over all orders, even those that a text is too short for.

    Returns:
        The score from 0 to 100, with its settings.
    """
    chrf = CHRF(char_order, word_order, beta, False, not remove_whitespace, eps_smoothing)
    return chrf.corpus_score(hypotheses, references)


def sentence_chrf(
    hypothesis: str,
    references: Sequence[str],
    char_order: int = 6,
    word_order: int = 0,
    beta: float = 2,
    remove_whitespace: bool = True,
    eps_smoothing: bool = False,
) -> CHRFScore:
    """Compute the chrF of one segment.

    Args:
        hypothesis: The output.
        references: Its references.
        char_order: The longest character n-gram.
        word_order: The longest word n-gram. 2 gives chrF++.
        beta: The weight of recall against precision.
        remove_whitespace: Whether to leave spaces out of the character n-grams.
        eps_smoothing: Whether to average over all orders, even those that a text is too short for.

    Returns:
        The score from 0 to 100, with its settings.
    """
    chrf = _chrf(char_order, word_order, beta, False, not remove_whitespace, eps_smoothing)
    return chrf.sentence_score(hypothesis, references)


def corpus_ter(
    hypotheses: Sequence[str],
    references: Streams,
    normalized: bool = False,
    no_punct: bool = False,
    asian_support: bool = False,
    case_sensitive: bool = False,
) -> TERScore:
    """Compute the translation edit rate of a corpus.

    Args:
        hypotheses: The outputs, one for each segment.
        references: As [reference][segment], with None where one is missing.
        normalized: Whether to split off punctuation, as tercom does.
        no_punct: Whether to drop punctuation.
        asian_support: Whether the last two also apply to Chinese and Japanese.
        case_sensitive: Whether to tell capitals apart.

    Returns:
        The score in edits for 100 reference words, with the edits and the reference length.
    """
    return TER(normalized, no_punct, asian_support, case_sensitive).corpus_score(hypotheses, references)


def sentence_ter(
    hypothesis: str,
    references: Sequence[str],
    normalized: bool = False,
    no_punct: bool = False,
    asian_support: bool = False,
    case_sensitive: bool = False,
) -> TERScore:
    """Compute the translation edit rate of one segment.

    Args:
        hypothesis: The output.
        references: Its references.
        normalized: Whether to split off punctuation, as tercom does.
        no_punct: Whether to drop punctuation.
        asian_support: Whether the last two also apply to Chinese and Japanese.
        case_sensitive: Whether to tell capitals apart.

    Returns:
        The score in edits for 100 reference words, with the edits and the reference length.
    """
    return _ter(normalized, no_punct, asian_support, case_sensitive).sentence_score(hypothesis, references)
