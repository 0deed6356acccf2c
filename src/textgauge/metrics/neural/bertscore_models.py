"""What is published about BERTScore's models: the one for each language, their layers and baselines."""

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from textgauge.core.errors import InputError, Warn
from textgauge.io.numbers import NumberReader
from textgauge.io.table import normalise, read_table
from textgauge.io.text import TextFile

MULTILINGUAL_MODEL = "bert-base-multilingual-cased"
MOST_SCRIPTS_MODEL = "xlm-roberta-base"  # It also reads Amharic, Khmer, Lao, Odia and Sinhala.
LANGUAGE_MODELS = {"en": "roberta-large", "zh": "bert-base-chinese", "tr": "dbmdz/bert-base-turkish-cased"}
# The hub also serves these organisations' models under their older, short names.
_OPTIONAL = ("FacebookAI", "albert", "distilbert", "google-bert", "google-t5", "openai-community", "xlnet")
_FIELDS = ("layer", "p", "r", "f")


@cache
def _published() -> Mapping[str, Any]:
    return tomllib.loads(files(__package__).joinpath("bertscore_models.toml").read_text("utf-8"))


def _full_name(model: str) -> str | None:
    """Return a known model's name with its organisation. Another organisation's model is not it."""
    names: Sequence[str] = _published()["layers"]
    return next((name for name in names if model.lower() in (name.lower(), name.lower().split("/")[1])), None)


def hub_name(model: str) -> str:
    """Add the organisation to a model's name, if the model is known and the hub needs it."""
    name = _full_name(model)
    return model if name is None or name.split("/")[0] in _OPTIONAL or Path(model).is_dir() else name


def default_layer(model: str) -> int | None:
    """Return the layer that is published as the best for this model, if there is one."""
    layer: int | None = _published()["layers"].get(_full_name(model))
    return layer


def published_baselines(model: str, layer: int) -> Mapping[str, Sequence[float]]:
    """Return the baselines of precision, recall and F1, by language."""
    return _published()["baselines"].get(_full_name(model), {}) if layer == default_layer(model) else {}


def read_baseline(path: Path, layer: int, warn: Warn) -> Sequence[float]:
    """Read a layer's baselines from a file of bert-score's, which has commas although named .tsv."""
    baselines: dict[float | None, Sequence[float]] = {}
    with TextFile(str(path), warn=warn) as file, NumberReader(file) as numbers:
        table = read_table(file, known=_FIELDS.__contains__)
        fields = list(map(normalise, table.fields))
        if any(fields.count(field) != 1 for field in _FIELDS):
            raise InputError("this is not a file of baselines. Start it with LAYER,P,R,F.", file=file.name)
        for row in table.rows:
            row_layer, *cells = (numbers.read(row.cells[fields.index(field)], row.line) for field in _FIELDS)
            values = [value for value in cells if value is not None and -1 <= value < 1]
            if row_layer is None or len(values) != len(cells):
                message = "expected a layer and three scores below 1. Write such as 9,0.83,0.83,0.83."
                raise InputError(message, file=file.name, line=row.line)
            if baselines.setdefault(row_layer, values) != values:
                message = f"layer {row_layer:g} has a second baseline. Keep one."
                raise InputError(message, file=file.name, line=row.line)
    if layer not in baselines:
        raise InputError(f"there is no baseline for layer {layer}. Add it, or set layer=.", file=file.name)
    return baselines[layer]
