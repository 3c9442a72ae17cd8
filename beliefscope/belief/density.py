"""From weighted particles to modes, a density and credible regions.

Everything here depends on where the weight is, and not on how many particles carry it.
"""

import math
from typing import Any

import numpy as np

from beliefscope.belief.cloud import GRID, MAX_MODES, PARTICLE, PATCH, SHARES, Mode, Summary
from beliefscope.belief.particles import effective_size, systematic
from beliefscope.jit import entry

MIN_MASS = 0.002  # a lighter group is neither a mode nor drawn
CORE_MASS = 0.001  # only cells this heavy join a group together; lighter ones attach to the nearest
TAIL_SHARE, TAIL_REACH = 0.1, 5.0  # of a group's mass; its standard deviations
MAX_CELLS = 256  # a side, when looking for groups
MIN_SPREAD = 0.0005  # m: how wide a single point is drawn
BANDWIDTH = 0.4  # standard deviations, for a Gaussian group


def summarise(
    poses: np.ndarray, weights: np.ndarray, cell: float, bandwidth: float = BANDWIDTH, least: float = MIN_MASS
) -> tuple[Summary, np.ndarray, np.ndarray]:
    """The summary of a cloud, its PATCH array, and a mask of the particles in its heaviest mode.

    `poses` is (3, n): two coordinates and a heading. `weights` add up to 1. Groups of particles that are
    more than about `cell` apart are separate modes, if they hold at `least` that much.
    """
    labels = _group(poses, weights, cell)
    masses = _absorb_tails(labels, poses, weights)
    order = 1 + np.argsort(-masses[1:], kind="stable")[:MAX_MODES]
    order = order[: max(1, np.count_nonzero(masses[order] >= least))]
    groups = [labels == label for label in order]
    if 1 - masses[order].sum() >= MIN_MASS:  # scattered weight is drawn too
        groups.append(~np.isin(labels, order))

    patches, binned = np.zeros(len(groups), PATCH), []
    modes: list[Mode] = []
    for patch, members in zip(patches, groups, strict=True):
        own = weights * members
        moments = _moments(poses, own)
        binned.append(_fill(patch, poses, own, bandwidth, *moments))
        if len(modes) < len(order):
            row, column = divmod(int(binned[-1][0].argmax()), GRID)
            x, y = patch["origin"] + (column, row) @ patch["axes"]
            spread = math.sqrt(moments[2] + moments[4])
            # A group that is dense at its own mean is a blob, and all of it counts.
            column, row = np.rint(
                (np.array(moments[:2]) - patch["origin"]) @ np.linalg.inv(patch["axes"])
            ).astype(int)
            x, y, heading = _settle(
                poses, own, x, y, max(4 * cell, 4 * spread * (patch["values"][row, column] > 0.5))
            )
            heading = math.remainder(heading, math.tau)
            modes.append(Mode(position=(x, y), heading=heading, mass=own.sum(), spread=spread))

    (x, y), heading = modes[0].position, modes[0].heading or 0.0
    mean, covariance = np.empty(3), np.empty((3, 3))
    _pose_moments(poses, weights, x, y, heading, mean, covariance)
    summary = Summary(
        particles=len(weights),
        effective_size=effective_size(weights),
        modes=tuple(modes),
        radius90=math.sqrt(quantiles((poses[0] - x) ** 2 + (poses[1] - y) ** 2, weights, (0.9,))[0]),
        mean=tuple(mean),
        covariance=tuple(map(tuple, covariance)),
        **regions(binned),
    )
    return summary, patches, groups[0]


def regions(binned: list[tuple[np.ndarray, np.ndarray]]) -> dict[str, Any]:
    """The levels and the entropy, from each patch's density and unsmoothed weight at its nodes.

    A level is set by the unsmoothed weight that it takes in, so smoothing cannot inflate a region.
    """
    densities, mass = (np.concatenate(arrays, axis=None) for arrays in zip(*binned, strict=True))
    densities, mass = densities[mass > 0], mass[mass > 0]
    entropy = -np.einsum("i,i", mass, np.log2(densities.astype(float).clip(1e-30))) / mass.sum()
    return {"levels": (-quantiles(-densities, mass, SHARES)).clip(1e-30).tolist(), "entropy": entropy}


