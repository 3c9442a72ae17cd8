"""Planted faults, and how the filter comes through them."""

import subprocess
import sys

import numpy as np
import pytest
from test_views import STYLE

import beliefscope
from beliefscope.belief.duckietown import Tracker
from beliefscope.belief.gridworld import Tracker as GridTracker
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.sim.duckietown.names import FEATURES
from beliefscope.sim.duckietown.world import World

HALVED = {
    "sensors": {
        "lane_offset_noise": 0.01,
        "lane_heading_noise": 0.03,
        "range_noise": 0.02,
        "bearing_noise": 0.04,
    }
}


def kinds(run):
    return {finding.kind for finding in run.findings}


@pytest.fixture(scope="module")
def kidnapped():
    return beliefscope.run("kidnapped", seed=5, steps=170)


def test_a_kidnapping_is_found_as_being_lost_and_the_filter_recovers(kidnapped):
    (lost,) = (finding for finding in kidnapped.findings if finding.kind == "lost")
    error = kidnapped.columns["position_error"]
    reseeds = [step for step, name in kidnapped.events if name == "reseeded"]
    assert (75, "kidnapped") in kidnapped.events and error[74] < 0.05 and error[75] > 0.5
    assert (
        lost.start == 75 <= min(reseeds)
        and error[-20:].max() < 0.1
        and "overconfident" not in kinds(kidnapped)
    )
    assert np.hypot(*np.diff(frame(kidnapped, 16, STYLE).find("trail")[0].points, axis=0).T).max() < 0.1


def test_the_kidnapping_is_part_of_the_world(kidnapped):
    actions = kidnapped.actions[1:]
    other = beliefscope.run(
        kidnapped.path, policy=lambda p: actions[p.step], particles=20, overrides={"filter.reseed": False}
    )
    assert other[-1].latent.truth == kidnapped[-1].latent.truth and "reseeded" not in dict(
        map(reversed, other.events)
    )
    with pytest.raises(beliefscope.InputError, match="min_distance"):
        beliefscope.run("kidnapped", particles=9, overrides={"kidnap": {"decision": 1, "min_distance": 50}})


def test_understated_noise_is_overconfidence_and_does_not_make_it_jump():
    runs = [beliefscope.run(seed=seed, overrides={"filter.assume": HALVED}) for seed in range(3)]
    assert all("overconfident" in kinds(run) and "lost" not in kinds(run) for run in runs)


@pytest.mark.parametrize("changes", [{"filter.particles": 30}, {"filter.resample_below": 0}], ids=str)
def test_too_few_particles_or_no_resampling_is_depletion(changes):
    assert "depleted" in kinds(beliefscope.run(steps=60, overrides=changes))


def test_four_modes_are_a_split_and_no_fault(lost, village):
    assert [(finding.kind, finding.fault) for finding in lost.findings] == [("split", False)]
    assert "4 modes" in lost.findings[0].evidence and village.findings == []


def test_an_impossible_reading_is_survived_and_reported(short):
    tracker, world = Tracker(short.scenario, 1, short[0].observation.observation), World(short.scenario)
    for step in short[1:]:
        seen = step.observation.observation
        glitch = step.row.step == 3  # its log likelihood is about -1e4 for every particle
        tracker.update(
            world.command(step.row.action), seen.model_copy(update={"distance": 0.62}) if glitch else seen
        )
        belief = tracker.belief(500)
        assert tracker.events == ("unexplained", "reseeded") * glitch and (tracker.surprise > 9000) == glitch
        assert belief.particles["weight"].sum() == pytest.approx(1, abs=1e-4)
    assert belief.summary.modes[0].position == pytest.approx(step.latent.truth.position, abs=0.15)


def test_a_model_that_rules_the_readings_out_is_found_and_info_says_so(tmp_path):
    wrong = {"filter.assume": {"sensors.odometry_turn_noise": 0.005}, "sensors.odometry_turn_noise": 0.3}
    run = beliefscope.run(steps=12, particles=500, overrides=wrong, output=tmp_path / "a.mcap")
    found = next(finding for finding in run.findings if finding.kind == "unexplained")
    assert run.decisions == 12 and {"unexplained", "reseeded"} <= set(run[found.start].row.events)
    printed = subprocess.run(
        [sys.executable, "-m", "beliefscope", "info", run.path], capture_output=True, text=True
    )
    assert f"{found.sentence} {found.evidence}" in printed.stdout


@pytest.mark.parametrize("particles", [None, 500])
def test_on_the_grid_a_prey_that_jumps_is_unexplained_and_found_at_once(particles):
    run = beliefscope.run(
        "predator-prey", steps=1, particles=particles, overrides={"observations.params.radius": 20}
    )
    first = run[0].observation.observation
    far = max(
        set(np.ndindex(10, 10)) - set(run.scenario.map.obstacles),
        key=lambda c: np.hypot(*np.subtract(c, first.others[0].cell)),
    )
    tracker = GridTracker(run.scenario, 0, first)
    tracker.update(
        4, first.model_copy(update={"others": (first.others[0].model_copy(update={"cell": far}),)})
    )
    assert tracker.events == ("unexplained", "reseeded") and tracker.belief().heat[
        far[::-1]
    ] == pytest.approx(1)


def test_the_features_intervals_hold_the_truth_and_are_shown_beside_it(village):
    steps = [step for seed in range(8) for step in beliefscope.run(seed=seed, steps=80)]
    for k in range(3):  # lane offset, heading and speed
        held = [
            low <= step.latent.truth.projection.quantities[k] <= high
            for step in steps
            for low, high in [step.belief.belief.estimates.intervals[k]]
        ]
        assert 0.85 < np.mean(held) < 0.95, FEATURES[k]
    step = village[40]
    estimates, shown = step.belief.belief.estimates, frame(village, 8, STYLE, Layout(("features",))).find("d")
    numbers = [
        float(word.replace("−", "-")) for mark in shown for word in mark.text.split() if word[0] in "+−"
    ]
    wanted = (
        estimates.projection.quantities[0],
        *estimates.intervals[0],
        step.latent.truth.projection.quantities[0],
    )
    assert numbers == pytest.approx(wanted, abs=5e-4)
