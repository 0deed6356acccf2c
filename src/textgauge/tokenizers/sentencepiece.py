"""Subword tokens from a SentencePiece model, as in spBLEU."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from textgauge.core.errors import InputError, import_extra

# Where sacreBLEU gets its models. They have no published checksum to pin, so textgauge does not
# download them, but it finds them in sacreBLEU's folder.
_FLORES101 = "https://dl.fbaipublicfiles.com/fairseq/models/flores/sacrebleu_tokenizer_spm.model"
MODEL_ADDRESSES = {
    "spm": _FLORES101,
    "flores101": _FLORES101,
    "flores200": "https://tinyurl.com/flores200sacrebleuspm",
    "spBLEU-1K": "https://www.dlnlp.ai/spBLEU-1K/spbleu-1k_tokenizer_spm.model",
}


def model_file(name: str, *, offer_option: bool = True) -> Path:
    """Return the path of a named tokenizer's model, in sacreBLEU's folder."""
    address = MODEL_ADDRESSES[name]
    folder = Path(os.environ.get("SACREBLEU") or Path.home() / ".sacrebleu") / "models"
    path = folder / address.rpartition("/")[2]
    if not path.is_file():
        otherwise = ", or name a file with spm_model=FILE" if offer_option else ""  # The drop-in has none.
        raise InputError(f"the tokenizer {name} needs a model. Save {address} as {path}{otherwise}.")
    return path


class SentencePiece(NamedTuple):
    """The segmenter of `tokenize=spm` and the FLORES tokenizers."""

    path: Path
    processor: Any

    @staticmethod
    def load(path: Path) -> "SentencePiece":
        try:
            status = path.stat()
            return _load(path.resolve(), status.st_mtime_ns, status.st_size)
        except (OSError, RuntimeError) as error:
            cause = getattr(error, "strerror", None) or "not a SentencePiece model"
            raise InputError(f"{cause}. Give spm_model= a .model file.", file=str(path)) from None

    def __call__(self, text: str) -> str:
        return " ".join(self.processor.encode(text.encode(errors="replace").decode(), out_type=str))


@lru_cache(maxsize=4)
def _load(path: Path, modified: int, size: int) -> SentencePiece:
    """Load a model. Its time and size are part of the cache's key, so that a changed file is read again."""
    library = import_extra("sentencepiece", extra="spm", needed_by="SentencePiece")
    return SentencePiece(path, library.SentencePieceProcessor(model_file=str(path)))
