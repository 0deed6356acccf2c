"""Merges files of judgments into a database."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, fields
from dataclasses import replace as changed

from textgauge.core.arguments import File, paths_of
from textgauge.core.entries import Entry
from textgauge.core.errors import InputError, advice, emit, listing, plural
from textgauge.core.judgments import Judgments, Scale
from textgauge.core.key import Key
from textgauge.formats import aachen, etdb_xml
from textgauge.formats.judgments import plain_table, read_judgments
from textgauge.formats.judgments.collector import Collector
from textgauge.formats.judgments.scale_names import NAMED, parse_scale, spell_scale
from textgauge.formats.scores.sheet import describe
from textgauge.io.signals import defer_interrupts
from textgauge.io.text import TextFile
from textgauge.judging.exchange.conflicts import OnConflict, refuse, resolver
from textgauge.judging.exchange.file_kinds import FileKind, kind_of, rereadable
from textgauge.judging.exchange.judged_texts import judged_keys, with_texts
from textgauge.store import languages
from textgauge.store.conflicts import Changes, Resolver, RowOrigins
from textgauge.store.database import Database, opened, querying
from textgauge.store.merge import merge_database, merge_entries, merge_judgments
from textgauge.store.queries import StoredDimensions, stored_dimensions, stored_texts
from textgauge.store.respelling import with_keys
from textgauge.store.scales import EVALTRANS, ends


def in_test_set(judgments: Judgments, test_set: str, file: str) -> Judgments:
    def filled(key: Key) -> Key:
        is_pair = key in judgments.text_pairs and (key.system or "").startswith("target ")
        return key if key.test_set or is_pair else key._replace(test_set=test_set)

    keys = {each.key for each in judgments.values}
    if len(set(map(filled, keys))) < len(keys):
        raise InputError(
            f"an output is judged both in the test set '{test_set}' and in none. Fill in the test set on "
            f"every row, or give {advice('--test-set', page='the test set')} another name.",
            file=file,
        )
    return with_keys(judgments, filled)


def import_judgments(
    database: File | Database,
    *,
    files: File | Iterable[File],
    on_conflict: OnConflict = "ask",
    replace: bool = False,
    source_file: File | None = None,
    outputs: File | Iterable[File] = (),
    language: str | None = None,
    test_set: str | None = None,
    judge: str | None = None,
    campaign: str | None = None,
    scale: str | Scale | None = None,
    mqm_weights: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
    before_commit: Callable[[], None] | None = None,
) -> Changes:
    """What `textgauge db import` does, in one transaction. `replace` empties the database first, unasked.

    `on_conflict` may be a function of a Conflict, which returns True to take the new one.
    `before_commit` is called at the last moment at which an exception undoes the import. If Ctrl-C comes
    later, the KeyboardInterrupt has a note that the import was made.
    """
    paths, output_paths, resolve = paths_of(files), paths_of(outputs), resolver(on_conflict)
    if not paths:
        raise InputError("there is nothing to import. Name at least one file.")
    if bool(source_file) != bool(output_paths):
        both = advice("--source-file and --outputs", page="a source file and the systems' outputs")
        raise InputError(f"texts need both {both}. Give the other too.")
    if isinstance(text := scale, str) and (scale := parse_scale(text)) is None:
        raise InputError(f"'{text}' is no scale. Use {', '.join(NAMED)}, or LOW..HIGH as in 1..5.")
    with ExitStack() as stack:
        paths = [stack.enter_context(rereadable(path)) for path in paths]
        kinds = {path: kind_of(path, encoding) for path in paths}
        keyed = {
            advice("--source-file", page="a source file"): source_file,
            advice("--scale", page="a scale"): scale,
            advice("--test-set", page="a test set"): test_set,
        }
        if not {FileKind.TABLE, FileKind.PUBLISHED} & {*kinds.values()} and any(keyed.values()):
            idle = listing([option for option, value in keyed.items() if value])
            raise InputError(f"{idle} would have no effect on EvalTrans files or databases. Leave it out.")
        if FileKind.DATABASE in kinds.values() and language:
            raise InputError("a database keeps its own language pairs. Import it without naming any.")
        if mqm_weights and FileKind.PUBLISHED not in kinds.values():
            option = advice("--mqm-weights", page="a choice of MQM weights")
            raise InputError(f"{option} would have no effect without raw MQM errors. Leave it out.")
        if FileKind.DATABASE in kinds.values() and (judge or campaign):
            raise InputError("a database keeps its own judges and campaigns. Import it without naming any.")
        with _one_change(database, before_commit) as store:
            run = _Import(
                store=store,
                resolve=resolve,
                source_file=os.fspath(source_file or ""),
                outputs=output_paths,
                language=language,
                test_set=(test_set or "").strip(),
                judge=judge or None,
                campaign=campaign or "",
                scale=scale if isinstance(scale, Scale) else None,
                mqm_weights=mqm_weights,
                encoding=encoding,
                progress=progress or (lambda _: None),
            )
            if replace:
                store.clear()
            run.merge(kinds)
    run.total.warnings[:] = dict.fromkeys(run.total.warnings)
    emit(run.total.warnings)
    return run.total


@contextmanager
def _one_change(database: File | Database, before_commit: Callable[[], None] | None) -> Iterator[Database]:
    """Open a transaction whose commit is never left in doubt by Ctrl-C."""
    is_made = False
    try:
        with opened(database, create=True) as store, ExitStack() as committing:
            with store.transaction():
                yield store
                if before_commit:
                    before_commit()
                committing.enter_context(defer_interrupts())
            is_made = True
    except KeyboardInterrupt as interruption:
        if is_made:
            interruption.add_note("The import was made before this interruption.")
        raise


@dataclass(kw_only=True)
class _Import:
    store: Database
    resolve: Resolver
    source_file: str
    outputs: Sequence[str]
    language: str | None
    test_set: str
    judge: str | None
    campaign: str
    scale: Scale | None
    mqm_weights: str | None
    encoding: str | None
    progress: Callable[[int], None]
    total: Changes = field(default_factory=Changes)
    origins: RowOrigins = field(default_factory=RowOrigins)
    done: int = 0

    def merge(self, kinds: dict[str, FileKind]) -> None:
        # These are read as one, because a rating in one file may revise that in another.
        published = [path for path, kind in kinds.items() if kind is FileKind.PUBLISHED]
        for path, kind in kinds.items():
            with querying(self.store) as connection:
                self.origins.begin(listing(published) if path in published else path, connection)
            if kind is FileKind.DATABASE:
                with Database(path) as other:
                    self._count(merge_database(self.store, other, resolve=self.resolve, origins=self.origins))
            elif kind is FileKind.TABLE:
                self._merge_table(path)
            elif kind is not FileKind.PUBLISHED:
                self._merge_pairs(path, kind)
            elif path == published[0]:
                self._merge_published(published)

    def _warn(self, message: str) -> None:
        self.total.warnings.append(message)

    def _count(self, changes: Changes) -> None:
        for each in fields(Changes):
            setattr(self.total, each.name, getattr(self.total, each.name) + getattr(changes, each.name))

    def _merge_pairs(self, path: str, kind: FileKind) -> None:
        contradictions: list[str] = []

        def contradiction(error: InputError) -> None:
            if self.resolve is refuse:
                remedy = advice(
                    ", or keep the first with --on-conflict old or the last with --on-conflict new"
                )
                raise InputError(f"{error} Nothing was changed. Remove one{remedy}.")
            contradictions.append(str(error))

        def counted(entries: Iterable[Entry]) -> Iterator[Entry]:
            for entry in entries:
                yield entry
                self.done += len(entry.targets)
                self.progress(self.done)

        encoding = self.encoding or (etdb_xml.encoding_of(path, self._warn) if kind is FileKind.XML else None)
        with TextFile(path, encoding=encoding, warn=self._warn) as file:
            file.is_normalized_later = True
            xml = etdb_xml.Reader(file, contradiction) if kind is FileKind.XML else None
            entries = counted(self._of_language(xml, path) if xml else aachen.read(file, contradiction))

            def pair_of(_: Entry) -> str | None:
                stated = xml.language_pair if xml else None
                return stated or self.language or stated

            self._count(
                merge_entries(
                    self.store,
                    entries,
                    resolve=self.resolve,
                    origins=self.origins,
                    judge=self.judge,
                    campaign=self.campaign,
                    pair_of=pair_of,
                )
            )
        if xml and xml.version_id and not self.store.version_id:
            self.store.version_id = xml.version_id
        for message in contradictions[:5]:
            self._warn(f"{message} It was settled as a conflict ({len(contradictions):,} such in the file).")

    def _of_language(self, xml: etdb_xml.Reader, path: str) -> Iterator[Entry]:
        """The entries that do not name another language pair than the chosen one."""
        skipped, is_empty = set(), True
        for entry in xml:
            if xml.language_pair and languages.others([xml.language_pair], self.language or None):
                skipped.add(xml.language_pair)
            else:
                is_empty = False
                yield entry
        if skipped and is_empty:
            raise InputError(
                f"there is nothing for {self.language}, only for {listing(sorted(skipped))}. Choose another "
                "pair, or none.",
                file=path,
            )

    def _merge_table(self, path: str) -> None:
        known = stored_dimensions(self.store)
        by_campaign = self._read_table(path, known)
        names_pairs = any(each.key.language_pair for part in by_campaign.values() for each in part.values)
        for campaign, judgments in by_campaign.items():
            self._record(judgments, known, campaign, path, names_pairs=names_pairs)

    def _read_table(self, path: str, known: StoredDimensions) -> dict[str, Judgments]:
        """By campaign. The collectors are larger than their judgments, and end here."""
        campaigns: dict[str, Collector] = {}
        filtering = Collector(self.language, self._warn)

        def collector_of(campaign: str) -> Collector:
            if (campaign := campaign or self.campaign) not in campaigns:
                campaigns[campaign] = Collector(self.language, self._warn) if campaigns else filtering
            return campaigns[campaign]

        with TextFile(path, encoding=self.encoding, warn=self._warn) as file, filtering.reading(file.name):
            file.is_normalized_later = True
            plain_table.read(
                file,
                filtering,
                collector_of=collector_of,
                scale_of=lambda name: self._scale(name, known),
            )
        return {campaign: collector.judgments() for campaign, collector in campaigns.items()}

    def _merge_published(self, paths: list[str]) -> None:
        known = stored_dimensions(self.store)
        judgments = read_judgments(
            paths,
            language_pair=self.language,
            mqm_weights=self.mqm_weights,
            encoding=self.encoding,
            warn=self._warn,
        )
        scales = {
            name: self._scale(name, known) if scale == Scale(name) else scale
            for name, scale in judgments.scales.items()
        }
        self._record(changed(judgments, scales=scales), known, self.campaign, listing(paths))

    def _scale(self, dimension: str, known: StoredDimensions) -> Scale:
        """For a dimension whose file does not state one."""
        unstated = Scale(dimension)
        old = known.scales.get(dimension, EVALTRANS if dimension == EVALTRANS.name else unstated)
        if self.scale and changed(old, higher_is_better=True) == unstated:
            return self.scale if old.higher_is_better else changed(self.scale, higher_is_better=False)
        return old

    def _record(
        self,
        judgments: Judgments,
        known: StoredDimensions,
        campaign: str,
        name: str,
        *,
        names_pairs: bool = False,
    ) -> None:
        for dimension, scale in judgments.scales.items() if self.scale else ():
            if self.scale and (scale.low, scale.high) != (self.scale.low, self.scale.high):
                option = advice("--scale", page="The one that you gave")
                self._warn(f"'{dimension}' keeps its scale, {spell_scale(scale)}. {option} is for new ones.")
        if self.source_file:
            judgments = with_texts(
                judgments,
                source_file=self.source_file,
                outputs=self.outputs,
                encoding=self.encoding,
                warn=self._warn,
            )
        if self.test_set:
            judgments = in_test_set(judgments, self.test_set, name)
        without_texts = (key for key in judged_keys(judgments) if key not in judgments.texts)
        if bare := sum(text is None for text in stored_texts(self.store, without_texts)):
            self._warn(
                f"{name}: {plural(bare, 'output')} came without texts, so their judgments are kept by system "
                "and segment only, and cannot be reused or extrapolated from. Import again with "
                + advice("--source-file and --outputs", page="the source file and the systems' outputs")
                + " to add the texts."
            )
        # A secondary dimension of the database stays one. Without any name here, all would be main.
        main = [
            each
            for each in judgments.main_dimensions
            if each in known.main_dimensions or each not in known.scales
        ]
        judgments = changed(judgments, main_dimensions=main or [""])
        if judgments.texts and (loose := [each for each in main if ends(judgments.scales[each])[0] is None]):
            self._warn(
                f"{name}: the scale of {listing(loose)} has no ends, so its judgments give no score from 0 "
                "to 10, and are not extrapolated from. If it has ends, import again with "
                + advice("--scale LOW..HIGH.", page="them.", scale="LOW..HIGH under {}.")
            )
        if self.judge:
            judgments = _signed(judgments, self.judge, name)
        self._count(
            merge_judgments(
                self.store,
                judgments,
                resolve=self.resolve,
                origins=self.origins,
                campaign=campaign,
                names_pairs=names_pairs,
            )
        )
        self.done += len(judgments.values) + len(judgments.rankings)
        self.progress(self.done)


def _signed(judgments: Judgments, judge: str, name: str) -> Judgments:
    values = [each._replace(judge=each.judge or judge) for each in judgments.values]
    for (key, *_), count in Counter((each.key, each.dimension, each.judge) for each in values).most_common(1):
        if count > 1:
            raise InputError(
                f"{describe(key)} has {count} ratings, and as one judge's only the last would count. Add a "
                f"judge column, or leave out {advice('--judge', page='the judge')}.",
                file=name,
            )
    rankings = [each._replace(judge=each.judge or judge) for each in judgments.rankings]
    return changed(judgments, values=values, rankings=rankings)
