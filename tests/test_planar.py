"""The planar world and its filter, against the maths library and closed forms."""

import math

import numpy as np
import pytest
from numba import njit

import beliefscope
from beliefscope.belief.planar import Tracker
from beliefscope.sim.planar.kernels import cos_sin, direction, jolt
from beliefscope.sim.planar.records import Observation
from beliefscope.sim.planar.world import World
from beliefscope.sim.scenario import load_scenario

QUIET = {"robot": {"start_noise": (0, 0), "position_noise": 0, "heading_noise": 0}}


@njit
def fast_maths(xs, ys):
    return [(*cos_sin(x), direction(x, y), jolt(5, n)) for n, (x, y) in enumerate(zip(xs, ys))]  # noqa: B905


def test_the_fast_maths_is_accurate_and_its_noise_is_normal():
    x, y = np.random.default_rng(0).normal(0, 20, (2, 400_000))
    x[:4], y[:4] = (0, 0, -1, 1), (0, 1, 0, -1)
    cos, sin, angle, noise = np.transpose(fast_maths(x, y))
    assert (
        max(abs(cos - np.cos(x)).max(), abs(sin - np.sin(x)).max()) < 1e-10
        and abs(angle - np.arctan2(y, x)).max() < 1e-8
    )
    assert [np.mean(noise**n) for n in (1, 2, 3, 4)] == pytest.approx([0, 1, 0, 3], abs=0.035)
    assert [np.mean(abs(noise) < z) for z in (0.6745, 1.645, 2.576)] == pytest.approx(
        [0.5, 0.9, 0.99], abs=0.004
    )


def test_a_steady_left_turn_goes_counter_clockwise_round_its_circle():
    world = World(load_scenario("landmarks", QUIET))
    state = world.start(0)
    for _ in range(10):
        state = world.step(state, (0.5, 0.25))
    assert state.pose == pytest.approx((2 * math.sin(0.5), 2 - 2 * math.cos(0.5), 0.5))


def test_a_landmark_on_the_left_has_a_positive_bearing_and_one_behind_is_unseen():
    exact = {"range_noise": 0, "bearing_noise": 0, "miss": 0}
    world = World(
        load_scenario("landmarks", QUIET | {"landmarks": [[-1, 0], [1, 1], [9, 0]], "sensors": exact})
    )
    seen = world.observe(world.start(0))
    assert seen.landmarks == (1,) and seen.sightings[0] == pytest.approx((math.sqrt(2), math.pi / 4))


def test_one_sighting_updates_the_prior_as_the_kalman_filter_does():
    """A landmark far along x: its range measures x, and its bearing y and the heading."""
    scenario = load_scenario(
        "landmarks", {"landmarks": [[100, 0]], "robot.start_noise": (0.2, 0), "filter.particles": 100_000}
    )
    summary = Tracker(scenario, 0, Observation(sightings=[(99.8, 0)], landmarks=[0])).belief(1).summary
    assert (summary.mean[0], summary.covariance[0][0]) == pytest.approx(
        (0.2 * 0.04 / 0.05, 0.04 * 0.01 / 0.05), rel=0.02
    )


def test_from_anywhere_one_sighting_leaves_a_ring_and_two_find_the_place():
    scenario = load_scenario("landmarks", {"filter.prior": "anywhere"})
    ring = Tracker(scenario, 0, Observation(sightings=[(2, 0.3)], landmarks=[5])).filter.particles
    radii = np.hypot(ring.x - 5.6, ring.y - 4.6)
    assert (radii.mean(), radii.std()) == pytest.approx((2.005, 0.1), abs=0.01)
    assert beliefscope.run(scenario, steps=60).last.values["position_error"] < 0.3


def test_the_filter_is_calibrated_and_the_tour_gets_round():
    result = beliefscope.calibrate("landmarks", episodes=20, particles=2000)
    assert 0.86 < result.coverage["90"] < 0.94 and 0.45 < result.coverage["50"] < 0.56
    assert beliefscope.run("landmarks").last.total_reward >= 4
