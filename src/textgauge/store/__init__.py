"""The SQLite database of judgments.

`database` has the public class and its transactions, on `connection` and `schema`. Every judgment is written
by `Change.upsert` in `history`: through `judgments` if it has a key, or through `sentences` if it belongs to
a pair of sentences. `merge`, `merge_database` and `streaming` import. `entries`, `judgment_table`, `contents`
and `queries` read. Only `streaming` and `judgment_table` use Polars.
"""
