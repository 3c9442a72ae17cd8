import math
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from helpers import street, thing
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

import beliefscope
from beliefscope.belief.duckietown import Tracker
from beliefscope.belief.particles import Binding, ParticleFilter, draw_all, move_all, normalise, systematic
from beliefscope.jit import kernel
from beliefscope.sim.duckietown.records import Detection, LaneReading, Observation
from beliefscope.sim.duckietown.scenario import Sensors
from beliefscope.sim.random import normals


class Walkers(NamedTuple):
    """Another world: x' = x + action + noise, seen with noise. Its exact belief is the Kalman filter's."""

    x: np.ndarray


@kernel
def draw_walker(noise, walkers, i, seen, key):
    walkers.x[i] = normals(key, 0)[0]
    return -0.5 * ((seen - walkers.x[i]) / noise[1]) ** 2


@kernel
def move_walker(noise, walkers, i, action, seen, key):
    walkers.x[i] += action + noise[0] * normals(key, 0)[1]
    return -0.5 * ((seen - walkers.x[i]) / noise[1]) ** 2


@njit(parallel=True)
def draw_walkers(noise, walkers, log_weights, seen, key, numbers):
    draw_all(draw_walker, noise, walkers, log_weights, seen, key, numbers)


@njit(parallel=True)
def move_walkers(noise, walkers, log_weights, action, seen, key):
    move_all(move_walker, noise, walkers, log_weights, action, seen, key)


WALKING = Binding(np.array([0.3, 0.5]), lambda count: Walkers(np.empty(count)), draw_walkers, move_walkers)


def test_the_shared_filter_matches_kalman_in_another_world():
    rng = np.random.default_rng(0)
    x, mean, variance, cloud = 0.5, 0.0, 1.0, None
    for _ in range(30):
        if cloud:
            x, mean, variance = x + 0.2 + rng.normal(0, 0.3), mean + 0.2, variance + 0.3**2
        seen, gain = x + rng.normal(0, 0.5), variance / (variance + 0.5**2)
        mean, variance = mean + gain * (seen - mean), (1 - gain) * variance
        if cloud:
            cloud.update(0.2, seen)
        else:
            cloud = ParticleFilter(WALKING, 100_000, 0.5, 1, seen)
        assert cloud.weights @ cloud.particles.x == pytest.approx(mean, abs=0.01)
        assert cloud.weights @ (cloud.particles.x - mean) ** 2 == pytest.approx(variance, rel=0.05)


@pytest.mark.parametrize(("threshold", "resamples"), [(0.01, False), (0.99, True)])
def test_it_resamples_only_when_the_effective_size_is_low(threshold, resamples):
    cloud = ParticleFilter(WALKING, 1000, threshold, 1, 0.0)
    cloud.update(0.0, 0.5)
    cloud.update(0.0, 0.5)
    last_only = normalise(-0.5 * ((0.5 - cloud.particles.x) / 0.5) ** 2)
    assert np.allclose(cloud.weights, last_only) == resamples


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(-40, 0), min_size=1, max_size=40), st.integers(1, 300), st.integers(0, 2**62))
def test_systematic_resampling_gives_each_particle_its_share_to_within_one(log_weights, count, key):
    weights = normalise(np.array(log_weights))
    copies = np.bincount(systematic(weights, count, key), minlength=len(weights))
    assert np.abs(copies - count * weights).max() < 1 + 1e-9


def test_tiny_log_weights_normalise():
    assert normalise(np.array([-1e4, -1e4 + math.log(3)])) == pytest.approx([0.25, 0.75])


def still(*detections):
    return Observation(lane=LaneReading(offset=0, heading=0), distance=0, turn=0, detections=detections)


def test_not_seeing_a_sign_is_evidence_by_bayes_rule(tmp_path):
    """Eastbound on a street 8 m long, the sign is in view from a stretch of known length."""
    limits = {
        "accept_start_angle_deg": 0.1,
        "spawn_route_direction": "clockwise",
        "spawn_route_center": [4, -1e5],
    }
    sections = {"environment": limits, "filter": {"prior": "anywhere", "particles": 50_000}}
    scenario = street(tmp_path, thing("sign_stop", 5, 1.1), sensors={"miss": 0.3}, **sections)
    x = Tracker(scenario, 0, still()).filter.particles.robots["x"]
    in_view, out_of_view = np.mean((x > 3.9) & (x < 4.4)), np.mean((x > 1) & (x < 3.5)) / 5
    assert in_view / out_of_view == pytest.approx(0.3, abs=0.04)


