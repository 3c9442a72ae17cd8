"""The particle filter. It knows no world: each binds its own kernels to the two drivers."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from beliefscope.errors import InputError
from beliefscope.files import Shared
from beliefscope.jit import PARALLEL, driver, entry, prange
from beliefscope.sim.random import fold, uniform

# A flat prior needs far more draws than particles, or the first observation leaves the true place empty.
CANDIDATES_PER_PARTICLE, MAX_CANDIDATES = 100, 500_000
MAX_BYTES = 8e9
OUTSIDE_PRIOR = -1e9  # the log weight of a draw that the prior rules out: finite, in case all are

# In standard deviations of the misfit above its usual size. One observation is unexplained if even the best
# particle is this far off. Smaller misfits raise an alarm once their excess over DRIFT adds up to ALARM.
UNEXPLAINED, DRIFT, ALARM = 10.0, 0.5, 5.0
MEMORY = 60  # steps over which it learns how much its model understates the noise
MOST_LEAD = 4.0  # nats that one observation can give the scouts, since it may be an outlier
SCOUT_ODDS = 1e-4  # before any evidence, that the truth has jumped
# A search ends when the old particles hold under that share, or after so many steps.
SETTLED, SEARCH_STEPS = 1e-3, 60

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


class Expected(NamedTuple):
    """The scale on which an observation's log likelihood is judged, in nats."""

    perfect: float = 0.0  # from a state that fits it exactly
    usual: float = 0.0  # how far below that the truth is, on average: its misfit
    spread: float = 2.0  # and the standard deviation of that


@dataclass(frozen=True)
class Binding(Shared):
    """A world's side of the filter."""

    model: Any
    allocate: Callable[[int], Any]  # room for that many Particles
    draw_all: Callable[..., None]  # the drivers above, with their first argument bound
    move_all: Callable[..., None]
    expect: Callable[[Any], Expected] = lambda seen: Expected()
    # A model with which `draw_all` moves particles to wherever the truth could have jumped.
    anywhere: Any = None


def normalise(log_weights: np.ndarray) -> np.ndarray:
    """Shift log weights in place so that the largest is 0, and return the weights, which add up to 1."""
    log_weights -= log_weights.max()
    weights = np.exp(log_weights)
    weights /= weights.sum()
    return weights


def log_sum(log_weights: np.ndarray) -> float:
    top = log_weights.max()
    return float(top + math.log(np.exp(log_weights - top).sum()))


def effective_size(weights: np.ndarray) -> float:
    return float(1 / np.einsum("i,i", weights, weights))  # BLAS would round differently by thread count


@entry
def _pick(weights: np.ndarray, key: int, picks: np.ndarray) -> None:
    """Note where each particle's copies end, then fill in between. A search would mispredict at every
    turn."""
    count, reached = len(picks) - 1, -uniform(key, 0)
    for source in range(len(weights) - 1):
        reached += count * weights[source]
        picks[min(count, math.ceil(reached))] = source + 1
    latest = 0
    for k in range(count):
        latest = picks[k] = max(latest, picks[k])


def systematic(weights: np.ndarray, count: int, key: int) -> np.ndarray:
    """`count` indices in order, each appearing within one of `count` times its weight."""
    picks = np.zeros(count + 1, np.int64)
    _pick(weights, key, picks)
    return picks[:count]


