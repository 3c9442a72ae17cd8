"""A probability grid as a belief. Each cell's probability is spread evenly over it."""

import math

import numpy as np

from beliefscope.belief.cloud import GRID, MAX_MODES, PATCH, SHARES, Mode, Summary
from beliefscope.belief.density import MIN_MASS, pieces, quantiles, regions
from beliefscope.belief.grid import credible


def histogram(mass: np.ndarray, bounds: tuple[float, ...]) -> tuple[Summary, np.ndarray, np.ndarray]:
    """The summary, the patches, and each cell's centre. `mass` is by row from the lowest y, and adds up to
    1."""
    corner, cell = np.array(bounds[::2]), np.subtract(bounds[1::2], bounds[::2]) / mass.shape[::-1]
    centres = corner + (np.moveaxis(np.indices(mass.shape)[::-1], 0, 2) + 0.5) * cell
    kept = mass * credible(mass, 0.9999)
    labels = pieces(np.pad(kept / kept.max(), 1), mass[credible(mass, 0.95)].min() / kept.max())[1:-1, 1:-1]
    masses = np.bincount(labels.ravel(), kept.ravel())
    order = 1 + np.argsort(-masses[1:], kind="stable")[:MAX_MODES]
    groups = [labels == label for label in order[: max(1, np.count_nonzero(masses[order] >= MIN_MASS))]]
    rest = kept * ~np.any(groups, axis=0)
    parts = [kept * group for group in groups] + [rest] * bool(rest.sum() >= MIN_MASS)

    patches, modes = np.zeros(len(parts), PATCH), []
    binned = [_fill(patch, part, corner, cell) for patch, part in zip(patches, parts, strict=True)]
    for part in parts[: len(groups)]:
        mean, covariance = _moments(part, centres, cell)
        at = (
            mean
            if part[tuple(((mean - corner) // cell).astype(int)[::-1])] >= 0.2 * part.max()
            else centres.reshape(-1, 2)[part.argmax()]
        )
        modes.append(
            Mode(position=tuple(at), heading=None, mass=part.sum(), spread=math.sqrt(np.trace(covariance)))
        )
    (mean, covariance), found = _moments(mass, centres, cell), regions(binned)
    # Cells go into a region whole, so it takes in more than its share. Its level lies midway to the next
    # lower.
    steps = np.unique(np.concatenate([[0], *(density.ravel() for density, _ in binned)]))
    lower = steps[(steps.searchsorted(0.995 * np.array(found["levels"])) - 1).clip(0)]
    levels = np.maximum((lower + found["levels"]) / 2, 0.9 * np.array(found["levels"]))
    distances = np.hypot(*(centres - modes[0].position).reshape(-1, 2).T)
    summary = Summary(
        particles=0,
        effective_size=None,
        modes=tuple(modes),
        radius90=quantiles(distances, mass.ravel(), (0.9,))[0],
        levels=tuple(levels),
        held=tuple(
            max(share, sum(m[d >= level].sum() for d, m in binned))
            for share, level in zip(SHARES, levels, strict=True)
        ),
        entropy=found["entropy"],
        mean=tuple(mean),
        covariance=tuple(map(tuple, covariance)),
    )
    return summary, patches, centres


def _moments(mass: np.ndarray, centres: np.ndarray, cell: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    weights, points = mass[mass > 0] / mass.sum(), centres[mass > 0]
    mean = np.einsum("i,ij", weights, points)
    return mean, np.einsum("i,ij,ik", weights, points - mean, points - mean) + np.diag(cell**2 / 12)


def _fill(
    patch: np.void, mass: np.ndarray, corner: np.ndarray, cell: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Share the cells out among a patch's nodes, leaving its rim empty. Returns the density and mass at
    each."""
    steps, starts = list[float](), list[float]()
    for _ in range(2):  # rows, then columns
        first, last = np.flatnonzero(mass.any(axis=1))[[0, -1]]
        count = last + 1 - first
        step = 1 / ((GRID - 2) // count) if count <= GRID - 2 else count / (GRID - 2)  # in cells
        edges = (first + step * (np.arange(GRID + 1) - 1)).clip(0, len(mass))
        sums = np.concatenate([0 * mass[:1], np.cumsum(mass, axis=0)])
        whole = edges.astype(int).clip(max=len(mass) - 1)
        mass = np.diff(sums[whole] + (edges - whole)[:, None] * mass[whole], axis=0).clip(0).T
        steps, starts = [step, *steps], [first - step / 2, *starts]
    density = mass / np.prod(steps * cell)
    patch["origin"], patch["axes"] = corner + starts * cell, np.diag(steps * cell)
    patch["peak"], patch["values"] = density.max(), density / density.max()
    return patch["values"].astype(np.float32) * patch["peak"], mass
