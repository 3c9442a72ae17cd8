"""How sure a mean over episodes is."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np


def student(share: float, freedom: int) -> float:
    """A quantile of Student's t, by its series in 1 / freedom, which needs a freedom of 8 or so."""
    z = NormalDist().inv_cdf(share)
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))


def t95(freedom: int) -> float:
    """Student's two-sided 95% point."""
    table = 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365
    return table[freedom - 1] if freedom <= len(table) else student(0.975, freedom)


def pooled(sums: Any, counts: Any) -> tuple[Any, Any]:
    """The mean over all steps, and the half width of its 95% interval; nan for one episode.

    `sums` has a row for each episode. Steps of one episode are alike, so only episodes count as independent.
    """
    sums, counts = np.asarray(sums, float), np.asarray(counts, float)
    count, mean = len(counts), sums.sum(axis=0) / counts.sum()
    if count < 2:
        return mean, mean * math.nan
    residuals = sums - np.multiply.outer(counts, mean)
    spread = np.sqrt(count / (count - 1) * np.square(residuals).sum(axis=0))
    return mean, t95(count - 1) * spread / counts.sum()
