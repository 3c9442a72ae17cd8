"""A Gaussian, or a mixture of them, as a belief. Its density is worked out, not estimated."""

import math

import numpy as np

from beliefscope.belief.cloud import GRID, MAX_MODES, PARTICLE, PATCH, Belief, Mode, Summary
from beliefscope.belief.density import MIN_MASS, quantiles, regions

REACH = 4.5  # standard deviations that a patch covers
# Components whose means are further apart than this, by their summed covariance, are separate modes.
APART = 4.0
NODES = np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), axis=2).reshape(-1, 2).astype(float)


def mixture(means: np.ndarray, covariances: np.ndarray, weights: np.ndarray) -> Belief:
    """`means` is (n, 2) or, with a heading, (n, 3). The covariances are positive definite, and the weights
    add up to 1."""
    groups = sorted(
        _groups(means[:, :2], covariances[:, :2, :2], weights), key=lambda group: -weights[group].sum()
    )
    patches, binned, modes, places = np.zeros(len(groups), PATCH), [], [], []
    for patch, group in zip(patches, groups, strict=True):
        own = means[group], covariances[group], weights[group]
        mean, covariance = _moments(*own)
        nodes, density = _fill(patch, mean[:2], covariance[:2, :2], *own)
        binned.append(
            (
                patch["values"].astype(np.float32).ravel() * patch["peak"],
                density * own[2].sum() / density.sum(),
            )
        )
        places.append(nodes)
        heading = math.remainder(mean[2], math.tau) if len(mean) > 2 else None
        spread = math.sqrt(np.trace(covariance[:2, :2]))
        modes.append(Mode(position=tuple(mean[:2]), heading=heading, mass=own[2].sum(), spread=spread))
    distances = np.hypot(*(np.concatenate(places) - modes[0].position).T)
    mean, covariance = _moments(means, covariances, weights)
    summary = Summary(
        particles=0,
        effective_size=None,
        modes=tuple(modes[:MAX_MODES]),
        radius90=quantiles(distances, np.concatenate([mass for _, mass in binned]), (0.9,))[0],
        mean=tuple(mean),
        covariance=tuple(map(tuple, covariance)),
        **regions(binned),
    )
    return Belief(summary, patches, np.empty(0, PARTICLE), None)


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


def _fill(
    patch: np.void,
    centre: np.ndarray,
    spread: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Lay a patch along a group's axes. Returns its nodes, and the density at each."""
    axes, means, covariances = np.linalg.eigh(spread)[1].T, means[:, :2], covariances[:, :2, :2]
    along = (means - centre) @ axes.T
    reach = REACH * np.sqrt(np.einsum("ij,njk,ik->ni", axes, covariances, axes))
    low, high = (along - reach).min(axis=0), (along + reach).max(axis=0)
    patch["origin"], patch["axes"] = centre + low @ axes, axes * (high - low)[:, None] / (GRID - 1)
    nodes, density = patch["origin"] + NODES @ patch["axes"], np.zeros(len(NODES))
    for mean, covariance, weight in zip(means, covariances, weights, strict=True):
        if len(means) > 1:  # one that is finer than the nodes would fall between them
            covariance = covariance + patch["axes"].T @ patch["axes"] / 4
        whitened = (nodes - mean) @ np.linalg.inv(np.linalg.cholesky(covariance)).T
        density += (
            weight
            * np.exp(-0.5 * np.square(whitened).sum(axis=1))
            / math.tau
            / math.sqrt(np.linalg.det(covariance))
        )
    patch["peak"], patch["values"] = density.max(), density.reshape(GRID, GRID) / density.max()
    return nodes, density
