"""The planar world's side of the filter. A particle is a pose."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from beliefscope.belief import density
from beliefscope.belief.cloud import WholeBelief
from beliefscope.belief.particles import OUTSIDE_PRIOR, Binding, Expected, ParticleFilter, draw_all
from beliefscope.jit import kernel, parallel_entry, prange
from beliefscope.sim.planar.kernels import Motion, advance, sight, wrap
from beliefscope.sim.planar.records import Estimates, Observation
from beliefscope.sim.planar.world import arc, with_noise
from beliefscope.sim.random import Stream, normals, stream_key, uniform
from beliefscope.sim.scenario import Scenario

BLOCK = 1024  # particles that are moved and weighed together, while they are in the cache
MODE_GAP = 0.25  # m
LEAST_NOISE = 0.002  # m or rad. With exact sensors no particle would ever match a reading.


class Assumptions(NamedTuple):
    tails: float  # 0 for Gaussian noise
    start: np.ndarray  # a pose and the noise in each part of it; or none, for anywhere within the bounds
    bounds: np.ndarray


class Poses(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    heading: np.ndarray


@kernel
def _misfit(x: float, y: float, heading: float, seen: tuple[float, ...]) -> float:
    """A sighting's squared error. It is the landmark's x and y, range, bearing, and 1 / noise for the last
    two."""
    distance, bearing = sight(x, y, heading, seen[0], seen[1])
    a, b = (seen[2] - distance) * seen[4], wrap(seen[3] - bearing) * seen[5]
    return a * a + b * b


@kernel
def _row(seen: np.ndarray, k: int) -> tuple[float, ...]:
    return seen[k, 0], seen[k, 1], seen[k, 2], seen[k, 3], seen[k, 4], seen[k, 5]


@kernel
def _heavy(misfit: float, tails: float) -> float:
    return -0.5 * (tails + 2) * math.log1p(misfit / tails)


@kernel
def _move_block(
    tails: float, x: Any, y: Any, heading: Any, gains: Any, motion: Motion, seen: Any, key: int, first: int
) -> None:
    for i in range(len(x)):
        x[i], y[i], heading[i] = advance(x[i], y[i], heading[i], motion, key, first + i)
    for k in range(len(seen)):
        row = _row(seen, k)
        if tails:
            for i in range(len(x)):
                gains[i] += _heavy(_misfit(x[i], y[i], heading[i], row), tails)
        else:
            for i in range(len(x)):
                gains[i] -= 0.5 * _misfit(x[i], y[i], heading[i], row)


@parallel_entry
def _move_all(model: Any, poses: Any, gains: Any, motion: Any, seen: Any, key: int) -> None:
    """In place of the shared driver, whose one particle at a time cannot use vector instructions."""
    x, y, heading = poses
    for block in prange(-(-len(gains) // BLOCK)):
        a, b = block * BLOCK, (block + 1) * BLOCK
        _move_block(model.tails, x[a:b], y[a:b], heading[a:b], gains[a:b], motion, seen, key, a)


@kernel
def _draw(model: Assumptions, poses: Poses, i: int, seen: np.ndarray, key: int) -> float:
    """From anywhere, hardly a draw would fit a sighting. So draws are made to fit the first, and weighed by
    how likely that was."""
    (a, b), (c, _), (x0, x1, y0, y1) = normals(key, 0), normals(key, 1), model.bounds
    total, fitted = 0.0, 0
    if len(model.start):
        mean, noise = model.start[0], model.start[1]
        x, y, heading = mean[0] + noise[0] * a, mean[1] + noise[1] * b, mean[2] + noise[2] * c
    elif len(seen):
        distance, away = abs(seen[0, 2] + a / seen[0, 4]), math.tau * uniform(key, 2)
        x, y = seen[0, 0] - distance * math.cos(away), seen[0, 1] - distance * math.sin(away)
        heading, fitted = away - seen[0, 3] - b / seen[0, 5], 1
        total = math.log(math.tau * distance / (seen[0, 4] * seen[0, 5] * (x1 - x0) * (y1 - y0)) + 1e-300)
        total += 0.0 if x0 <= x <= x1 and y0 <= y <= y1 else 0.5 * OUTSIDE_PRIOR
    else:
        x = x0 + (x1 - x0) * uniform(key, 2)
        y = y0 + (y1 - y0) * uniform(key, 3)
        heading = math.tau * uniform(key, 4)
    poses.x[i], poses.y[i], poses.heading[i] = x, y, wrap(heading)
    for k in range(fitted, len(seen)):
        misfit = _misfit(x, y, heading, _row(seen, k))
        total += _heavy(misfit, model.tails) if model.tails else -0.5 * misfit
    return total


@parallel_entry
def _draw_all(model: Any, poses: Any, log_weights: Any, seen: Any, key: int, numbers: Any) -> None:
    draw_all(_draw, model, poses, log_weights, seen, key, numbers)


class Tracker:
    """One episode's belief, from its first observation on. Not seeing a landmark is no evidence to it."""

    def __init__(self, scenario: Scenario, seed: int, observation: Observation) -> None:
        self._settings, own = scenario.settings.assumed(), scenario.settings.filter
        self._landmarks, self._key = scenario.map.landmarks, stream_key(seed, Stream.FILTER)
        robot, tails = self._settings.robot, self._settings.sensors.tails or 0.0
        anywhere = Assumptions(tails, np.empty((0, 3)), np.array(scenario.map.bounds, float))
        start = np.array([robot.start, (robot.start_noise[0], *robot.start_noise)], float)
        each = 1 + 2 / tails if tails else 1.0  # the mean and the deviation of a sighting's misfit
        binding = Binding(
            anywhere if own.prior == "anywhere" else anywhere._replace(start=start),
            lambda count: Poses(*np.empty((3, count))),
            _draw_all,
            _move_all,
            lambda seen: Expected(0, 0.5 + each * len(seen), each * math.sqrt(4 + len(seen))),
            anywhere if own.reseed else None,
        )
        self.filter = ParticleFilter(
            binding, own.particles, own.resample_below, self._key, self._pack(observation)
        )

    def update(self, command: tuple[float, float], observation: Observation) -> None:
        self.move(*arc(*command, self._settings.period), self._settings.period, observation)

    def move(self, ahead: float, left: float, turn: float, seconds: float, observation: Observation) -> None:
        """An update from odometry, in the robot's own frame."""
        self.filter.update(
            with_noise(self._settings.robot, ahead, left, turn, seconds), self._pack(observation)
        )

    @property
    def surprise(self) -> float:
        return self.filter.surprise

    @property
    def events(self) -> tuple[str, ...]:
        return self.filter.events

    def belief(self, keep: float) -> WholeBelief:
        poses, weights = np.stack(self.filter.particles), self.filter.weights
        summary, patches, _ = density.summarise(poses, weights, MODE_GAP)
        return WholeBelief(summary, patches, self._kept(poses, keep), Estimates())

    def sampled(self, belief: WholeBelief, keep: float) -> WholeBelief:
        """The latest belief, as it would have been with that `keep`."""
        return replace(belief, particles=self._kept(np.stack(self.filter.particles), keep))

    def _kept(self, poses: np.ndarray, keep: float) -> np.ndarray:
        """By way of single precision, which compresses well."""
        particles = density.pack(poses, self.filter.weights, keep, self._key)
        return particles.astype(WholeBelief.ARRAYS["particles"])

    def _pack(self, observation: Observation) -> np.ndarray:
        sensors, rows = self._settings.sensors, []
        for (distance, bearing), k in zip(observation.sightings, observation.landmarks, strict=True):
            noises = sensors.range_noise + sensors.range_noise_per_m * distance, sensors.bearing_noise
            rows.append(
                (*self._landmarks[k], distance, bearing, *(1 / max(LEAST_NOISE, each) for each in noises))
            )
        return np.array(rows, float).reshape(-1, 6)