def pack(poses: np.ndarray, weights: np.ndarray, limit: float = math.inf, key: int = 0) -> np.ndarray:
    """A cloud as a PARTICLE array; above `limit` particles, an equally weighted sample of that many."""
    if len(weights) > limit:
        poses, weights = poses[:, systematic(weights, int(limit), key)], np.full(int(limit), 1 / limit)
    particles = np.empty(len(weights), PARTICLE)
    particles["position"], particles["heading"], particles["weight"] = poses[:2].T, poses[2], weights
    return particles


def quantiles(values: np.ndarray, weights: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    order = np.argsort(values)
    # The allowance keeps a share that is met exactly from depending on how its sum was rounded.
    reached = np.searchsorted(np.cumsum(weights[order]), np.subtract(shares, 1e-9))
    return values[order[reached.clip(max=len(order) - 1)]]


def _group(poses: np.ndarray, weights: np.ndarray, cell: float) -> np.ndarray:
    """Each particle's group, from 1; 0 for one that touches no group."""
    low, high = poses[:2].min(axis=1), poses[:2].max(axis=1)
    cell *= math.ceil((high - low).max() / cell / MAX_CELLS + 1e-9)
    first = np.floor(low / cell) - 1  # cells are fixed to the map, with an empty border
    columns, rows = (np.floor(high / cell) - first + 2).astype(int)
    cells = (
        (np.floor(poses[1] / cell) - first[1]) * columns + (np.floor(poses[0] / cell) - first[0])
    ).astype(int)
    mass = np.bincount(cells, weights, rows * columns).reshape(rows, columns)
    return pieces(mass, min(CORE_MASS, mass.max() / 5) * (1 - 1e-9)).ravel()[cells]


def _absorb_tails(labels: np.ndarray, poses: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Particles thin out towards the rim of a group, and would break up there into specks that look like
    modes. So those of much lighter groups join it, if they lie within its reach. Returns each label's
    mass."""
    masses = np.bincount(labels, weights)
    for label in 1 + np.argsort(-masses[1:], kind="stable")[:MAX_MODES]:
        light = (masses < TAIL_SHARE * masses[label]) & (masses > 0)
        light[0] = masses[0] > 0
        if masses[label] >= MIN_MASS and light.any():
            x, y, xx, xy, yy = _moments(poses, weights * (labels == label))
            strays = np.flatnonzero(light[labels])
            dx, dy = poses[0, strays] - x, poses[1, strays] - y
            near = yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy < TAIL_REACH**2 * (xx * yy - xy * xy)
            labels[strays[near]] = label
            masses = np.bincount(labels, weights, len(masses))
    return masses


def pieces(mass: np.ndarray, core: float) -> np.ndarray:
    """For a grid with an empty border, each cell's group, from 1."""
    labels, queue = np.zeros((2, mass.size), np.int64)
    _flood(mass.ravel(), mass.shape[1], core, labels, queue)
    return labels.reshape(mass.shape)


@entry
def _flood(mass: np.ndarray, columns: int, core: float, labels: np.ndarray, queue: np.ndarray) -> None:
    """Label each run of touching core cells, then let all labels spread over the other occupied cells."""
    head = tail = groups = 0
    for seed in range(len(mass) + 1):
        floor = core
        if seed == len(mass):
            head, floor = 0, 1e-12
        elif mass[seed] >= core and labels[seed] == 0:
            groups += 1
            labels[seed], queue[tail] = groups, seed
            tail += 1
        while head < tail:
            for k in range(9):
                near = queue[head] + (k // 3 - 1) * columns + k % 3 - 1
                if mass[near] >= floor and labels[near] == 0:
                    labels[near], queue[tail] = labels[queue[head]], near
                    tail += 1
            head += 1


def _fill(
    patch: np.void, poses: np.ndarray, weights: np.ndarray, bandwidth: float, *moments: float
) -> tuple[np.ndarray, np.ndarray]:
    """Fill in one group's patch. Returns the density at each node, and the unsmoothed weight there."""
    x, y, xx, xy, yy = moments
    angle, gap = 0.5 * math.atan2(2 * xy, xx - yy), math.hypot(2 * xy, xx - yy)
    spread = np.sqrt(np.maximum([(xx + yy + gap) / 2, (xx + yy - gap) / 2], MIN_SPREAD**2))
    axes = np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    # From here on, lengths are in standard deviations along those axes.
    low, high = np.reshape(_extent(poses, weights, x, y, axes / spread[:, None]), (2, 2))
    margin = 0.12 * (high - low) + 2 * (bandwidth - BANDWIDTH)  # wider smoothing reaches further out
    low, high = low - margin, high + margin
    step = (high - low) / (GRID - 1)
    patch["origin"], patch["axes"] = (x, y) + (low * spread) @ axes, axes * (step * spread)[:, None]
    mass = np.zeros((GRID, GRID))
    _bin(poses, weights, patch["origin"][0], patch["origin"][1], axes / (step * spread)[:, None], mass)

    # A group that fills less room than a Gaussian of its covariance, such as a ring, gets a finer kernel.
    pilot = _blur(mass / mass.sum(), (1.5, 1.5))
    filled = math.exp(-np.sum(pilot * np.log(pilot + 1e-20))) * step.prod() / (2 * math.pi * math.e)
    density = (
        _blur(mass, np.maximum(bandwidth * min(1.0, 2 * filled) ** 1.5 / step, 0.8)) / (step * spread).prod()
    )
    patch["peak"], patch["values"] = density.max(), density / density.max()
    return patch["values"].astype(np.float32) * patch["peak"], mass


def _blur(mass: np.ndarray, widths: Any) -> np.ndarray:
    """Gaussian smoothing, by these standard deviations in columns and rows."""
    for width in widths:
        mass, rows = np.zeros((GRID, GRID), np.float32), mass.T.astype(np.float32, order="C")
        _blur_rows(rows, width, mass)
    return mass


@entry
def _blur_rows(source: np.ndarray, width: float, target: np.ndarray) -> None:
    # Not a matrix product: the threads of BLAS and of the filter would fight over the cores.
    reach = min(GRID - 1, int(4 * width) + 1)
    for shift in range(-reach, reach + 1):
        share = np.float32(math.exp(-0.5 * (shift / width) ** 2) / (width * math.sqrt(math.tau)))
        for row in range(max(0, -shift), min(GRID, GRID - shift)):
            for column in range(GRID):
                target[row, column] += share * source[row + shift, column]


@entry
def _moments(poses: np.ndarray, weights: np.ndarray) -> tuple[float, float, float, float, float]:
    """The mean and covariance of the positions."""
    total = x = y = xx = xy = yy = 0.0
    for i in range(len(weights)):
        total, x, y = total + weights[i], x + weights[i] * poses[0, i], y + weights[i] * poses[1, i]
    x, y = x / total, y / total
    for i in range(len(weights)):
        dx, dy = poses[0, i] - x, poses[1, i] - y
        xx, xy, yy = xx + weights[i] * dx * dx, xy + weights[i] * dx * dy, yy + weights[i] * dy * dy
    return x, y, xx / total, xy / total, yy / total


@entry
def _pose_moments(
    poses: np.ndarray,
    weights: np.ndarray,
    x: float,
    y: float,
    heading: float,
    mean: np.ndarray,
    covariance: np.ndarray,
) -> None:
    """Of whole poses, measured from one near their mean, so that each heading goes the short way round."""
    a = b = c = aa = ab = ac = bb = bc = cc = 0.0
    for i in range(len(weights)):
        dx, dy, turn, w = poses[0, i] - x, poses[1, i] - y, poses[2, i] - heading, weights[i]
        turn -= math.tau * np.rint(turn * (1 / math.tau))
        a, b, c = a + w * dx, b + w * dy, c + w * turn
        aa, ab, ac = aa + w * dx * dx, ab + w * dx * dy, ac + w * dx * turn
        bb, bc, cc = bb + w * dy * dy, bc + w * dy * turn, cc + w * turn * turn
    mean[0], mean[1], mean[2] = x + a, y + b, heading + c
    covariance[0, 0], covariance[1, 1], covariance[2, 2] = aa - a * a, bb - b * b, cc - c * c
    covariance[0, 1] = covariance[1, 0] = ab - a * b
    covariance[0, 2] = covariance[2, 0] = ac - a * c
    covariance[1, 2] = covariance[2, 1] = bc - b * c


@entry
def _extent(
    poses: np.ndarray, weights: np.ndarray, x: float, y: float, axes: np.ndarray
) -> tuple[float, float, float, float]:
    """The lowest and highest coordinates on two axes from (x, y): at least 1 and at most 5 each way."""
    a0, b0, a1, b1 = -1.0, -1.0, 1.0, 1.0
    for i in range(len(weights)):
        if weights[i] > 0:
            dx, dy = poses[0, i] - x, poses[1, i] - y
            a, b = dx * axes[0, 0] + dy * axes[0, 1], dx * axes[1, 0] + dy * axes[1, 1]
            a0, b0, a1, b1 = min(a0, a), min(b0, b), max(a1, a), max(b1, b)
    return max(a0, -5.0), max(b0, -5.0), min(a1, 5.0), min(b1, 5.0)


@entry
def _bin(
    poses: np.ndarray, weights: np.ndarray, x: float, y: float, axes: np.ndarray, mass: np.ndarray
) -> None:
    """Share each weight among the four nodes around it. The tiniest would only make slow denormal numbers."""
    for n in range(len(weights)):
        dx, dy, weight = poses[0, n] - x, poses[1, n] - y, weights[n]
        a, b = dx * axes[0, 0] + dy * axes[0, 1], dx * axes[1, 0] + dy * axes[1, 1]
        if weight > 1e-15 and 0 <= a < GRID - 1 and 0 <= b < GRID - 1:
            i, j = int(a), int(b)
            a, b = a - i, b - j
            mass[j, i] += weight * (1 - a) * (1 - b)
            mass[j, i + 1] += weight * a * (1 - b)
            mass[j + 1, i] += weight * (1 - a) * b
            mass[j + 1, i + 1] += weight * a * b


def _settle(
    poses: np.ndarray, weights: np.ndarray, x: float, y: float, reach: float
) -> tuple[float, float, float]:
    """A group's pose: the mean around its densest place, of the particles that face its commonest way.

    For a compact group that is its plain mean. For a ring, or two opposed headings, it is still a pose
    that particles have.
    """
    facing = np.zeros(8)
    while not _tally_headings(poses, weights, x, y, reach, facing):
        reach *= 2
    heading = (int(facing.argmax()) + 0.5) * math.tau / len(facing)
    for _ in range(2):
        x, y, heading = _local_mean(poses, weights, x, y, heading, reach)
    return x, y, heading


@entry
def _tally_headings(
    poses: np.ndarray, weights: np.ndarray, x: float, y: float, reach: float, facing: np.ndarray
) -> bool:
    found = False
    for i in range(len(weights)):
        dx, dy = poses[0, i] - x, poses[1, i] - y
        if weights[i] > 0 and dx * dx + dy * dy <= reach * reach:
            facing[math.floor(poses[2, i] * (8 / math.tau)) & 7] += weights[i]
            found = True
    return found


@entry
def _local_mean(
    poses: np.ndarray, weights: np.ndarray, x: float, y: float, heading: float, reach: float
) -> tuple[float, float, float]:
    total = sum_x = sum_y = sum_turn = 0.0
    for i in range(len(weights)):
        dx, dy, turn = poses[0, i] - x, poses[1, i] - y, poses[2, i] - heading
        turn -= math.tau * np.rint(turn * (1 / math.tau))
        weight = weights[i] * ((dx * dx + dy * dy <= reach * reach) & (abs(turn) <= math.pi / 3))
        total, sum_turn = total + weight, sum_turn + weight * turn
        sum_x, sum_y = sum_x + weight * dx, sum_y + weight * dy
    total = max(total, 1e-300)
    return x + sum_x / total, y + sum_y / total, heading + sum_turn / total
