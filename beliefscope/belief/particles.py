"""The particle filter. It knows no world: each binds its own kernels to the two drivers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefscope.errors import InputError
from beliefscope.jit import PARALLEL, driver, entry, prange
from beliefscope.sim.random import fold, uniform

# A flat prior needs far more draws than particles, or the first observation leaves the true place empty.
CANDIDATES_PER_PARTICLE, MAX_CANDIDATES = 100, 500_000
MAX_BYTES = 8e9

Particles = tuple[np.ndarray, ...]  # a named tuple of arrays, each with a row per particle


@driver
def draw_all(
    draw: Any, model: Any, particles: Any, log_weights: Any, seen: Any, key: int, numbers: Any
) -> None:
    """`draw(model, particles, i, seen, key)` fills particle i from the prior, and returns its log weight."""
    for i in prange(len(numbers)):
        log_weights[i] = draw(model, particles, i, seen, fold(key, numbers[i]))


@driver
def move_all(
    move: Any, model: Any, particles: Any, log_weights: Any, action: Any, seen: Any, key: int
) -> None:
    """`move(model, particles, i, action, seen, key)` steps particle i, and returns the log likelihood."""
    for i in prange(len(log_weights)):
        log_weights[i] += move(model, particles, i, action, seen, fold(key, i))


@dataclass(frozen=True)
class Binding:
    """A world's side of the filter."""

    model: Any
    allocate: Callable[[int], Any]  # room for that many Particles
    draw_all: Callable[..., None]  # the drivers above, with their first argument bound
    move_all: Callable[..., None]


def normalise(log_weights: np.ndarray) -> np.ndarray:
    """Shift log weights in place so that the largest is 0, and return the weights, which add up to 1."""
    log_weights -= log_weights.max()
    weights = np.exp(log_weights)
    weights /= weights.sum()
    return weights


def effective_size(weights: np.ndarray) -> float:
    return float(1 / np.einsum("i,i", weights, weights))  # BLAS would round differently by thread count


@entry
def _pick(weights: np.ndarray, key: int, picks: np.ndarray) -> None:
    offset, source, reached = uniform(key, 0), 0, weights[0]
    for k in range(len(picks)):
        while reached <= (k + offset) / len(picks) and source < len(weights) - 1:
            source += 1
            reached += weights[source]
        picks[k] = source


def systematic(weights: np.ndarray, count: int, key: int) -> np.ndarray:
    """`count` indices in order, each appearing within one of `count` times its weight."""
    picks = np.empty(count, np.int64)
    _pick(weights, key, picks)
    return picks


class ParticleFilter:
    """A bootstrap filter. It is given actions and observations, and nothing else.

    Resampling waits until the next update, so the weights that each observation left can be inspected.
    """

    def __init__(self, binding: Binding, count: int, resample_below: float, key: int, seen: Any) -> None:
        self._binding, self._resample_below, self._key = binding, resample_below, key
        needed = 2 * count * sum(array.nbytes for array in binding.allocate(1))
        if needed > MAX_BYTES:
            fit = int(count * MAX_BYTES / needed)
            raise InputError(
                f"filter.particles: {count:,} need {needed / 1e9:.0f} GB on this map. Use {fit:,} at most."
            )
        self.particles, self._spare = binding.allocate(count), binding.allocate(count)
        self.log_weights = np.zeros(count)
        self.updates = 0
        self._start(seen)
        self.weights = normalise(self.log_weights)

    def update(self, action: Any, seen: Any) -> None:
        self.updates += 1
        key, count = fold(self._key, self.updates), len(self.weights)
        if effective_size(self.weights) < self._resample_below * count:
            self._keep(systematic(self.weights, count, fold(key, 0)))
        with PARALLEL:
            self._binding.move_all(
                self._binding.model, self.particles, self.log_weights, action, seen, fold(key, 1)
            )
        self.weights = normalise(self.log_weights)

    def _start(self, seen: Any) -> None:
        """Weigh many numbered draws from the prior without keeping them, then draw the chosen ones again."""
        key, count = fold(self._key, 0), len(self.log_weights)

        def draw(numbers: np.ndarray, log_weights: np.ndarray) -> None:
            with PARALLEL:
                self._binding.draw_all(
                    self._binding.model, self.particles, log_weights, seen, fold(key, 1), numbers
                )

        candidates = np.empty((max(2, min(CANDIDATES_PER_PARTICLE, MAX_CANDIDATES // count)), count))
        for batch, log_weights in enumerate(candidates):
            draw(np.arange(batch * count, (batch + 1) * count), log_weights)
        draw(systematic(normalise(candidates.ravel()), count, fold(key, 0)), candidates[0])

    def _keep(self, picks: np.ndarray) -> None:
        for source, target in zip(self.particles, self._spare, strict=True):
            if source.size:  # as bytes, since NumPy copies records field by field
                source, target = (array.reshape(len(picks), -1).view(np.uint8) for array in (source, target))
                source.take(picks, axis=0, out=target, mode="clip")
        self.particles, self._spare = self._spare, self.particles
        self.log_weights[:] = 0
