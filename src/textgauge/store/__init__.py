"""The database of judgments."""

import textgauge.store.database  # noqa  TEMPORARY, for the forwarders at its end
