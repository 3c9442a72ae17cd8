import math

import numpy as np
import pytest
from helpers import street, thing

from beliefscope.sim.duckietown.world import World

CLEAN = {"miss": 0, "false_alarms": 0}


def readings(scenario, pose, count=3000):
    world = World(scenario)
    return [world.observe(world.state_at(*pose, seed=seed)) for seed in range(count)]


def assert_gaussian(values, mean, deviation):
    assert np.mean(values) == pytest.approx(mean, abs=4 * deviation / math.sqrt(len(values)))
    assert np.std(values) == pytest.approx(deviation, rel=0.06)


def test_lane_readings_have_the_stated_noise_and_dropouts(tmp_path):
    seen = readings(street(tmp_path, sensors={"lane_dropout": 0.2}), (1, 0.75, 0.1))
    lanes = [observation.lane for observation in seen if observation.lane]
    assert len(lanes) / len(seen) == pytest.approx(0.8, abs=0.03)
    assert_gaussian([lane.offset for lane in lanes], 0.05, 0.02)
    assert_gaussian([lane.heading for lane in lanes], -0.1, 0.06)
    assert_gaussian([observation.distance for observation in seen], 0, 0.004)


def test_there_is_no_lane_reading_off_the_road(tmp_path):
    assert not any(observation.lane for observation in readings(street(tmp_path), (1, 1.2, 0), 50))


def test_detections_have_the_stated_noise_misses_and_false_alarms(tmp_path):
    sign = thing("sign_stop", 1.066 + 0.4, 0.7 - 0.3)
    found = [
        d
        for o in readings(street(tmp_path, sign, sensors={"false_alarms": 0}), (1, 0.7, 0))
        for d in o.detections
    ]
    assert len(found) / 3000 == pytest.approx(0.9, abs=0.02)
    assert {detection.kind for detection in found} == {"stop_sign"}
    assert_gaussian([detection.range for detection in found], 0.5, 0.04)
    assert_gaussian([detection.bearing for detection in found], math.atan2(0.3, 0.4), 0.08)
    empty = readings(street(tmp_path, sensors={"false_alarms": 0.5}), (1, 0.7, 0))
    assert np.mean([len(observation.detections) for observation in empty]) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("at", "others", "sections", "seen"),
    [
        ((2.2, 0.7), [], {}, True),
        ((2.3, 0.7), [], {}, False),  # out of range
        ((1.366, 0.4), [], {}, True),  # 45 degrees
        ((1.35, 0.4), [], {}, False),
        ((2, 0.7), [thing("cone", 1.5, 0.7, height=0.08)], {}, False),
        ((2, 0.7), [thing("cone", 1.5, 0.74, height=0.08)], {}, True),
        ((2, 0.7), [thing("cone", 2.2, 0.7, height=0.08)], {}, True),
        ((2, 0.7), [thing("duckiebot", 1.5, 0.7, static=False)], {}, False),
        ((2, 0.7), [], {"duck_controller": {"spawn_on_ego_proximity": True}}, False),
    ],
)
def test_when_a_duck_can_be_seen(tmp_path, at, others, sections, seen):
    scenario = street(tmp_path, thing("duckie", *at, height=0.08), *others, sensors=CLEAN, **sections)
    assert [d.kind for d in readings(scenario, (1, 0.7, 0), 1)[0].detections] == ["duck"] * seen
