"""How a belief stands against the truth at one step. docs/calibration.md defines each measure."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from beliefscope.belief.cloud import MAX_MODES, SHARES, Belief
from beliefscope.belief.density import MIN_SPREAD, pieces
from beliefscope.belief.grid import GridBelief, GridMode, credible

LEAST_DENSITY = 2.0**-30  # per square metre or cell, so that the log score is finite
FAR, LEAST_SPREAD = 6.0, 0.01  # a truth that many spreads from every mode is lost; m
RULED_OUT = 0.999  # on a grid, a truth outside the region with this share is lost

Measures = dict[str, float | None]


@singledispatch
def measure(belief: object, truth: Any, axes: Sequence[str] = ()) -> Measures:
    raise TypeError(f"{belief!r} is not a belief")


@singledispatch
def covered(belief: object, truth: Any) -> np.ndarray:
    """For each of SHARES, how far the truth counts as inside that region. For a calibrated belief, its mean
    is the share."""
    raise TypeError(f"{belief!r} is not a belief")


def nees(error: np.ndarray, covariance: np.ndarray) -> float:
    """The normalised estimation error squared. A third coordinate is an angle."""
    error = np.array([*error[:2], *(math.remainder(turn, math.tau) for turn in error[2:])])
    return float(error @ np.linalg.solve(covariance, error))


@covered.register
def _cloud_covered(belief: Belief, truth: Any) -> np.ndarray:
    inside = belief.density(np.array([truth.position]))[0] >= np.array(belief.summary.levels)
    return np.asarray(inside * np.divide(SHARES, belief.summary.held))


@measure.register
def _cloud(belief: Belief, truth: Any, axes: Sequence[str] = ()) -> Measures:
    """The truth has a `position`, and a `pose` whose fields name the axes. With no truth, `axes` does."""
    summary, mode = belief.summary, belief.summary.modes[0]
    place = zip(axes or vars(truth.pose), (*mode.position, mode.heading), strict=True)
    return {
        **{f"belief_{axis}": value for axis, value in place},
        **(_scores(belief, truth) if truth else {}),
        "radius90": summary.radius90,
        "entropy": summary.entropy,
        "effective_size": summary.effective_size,
        "modes": len(summary.modes),
        "mode_mass": mode.mass,
    }


def _scores(belief: Belief, truth: Any) -> Measures:
    summary, mode = belief.summary, belief.summary.modes[0]
    pose, density = list(vars(truth.pose).values()), belief.density(np.array([truth.position]))[0]
    size = min(len(summary.mean), 2 if pose[2] is None else 3)
    # A cloud that has shrunk to a point has no covariance to divide by.
    covariance = np.array(summary.covariance)[:size, :size]
    covariance += np.diag((0.01 * MIN_SPREAD) ** 2 + 1e-12 * covariance.diagonal())
    modes = [each for each in summary.modes if each is mode or each.mass >= 0.01]
    nearest = min(math.dist(truth.position, each.position) / (each.spread + LEAST_SPREAD) for each in modes)
    error = np.subtract(pose[:size], summary.mean[:size])
    # Beside a long thin belief, the truth can be far off by its width and yet near by its length.
    astray = (
        len(summary.modes) == 1
        and nees(error[:2], covariance[:2, :2] + LEAST_SPREAD**2 * np.eye(2)) > (1.5 * FAR) ** 2
    )
    return {
        "position_error": math.dist(truth.position, mode.position),
        "heading_error": abs(math.remainder(pose[2] - (mode.heading or 0), math.tau)) if size > 2 else None,
        "inside50": float(density >= summary.level50),
        "inside90": float(density >= summary.level90),
        "lost": float(density < summary.levels[-1] and (nearest > FAR or astray)),
        "log_score": math.log2(max(density, LEAST_DENSITY)),
        "nees": nees(error, covariance) if len(summary.modes) == 1 else None,
    }


def _inside(belief: GridBelief, truth: Any, region: np.ndarray) -> float:
    """The share of the heat map's agents that are in a region."""
    cells = truth.cells
    return float(np.mean([region[cells[name][::-1]] for name in belief.shown] or 1))


@covered.register
def _grid_covered(belief: GridBelief, truth: Any) -> np.ndarray:
    """A region of whole cells holds more than its share, so a hit counts for that much less."""
    regions = credible(belief.heat, SHARES)
    masses = [belief.heat[region].sum() or 1 for region in regions]
    return np.array([_inside(belief, truth, region) for region in regions]) * SHARES / masses


@measure.register
def _grid(belief: GridBelief, truth: Any, axes: Sequence[str] = ()) -> Measures:
    """The truth has `cells` by name. Each measure is a mean over the agents that the belief is about."""
    summary, grids, cells, heat = belief.summary, belief.grids, truth.cells, belief.heat
    about, region = {name: grids[name] for name in summary.about}, credible(heat, 0.9)
    errors = [
        math.dist(divmod(int(grid.argmax()), summary.size)[::-1], cells[name]) for name, grid in about.items()
    ]
    chances = [grid[cells[name][::-1]] for name, grid in about.items()]
    lost = any(
        grid[grid > chance].sum() > RULED_OUT for grid, chance in zip(about.values(), chances, strict=True)
    )
    alone = len(belief.shown) == 1 and len(summary.modes) == 1
    return {
        "position_error": float(np.mean(errors or 0)),
        "region90": float(region.sum()),
        "inside50": _inside(belief, truth, credible(heat, 0.5)),
        "inside90": _inside(belief, truth, region),
        "lost": float(lost),
        "log_score": float(np.log2(np.maximum(chances or 1.0, LEAST_DENSITY)).mean()),
        "nees": _grid_nees(heat, cells[belief.shown[0]]) if alone else None,
        "entropy": belief.entropy(),
        "effective_size": summary.effective_size,
        "modes": len(summary.modes),
        "mode_mass": summary.modes[0].mass if summary.modes else None,
    }


def _grid_nees(heat: np.ndarray, cell: tuple[int, int]) -> float:
    places, weights = np.argwhere(heat > 0)[:, ::-1], heat[heat > 0] / heat.sum()
    offsets = places - weights @ places
    return nees(cell - weights @ places, np.einsum("i,ij,ik", weights, offsets, offsets) + np.eye(2) / 12)


def with_modes(belief: GridBelief) -> GridBelief:
    """A mode is a piece of the 90% region. Other cells count towards the nearest piece that they touch."""
    heat = belief.heat
    if not heat.any():
        return belief
    labels = pieces(np.pad(heat, 1), heat[credible(heat, 0.9)].min())[1:-1, 1:-1]
    masses = np.bincount(labels.ravel(), heat.ravel())
    modes = tuple(
        GridMode(position=divmod(int((heat * (labels == n)).argmax()), len(heat))[::-1], mass=masses[n])
        for n in 1 + np.argsort(-masses[1:], kind="stable")[:MAX_MODES]
    )
    return replace(belief, summary=belief.summary.model_copy(update={"modes": modes}))
