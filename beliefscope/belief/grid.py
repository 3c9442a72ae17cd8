"""A belief over which cell each of several agents is on, as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from beliefscope.files import Data

CERTAIN = 1 - 1e-6


class GridMode(Data):
    position: tuple[int, int]  # its likeliest cell
    mass: float


class GridSummary(Data):
    size: int
    names: tuple[str, ...]  # one for each grid
    about: tuple[str, ...]  # those that the heat map and the diagnostics cover
    particles: int | None  # for each agent; None if the belief is exact
    effective_size: float | None = None  # the least of the agents'
    modes: tuple[GridMode, ...] = ()  # the separate pieces of the 90% region, heaviest first


def credible(probabilities: np.ndarray, share: Any) -> np.ndarray:
    """The likeliest cells that together hold at least that share, or a stack of them for several shares.
    Cells that tie go in or out together."""
    ordered = np.sort(probabilities, axis=None)[::-1]
    wanted = np.multiply(share, ordered.sum(dtype=float)) * CERTAIN
    least = ordered[np.searchsorted(np.cumsum(ordered, dtype=float), wanted)] * CERTAIN
    return np.asarray(np.less_equal.outer(least, probabilities) & (probabilities > 0))


@dataclass(frozen=True, eq=False)
class GridBelief:
    SUMMARY: ClassVar = GridSummary
    ARRAYS: ClassVar = {"probabilities": np.dtype("<f4"), "captured": np.dtype("<f4")}

    summary: GridSummary
    probabilities: np.ndarray  # flat; see `grids`
    captured: np.ndarray  # flat: the part of the grids' sum that is agents who can never move again
    estimates: Any

    @property
    def grids(self) -> dict[str, np.ndarray]:
        """For each agent, the probability of each cell by [y, x]."""
        size = self.summary.size
        return dict(zip(self.summary.names, self.probabilities.reshape(-1, size, size), strict=True))

    @cached_property
    def shown(self) -> list[str]:
        """Those of `about` whose cell is in doubt; or all of them, if none's is."""
        grids, about = self.grids, list(self.summary.about)
        return [name for name in about if grids[name].max() < CERTAIN] or about

    @cached_property
    def heat(self) -> np.ndarray:
        """Where one of the `shown` agents, picked at random, is."""
        grids = self.grids
        return sum((grids[name] / len(self.shown) for name in self.shown), np.zeros((self.summary.size,) * 2))

    def entropy(self) -> float:
        """In bits: the mean over `about`."""
        grids = self.grids
        held = [grids[name][grids[name] > 0] for name in self.summary.about]
        return abs(sum(float((p * np.log2(p)).sum()) for p in held)) / max(1, len(held))

    def describe(self) -> dict[str, Any]:
        return {
            "particles": self.summary.particles,
            "filter": "particles" if self.summary.particles else "exact, for each agent alone",
            "length_unit": "cell",
        }
