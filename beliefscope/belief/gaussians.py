"""A Gaussian, or a mixture of them, as a belief. Its density is worked out, not estimated."""

import math

import numpy as np

from beliefscope.belief.cloud import GRID, MAX_MODES, PARTICLE, PATCH, Belief, Mode, Summary
from beliefscope.belief.density import MIN_MASS, quantiles, regions

REACH = 4.5  # standard deviations that a patch covers
# Components whose means are further apart than this, by their summed covariance, are separate modes.
APART = 4.0
SHARPER = 3.0  # a component this many times narrower than the widest of its mode gets a finer patch
NODES = np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), axis=2).reshape(-1, 2).astype(float)


def mixture(means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> Belief:
    """`means` is (n, 2) or, with a heading, (n, 3). The covariances are positive definite, and the weights
    add up to 1."""
    groups = sorted(
        _groups(means[:, :2], covariances[:, :2, :2], weights), key=lambda group: -weights[group].sum()
    )
    modes = [_mode(means[group], covariances[group], weights[group]) for group in groups]
    layered = [_layers(means[group, :2], covariances[group, :2, :2], weights[group]) for group in groups]
    own = [body for body, *_ in layered] + [core for _, *cores in layered for core in cores]
    patches = np.zeros(len(own), PATCH)
    for patch, each in zip(patches, own, strict=True):
        patch["origin"], patch["axes"], patch["peak"] = each.origin, each.axes, each.drawn.max() or 1e-30
        patch["values"] = each.drawn.reshape(GRID, GRID) / patch["peak"]
    binned = [(each.density, each.mass) for each in own]
    distances = np.hypot(*(np.concatenate([each.nodes for each in own]) - modes[0].position).T)
    mean, covariance = _moments(means, covariances, weights)
    summary = Summary(
        particles=0,
        effective_size=None,
        modes=tuple(modes[:MAX_MODES]),
        radius90=quantiles(distances, np.concatenate([mass for _, mass in binned]), (0.9,))[0],
        mean=tuple(mean),
        covariance=tuple(map(tuple, covariance)),
        floors=tuple(each.floor for each in own) if len(own) > len(groups) else (),
        **regions(binned),
    )
    return Belief(summary, patches, np.empty(0, PARTICLE), None)


def _mode(means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> Mode:
    mean, covariance = _moments(means, covariances, weights)
    heading = math.remainder(mean[2], math.tau) if len(mean) > 2 else None
    spread = math.sqrt(np.trace(covariance[:2, :2]))
    return Mode(position=tuple(mean[:2]), heading=heading, mass=weights.sum(), spread=spread)


def _layers(means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> list["_Patch"]:
    """One mode's body, then its sharp cores. A core's patch draws what rises above its floor, which is the
    body's highest point there, and the body's patch draws the rest."""
    sizes = np.linalg.det(covariances) ** 0.25
    sharp = np.flatnonzero(sizes < sizes.max() / SHARPER)
    parts = (
        [sharp[part] for part in _groups(means[sharp], covariances[sharp], weights[sharp])]
        if len(sharp)
        else []
    )
    rest = np.setdiff1d(np.arange(len(means)), np.concatenate([sharp[:0], *parts]))
    body, *cores = (_Patch(means[each], covariances[each], weights[each]) for each in (rest, *parts))
    for core in cores:
        beneath, coarse = body.at(core.nodes), core.at(body.nodes, body.blur)
        core.density, core.floor = core.density + beneath, beneath.max()
        core.drawn = (core.density - core.floor).clip(0)
        body.density = body.density + core.at(body.nodes)
        body.drawn = np.maximum(body.drawn, np.minimum(body.drawn + coarse, core.floor))
    return [body, *cores]


def _groups(means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """The components of each mode. A mode that is too light to draw is left out."""
    gaps = means[:, None] - means
    near = (
        np.einsum("ijk,ijkl,ijl->ij", gaps, np.linalg.inv(covariances[:, None] + covariances), gaps)
        < APART**2
    )
    labels = np.arange(len(means))
    while not np.array_equal(labels, joined := np.where(near, labels, len(means)).min(axis=1)):
        labels = joined
    masses = np.bincount(labels, weights)
    return [
        np.flatnonzero(labels == label) for label in np.flatnonzero(masses >= min(MIN_MASS, masses.max()))
    ]


def _moments(
    means: np.ndarray, covariances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    weights, offsets = weights / weights.sum(), means - means[weights.argmax()]
    offsets[:, 2:] = (offsets[:, 2:] + math.pi) % math.tau - math.pi
    shift = weights @ offsets
    scatter = np.einsum("i,ij,ik", weights, offsets - shift, offsets - shift)
    return means[weights.argmax()] + shift, scatter + np.einsum("i,ijk", weights, covariances)


class _Patch:
    """Some components, on a grid that lies along their axes."""

    def __init__(self, means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> None:
        centre, spread = _moments(means, covariances, weights)
        axes = np.linalg.eigh(spread)[1].T
        along = (means - centre) @ axes.T
        reach = REACH * np.sqrt(np.einsum("ij,njk,ik->ni", axes, covariances, axes))
        low, high = (along - reach).min(axis=0), (along + reach).max(axis=0)
        self.origin, self.axes = centre + low @ axes, axes * (high - low)[:, None] / (GRID - 1)
        self.blur = self.axes.T @ self.axes / 4  # without it, a component could fall between the nodes
        self._components = means, covariances + self.blur * (len(means) > 1), weights
        self.nodes = self.origin + NODES @ self.axes
        self.density = self.drawn = self.at(self.nodes)
        self.floor = 0.0
        self.mass = self.density * weights.sum() / self.density.sum()

    def at(self, points: np.ndarray, blur: np.ndarray | float = 0.0) -> np.ndarray:
        density = np.zeros(len(points))
        for mean, covariance, weight in zip(*self._components, strict=True):
            covariance = covariance + blur
            whitened = (points - mean) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
            peak = weight / math.tau / math.sqrt(np.linalg.det(covariance))
            density += peak * np.exp(-0.5 * np.square(whitened).sum(axis=1))
        return density
