"""One set of bootstrap draws for many correlations over the same points, which come in clusters."""

import numpy as np
from numpy.typing import NDArray

from textgauge.core.metric import Array
from textgauge.stats.draws import bundled, check_resampling, times_drawn
from textgauge.stats.formulas import combine, measure, ratio
from textgauge.stats.method import Indices
from textgauge.stats.sample import Scored, Weights, listed_sample
from textgauge.stats.units import Units

_MOST_UNITS = 2000
# These ignore whether two equal points are a pair, so such points can be one of twice the weight.
_BY_WEIGHT = ("spearman", "kendall", "kendall-c")


class ClusterBootstrap:
    """Draws whole clusters, such as all the outputs for one input. `unit` has each point's.

    With `widen`, `widening` has the factors that allow for few or unequal clusters. Otherwise they are 1.
    """

    def __init__(
        self, clusters: Indices, *, resamples: int = 1000, seed: int = 0, widen: bool = False
    ) -> None:
        check_resampling(resamples, seed)
        random = np.random.default_rng(seed)
        self.units, self.unit = bundled(clusters, _MOST_UNITS, random)
        # Units x resamples. The chance that a unit is drawn more than 255 times is below 1 / 256!.
        self._times: NDArray[np.uint8] = times_drawn(self.units, resamples, random).astype(np.uint8)
        self._real_times: Array = self._times.astype(np.float64)
        self.widening = Units("segment", self.unit).widening(resamples, random) if widen else np.ones(1)

    def sums(self, unit: Indices, *columns: Array) -> Array:
        """Columns x resamples: the sum of each column's values, as often as their units are drawn."""
        by_unit = np.stack([np.bincount(unit, column, self.units) for column in columns])
        # Not BLAS, whose threads cost more than so small a product, and decide the order of its sums.
        sums: Array = np.einsum("cu,ur->cr", by_unit, self._real_times)
        return sums

    def correlations(self, sample: Scored, statistic: str, *, threads: int = 1) -> Array:
        """The value in each resample, NaN where undefined. The sample's segments are units."""
        if sample.groups == 1 and statistic == "pearson":
            return self._pearson(sample)
        weights = Weights(self._times, sample.segment)
        if sample.groups == 1 and statistic in _BY_WEIGHT:
            sample, weights = self._merged(sample)
        return combine(*measure(sample, statistic, weights, threads=threads))

    def _pearson(self, sample: Scored) -> Array:
        # Centred and scaled, the moments lose nothing by cancellation that an interval would show.
        x, y = ((v - v.mean()) / np.ptp(v) for v in (sample.human, sample.metric))
        n, sx, sy, xx, yy, xy = self.sums(sample.segment, np.ones(len(x)), x, y, x * x, y * y, x * y)
        spread_x, spread_y = n * xx - sx * sx, n * yy - sy * sy
        varies = (spread_x > 1e-12 * n * xx) & (spread_y > 1e-12 * n * yy)
        return ratio(n * xy - sx * sy, np.sqrt(np.where(varies, spread_x * spread_y, 0)))

    def _merged(self, sample: Scored) -> tuple[Scored, Weights]:
        """Equal points of one unit as one. In data made of pairs, an output recurs many times."""
        order = np.lexsort([sample.segment, sample.metric, sample.human])
        human, metric, unit = sample.human[order], sample.metric[order], sample.segment[order]
        new = np.append(True, (np.diff(human) != 0) | (np.diff(metric) != 0) | (np.diff(unit) != 0))
        position = np.arange(len(new))
        most = 255 // int(self._times.max())  # so that a weight stays one byte
        first = np.flatnonzero((position - np.maximum.accumulate(position * new)) % most == 0)
        kinds, kind = np.unique(unit[first] * 256 + np.diff(first, append=len(new)), return_inverse=True)
        table = self._times[kinds // 256] * (kinds % 256).astype(np.uint8)[:, np.newaxis]
        return listed_sample(human[first], metric[first], unit[first]), Weights(table, kind)