class ParticleFilter:
    """A bootstrap filter. It is given actions and observations, and nothing else.

    Resampling waits until the next update, so the weights that each observation left can be inspected.

    When observations stop fitting, it re-seeds: half the particles become scouts, drawn from anywhere. They
    get no more weight than Bayes' rule gives them, so a false alarm costs little. The halves are resampled
    apart until one wins, or scouts that are right but still light would be thrown away.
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
        self.updates, self.events = 0, tuple[str, ...]()  # "unexplained" and "reseeded", in the last update
        self._alarm, self._searching = 0.0, 0  # steps left
        self._understated = 1.0  # the misfit of late, as a multiple of the usual one
        evidence = self._draw(binding.model, self.particles, seen, fold(key, 0))
        self.surprise = max(0.0, binding.expect(seen).perfect - evidence)  # nats
        self._normalise()

    def update(self, action: Any, seen: Any) -> None:
        self.updates += 1
        key = fold(self._key, self.updates)
        expected = self._binding.expect(seen)
        half = len(self.weights) // 2
        self._searching = (
            self._searching - 1 if self._searching and self.weights[:half].sum() > SETTLED else 0
        )
        groups = [slice(0, half), slice(half, None)] if self._searching else [slice(None)]
        self._resample(groups, fold(key, 0))
        gains, before = np.zeros(len(self.weights)), self._totals(groups)
        with PARALLEL:
            self._binding.move_all(self._binding.model, self.particles, gains, action, seen, fold(key, 1))
        self.log_weights += gains
        top = self.log_weights.max()
        self._normalise()
        after = self._totals(groups) + top
        fits, evidence = after - before, float(np.logaddexp.reduce(after) - np.logaddexp.reduce(before))
        if self._searching:
            self.log_weights[half:] += self._tempered(fits[1] - fits[0]) - (fits[1] - fits[0])
            self._normalise()
        self.surprise = max(0.0, expected.perfect - evidence)
        unexplained = expected.perfect - gains.max() > expected.usual + UNEXPLAINED * expected.spread
        self.events = ("unexplained",) * bool(unexplained)
        if (
            self._binding.anywhere is not None
            and half
            and (self._alarmed(fits.max(), expected) or unexplained)
        ):
            self._reseed(seen, evidence, fold(key, 2))

    def _normalise(self) -> None:
        self.weights = normalise(self.log_weights)
        self._total = -math.log(self.weights.max())  # of exp(log_weights), whose largest is now 1

    def _totals(self, groups: list[slice]) -> np.ndarray:
        """The log of each group's weight."""
        return np.array(
            [log_sum(self.log_weights[group]) for group in groups] if groups[1:] else [self._total]
        )

    def _tempered(self, lead: float) -> float:
        """What one observation counts for the scouts. At face value, a filter that is merely mis-tuned would
        keep jumping."""
        return min(MOST_LEAD, lead / max(1.0, self._understated))

    def _alarmed(self, fit: float, expected: Expected) -> bool:
        misfit, doubt = expected.perfect - fit, max(1.0, self._understated)
        self._alarm = max(0.0, self._alarm + (misfit / doubt - expected.usual) / expected.spread - DRIFT)
        lesson = min(misfit / expected.usual, 4 * doubt)  # a real jump must not teach it much
        self._understated += (lesson - self._understated) / min(self.updates + 1, MEMORY)
        return self._alarm > ALARM

    def _resample(self, groups: list[slice], key: int) -> None:
        """Each group whose weight lies on too few particles, keeping its total."""
        for number, group in enumerate(groups):
            own = self.weights if len(groups) == 1 else normalise(self.log_weights[group].copy())
            if effective_size(own) < self._resample_below * len(own):
                self._keep(systematic(own, len(own), key + number), group)
                self.log_weights[group] = self._totals(groups)[number] - math.log(len(own))

    def _reseed(self, seen: Any, evidence: float, key: int) -> None:
        count, half = len(self.weights), len(self.weights) // 2
        picks = [systematic(self.weights, size, fold(key, 2)) for size in (half, count - half)]
        self._keep(np.concatenate(picks), slice(None))
        scouts = type(self.particles)(*(array[half:] for array in self.particles))
        theirs = self._draw(self._binding.anywhere, scouts, seen, key)
        self.log_weights[:half] = evidence - math.log(half)
        self.log_weights[half:] = (
            evidence + self._tempered(theirs - evidence) + math.log(SCOUT_ODDS / (count - half))
        )
        self._normalise()
        self._alarm, self._searching = 0.0, SEARCH_STEPS
        self.events += ("reseeded",)

    def _draw(self, model: Any, particles: Any, seen: Any, key: int) -> float:
        """Weigh many numbered draws from a prior without keeping them, then draw the chosen ones again.
        Returns the observation's log likelihood under that prior."""
        count = len(particles[0])

        def draw(numbers: np.ndarray, log_weights: np.ndarray) -> None:
            with PARALLEL:
                self._binding.draw_all(model, particles, log_weights, seen, fold(key, 1), numbers)

        candidates = np.empty((max(2, min(CANDIDATES_PER_PARTICLE, MAX_CANDIDATES // count)), count))
        for batch, log_weights in enumerate(candidates):
            draw(np.arange(batch * count, (batch + 1) * count), log_weights)
        evidence = log_sum(candidates) - math.log(np.count_nonzero(candidates > OUTSIDE_PRIOR) or 1)
        draw(systematic(normalise(candidates.ravel()), count, fold(key, 0)), candidates[0])
        return evidence

    def _keep(self, picks: np.ndarray, group: slice) -> None:
        """Replace a group by these of its members."""
        for source, spare in zip(self.particles, self._spare, strict=True):
            if source.size:
                if source.dtype.names:  # as bytes, since NumPy copies records field by field
                    source, spare = (
                        array.reshape(len(array), -1).view(np.uint8) for array in (source, spare)
                    )
                source[group].take(picks, axis=0, out=spare[group], mode="clip")
                if len(picks) < len(source):
                    source[group] = spare[group]
        if len(picks) == len(self.weights):
            self.particles, self._spare = self._spare, self.particles
