"""Means of systems that were scored on different segments, adjusted for how hard those segments are.

These are the least-squares means of the model score = system + segment. Without gaps they are plain means.
"""

import numpy as np

from textgauge.core.metric import Array


def adjusted_rows(cells: Array) -> list[Array]:
    """For systems x segments with NaN, each system's rows, which sum to its adjusted mean and a count.

    A row holds the fitted score. The system's residual is added where it has one, and scaled up for those
    that it lacks, so that resampling the rows gives the mean's uncertainty.
    """
    scored = ~np.isnan(cells)
    has_segments, has_systems = scored.any(axis=1), scored.any(axis=0)
    values, share = np.where(scored, cells, 0), scored / np.maximum(scored.sum(axis=0), 1)
    # The normal equations of the systems' effects, with the segments' eliminated.
    equations = np.diag(scored.sum(axis=1)) - share @ scored.T
    centred = scored * (values - (share * values).sum(axis=0))
    of_system = np.linalg.lstsq(equations, centred.sum(axis=1), rcond=1e-10)[0][:, None]
    fitted = of_system + (share * (values - of_system)).sum(axis=0)
    scale = has_systems.sum() / np.maximum(scored.sum(axis=1, keepdims=True), 1)
    counted = np.outer(has_segments, has_systems)
    return list(np.stack([counted * (fitted + scale * scored * (values - fitted)), counted], axis=-1))
