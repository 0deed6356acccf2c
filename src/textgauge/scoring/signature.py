"""Signatures: a metric's spelling with every setting filled in, and the facts of the run."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from textgauge.core.errors import InputError
from textgauge.core.language import Language
from textgauge.core.metric import Metric, origin_of, reads_references, settings
from textgauge.core.spelling import spell
from textgauge.core.version import __version__

_MEANINGS = {
    "nrefs": "the number of references",
    "version": "textgauge's version",
    "components": "a setting of the metrics that this one is built on",
    "sha256": "the content of the metric's files",
}


class Signer:
    """Signs the results of one prepared metric."""

    def __init__(
        self, metric: Metric, components: Sequence[str] = (), language: Language | None = None
    ) -> None:
        """A metric that is built on others also records their settings, and the language that chose them."""
        origin = origin_of(metric)
        name, location = (origin.name, origin.options) if origin else (metric.name, {})
        files = [*([origin.file] if origin and origin.file else []), *metric.files()]
        self._settings = spell(
            name,
            {
                **location,
                **({"language": "_".join(filter(None, language))} if language else {}),
                **settings(metric),
            },
        )
        self._facts = {
            "version": __version__,
            **metric.facts(),
            **({"sha256": _digest(files)} if files else {}),
        }
        if components:
            from hashlib import sha256

            self._facts["components"] = sha256(",".join(components).encode()).hexdigest()[:12]
        self._reads_references = reads_references(metric)
        # Statistics add up if this is equal.
        self.preparation = spell(self._settings, self._facts)

    def _all_facts(self, nrefs: str) -> Mapping[str, str]:
        return {"nrefs": nrefs if self._reads_references else "0", **self._facts}

    def signature(self, nrefs: str) -> str:
        return spell(self._settings, self._all_facts(nrefs))

    def differences(self, claimed: Mapping[str, str], nrefs: str) -> Iterator[str]:
        """Warnings for the facts of a repeated signature that do not hold for this run."""
        facts = self._all_facts(nrefs)
        for key, then in claimed.items():
            if (now := facts.get(key, "none")) != then:
                yield (
                    f"{_MEANINGS.get(key, key)} differs from the signature ({key}={then} there, {now} here), "
                    "so the scores may not be comparable."
                )


def _digest(files: Sequence[Path]) -> str:
    """The start of the SHA-256 of the files' contents, one after the other."""
    import hashlib

    digest = hashlib.sha256()
    for path in files:
        try:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
        except OSError as error:
            raise InputError(f"{error.strerror}. Check the metric's options.", file=str(path)) from None
    return digest.hexdigest()[:12]