def test_a_detection_narrows_the_belief_to_the_sensors_noise(tmp_path):
    sections = {
        "filter": {"prior": "anywhere", "particles": 20_000},
        "environment": {"accept_start_angle_deg": 10},
    }
    scenario = street(tmp_path, thing("sign_stop", 5, 0.7), sensors={"false_alarms": 0.001}, **sections)
    seen = still(Detection(kind="stop_sign", range=0.8, bearing=0))
    x = Tracker(scenario, 0, seen).filter.particles.robots["x"]
    eastbound = x[abs(x - 4.134) < 0.2]
    assert (eastbound.mean(), eastbound.std()) == pytest.approx((5 - 0.8 - 0.066, 0.04), abs=0.004)


def test_the_belief_about_an_unseen_duck_follows_its_rules(tmp_path):
    """A robot stands in the duck's trigger zone and cannot see it. After n decisions it has started with
    probability 1 - (1 - p)^n."""
    sections = {
        "environment": {"user_tile_start": [1, 0], "spawn_position_bounds_xz": [1.2, 1.25, 0.65, 0.75]},
        "duck_controller": {"p_cross": 0.2},
        "sensors": {"max_range": 0.1},
        "filter": {"duck_surprise": 0, "particles": 20_000},
    }
    tracker = Tracker(street(tmp_path, thing("duckie", 2, 1.1, 90, height=0.08), **sections), 0, still())
    for n in (1, 2, 3):
        tracker.update(np.zeros((1, 3)), still())
        (duck,) = tracker.belief(10).estimates.ducks
        assert duck.crossing == pytest.approx(1 - 0.8**n, abs=0.015)
        assert duck.places[0].model_dump() == pytest.approx(
            {"x": 2, "z": 1.1, "probability": 0.8**n}, abs=0.015
        )


def test_four_modes_last_for_seconds_then_collapse_on_the_truth(lost):
    assert (lost.columns["modes"] == 4).sum() * lost.period >= 2
    assert lost.last.values["modes"] == 1 and lost.last.values["position_error"] < 0.05


def test_sensors_and_filter_never_alter_the_true_trajectory():
    def track(**options):
        run = beliefscope.run("blind-corner", seed=5, steps=60, policy_input="truth", **options)
        return [step.latent.truth for step in run]

    assert track(particles=1) == track(
        particles=700, overrides={"sensors.false_alarms": 3, "sensors.miss": 0.9}
    )


def test_results_do_not_depend_on_the_thread_count(tmp_path):
    for threads in "1", "3":
        command = [
            sys.executable,
            "-m",
            "beliefscope",
            "run",
            "lost-duckiebot",
            "--steps",
            "25",
            "-o",
            f"{threads}.mcap",
        ]
        subprocess.run(command, cwd=tmp_path, env={**os.environ, "NUMBA_NUM_THREADS": threads}, check=True)
    assert (tmp_path / "1.mcap").read_bytes() == (tmp_path / "3.mcap").read_bytes()


def test_a_million_particles_track_and_leave_a_labelled_sample():
    run = beliefscope.run("stop-and-duck", steps=3, particles=1_000_000)
    belief = run[3].belief.belief
    assert (belief.summary.particles, len(belief.particles), belief.sampled) == (1_000_000, 10_000, True)
    assert belief.summary.effective_size > 10_000 and run.last.values["position_error"] < 0.15


def test_a_cloud_too_large_for_memory_is_refused(tmp_path):
    ducks = [thing("duckie", k / 20, 3, height=0.08) for k in range(100)]
    with pytest.raises(beliefscope.InputError, match="GB on this map"):
        beliefscope.run(street(tmp_path, *ducks), particles=5_000_000)


def test_the_filter_can_assume_another_model():
    """Told that the lane sensor is useless, it keeps the prior: uniform over 0.1 m across the lane."""

    def spread(assume):
        run = beliefscope.run("stop-and-duck", steps=1, overrides={"filter.assume": assume})
        return run[0].belief.belief.particles["position"][:, 0].std()

    assert spread({"sensors.lane_offset_noise": 10}) == pytest.approx(0.1 / math.sqrt(12), rel=0.03)
    assert spread({}) < 0.021


def test_exact_sensors_and_a_world_without_slip_keep_the_filter_alive():
    names = [name for name in Sensors.model_fields if name.endswith("_noise")]
    exact = {f"sensors.{name}": 0 for name in (*names, "miss", "false_alarms", "lane_dropout")}
    run = beliefscope.run("stop-and-duck", steps=80, overrides={**exact, "actions.wheel_slip": 0})
    assert run.last.reason == "timeout" and run.last.values["position_error"] < 0.05
