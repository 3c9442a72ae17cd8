"""A belief over a pose, as plain data: weighted particles and what was summarised from them."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from beliefscope.files import Data

MAX_MODES = 12
SHARES = (*(n / 20 for n in range(1, 20)), 0.99)  # of the weight, in the regions that are scored
GRID = 96
# The density over one group of particles, on a grid that lies along the group's own axes.
PATCH = np.dtype(
    [
        ("origin", "<f8", (2,)),  # the position of node [0, 0]
        ("axes", "<f8", (2, 2)),  # the step to the next column, and to the next row
        ("peak", "<f8"),  # probability per square metre
        ("values", "<f2", (GRID, GRID)),  # as fractions of the peak, by row and column
    ]
)
PARTICLE = np.dtype([("position", "<f4", (2,)), ("heading", "<f4"), ("weight", "<f4")])


class Mode(Data):
    position: tuple[float, float]
    heading: float | None
    mass: float
    spread: float  # m: the root mean square distance of its weight from its mean


class Summary(Data):
    """Always of the whole cloud, even where only a sample of it is kept."""

    particles: int  # 0 for a belief that was given as a density
    effective_size: float | None
    modes: tuple[Mode, ...]  # heaviest first; never empty
    radius90: float  # m around the heaviest mode that holds 90% of the weight
    levels: tuple[float, ...]  # for each of SHARES: its region is where the density is at least this
    held: tuple[float, ...] = SHARES  # what each region really holds, which for whole cells is more
    # By patch, if any has one. A sharp core's patch holds only what rises above its floor.
    floors: tuple[float, ...] = ()
    entropy: float  # bits, of the position in metres
    mean: tuple[float, ...]  # of the position, and of the heading if there is one
    covariance: tuple[tuple[float, ...], ...]

    @property
    def level50(self) -> float:
        return self.levels[SHARES.index(0.5)]

    @property
    def level90(self) -> float:
        return self.levels[SHARES.index(0.9)]


@dataclass(frozen=True, eq=False)
class Belief:
    SUMMARY: ClassVar = Summary
    ARRAYS: ClassVar = {"patches": PATCH, "particles": PARTICLE}

    summary: Summary
    patches: np.ndarray  # PATCH
    particles: np.ndarray  # PARTICLE
    estimates: Any  # what the world's filter says besides the pose

    @property
    def sampled(self) -> bool:
        """Whether `particles` is a sample of the cloud, not all of it."""
        return len(self.particles) < self.summary.particles

    @property
    def floors(self) -> np.ndarray:
        return np.array(self.summary.floors or [0.0] * len(self.patches))

    def describe(self) -> dict[str, Any]:
        if not self.summary.particles:
            return {"length_unit": "m"}
        return {
            "particles": self.summary.particles,
            "particles_kept": len(self.particles),
            "length_unit": "m",
        }

    def area(self, level: float) -> float:
        """Square metres where the density is at least `level`."""
        nodes = [
            np.count_nonzero(patch["values"].astype(np.float32) * patch["peak"] >= level - floor)
            * (level > floor)
            for patch, floor in zip(self.patches, self.floors, strict=True)
        ]
        return float(np.abs(np.linalg.det(self.patches["axes"])) @ nodes)

    def density(self, points: np.ndarray) -> np.ndarray:
        """Probability per square metre at points (n, 2), interpolated as it is drawn."""
        total = np.zeros(len(points))
        for patch, floor in zip(self.patches, self.floors, strict=True):
            nodes = (points - patch["origin"]) @ np.linalg.inv(patch["axes"])
            inside = ((nodes >= 0) & (nodes < GRID - 1)).all(axis=1)
            (a, b), (i, j) = (nodes[inside] % 1).T, nodes[inside].astype(int).T
            v = patch["values"].astype(float) * patch["peak"]
            here = (1 - b) * ((1 - a) * v[j, i] + a * v[j, i + 1]) + b * (
                (1 - a) * v[j + 1, i] + a * v[j + 1, i + 1]
            )
            total[inside] = np.maximum(total[inside], here + floor * (here > 0))
        return total


class WholeBelief(Belief):
    """With its particles in double precision, as a user gave them."""

    ARRAYS: ClassVar = {
        **Belief.ARRAYS,
        "particles": np.dtype([(name, "<f8", PARTICLE[name].shape) for name in PARTICLE.names or ()]),
    }
