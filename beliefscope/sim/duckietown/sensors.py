"""The sensors: what they return from a state, and how likely a reading is from a state."""

import math

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown.collision import hidden, pose_of
from beliefscope.sim.duckietown.geometry import CAMERA_AHEAD
from beliefscope.sim.duckietown.lanes import forward, lane_pose
from beliefscope.sim.duckietown.model import Model, States
from beliefscope.sim.duckietown.motion import wrap
from beliefscope.sim.duckietown.names import DETECTABLE
from beliefscope.sim.duckietown.records import Detection, LaneReading, Observation
from beliefscope.sim.duckietown.scenario import Sensors
from beliefscope.sim.records import Record

# The log likelihood of a lane reading from off the road: finite, so that no reading empties a belief.
NO_LANE = -30.0


@kernel
def sight(
    model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float, k: int
) -> tuple[float, float, float]:
    """Object k's range from the camera and its position (ahead, left). The range is -1 if it is unseen."""
    rules = model.rules[0]
    x, z = robot["x"] + CAMERA_AHEAD * fx, robot["z"] + CAMERA_AHEAD * fz
    its_x, its_z, _, _ = pose_of(model, movers, k)
    dx, dz = its_x - x, its_z - z
    distance, ahead = math.sqrt(dx * dx + dz * dz), dx * fx + dz * fz
    seen = (
        distance <= rules["max_range"]
        and ahead >= distance * rules["cos_half_view"]
        and (k >= len(movers) or movers[k]["shown"])
        and not (rules["occlusion"] != 0 and hidden(model, movers, x, z, dx, dz))
    )
    return distance if seen else -1.0, ahead, dx * fz - dz * fx


@entry
def _look(model: Model, state: States, sights: np.ndarray) -> tuple[bool, float, float]:
    """Noise-free readings of one state: fills in `sights` for each object, and returns the lane pose."""
    robot = state.robots[0]
    fx, fz = forward(robot["heading"])
    for k in range(len(sights)):
        sights[k, 0], sights[k, 1], sights[k, 2] = sight(model, robot, state.movers[0], fx, fz, k)
    on_road, dist, angle, _, _ = lane_pose(model, robot["x"], robot["z"], fx, fz)
    return on_road, dist, angle


def observe(model: Model, sensors: Sensors, state: States, rng: np.random.Generator) -> Observation:
    labels = model.things["label"]
    sights = np.empty((len(labels), 3))
    on_road, dist, angle = _look(model, state, sights)
    noise, dropped = rng.normal(size=4).tolist(), rng.random() < sensors.lane_dropout
    lane = LaneReading(
        offset=dist + sensors.lane_offset_noise * noise[0],
        heading=angle + sensors.lane_heading_noise * noise[1],
    )
    found = []
    for label, (distance, ahead, left) in zip(labels.tolist(), sights.tolist(), strict=True):
        if label >= 0 and distance >= 0 and rng.random() >= sensors.miss:
            bearing = rng.normal(math.atan2(left, ahead), sensors.bearing_noise)
            found.append((bearing, max(0.0, rng.normal(distance, sensors.range_noise)), label))
    for _ in range(rng.poisson(sensors.false_alarms)):
        bearing, distance = rng.uniform(-1, 1) * sensors.half_view, rng.uniform(0, sensors.max_range)
        found.append((bearing, distance, int(rng.integers(len(DETECTABLE)))))
    return Observation(
        lane=lane if on_road and not dropped else None,
        distance=state.robots["travelled"][0] + sensors.odometry_distance_noise * noise[2],
        turn=state.robots["turned"][0] + sensors.odometry_turn_noise * noise[3],
        # By bearing, so that the order does not tell which object is which, or which is false.
        detections=tuple(Detection(kind=DETECTABLE[k], range=r, bearing=b) for b, r, k in sorted(found)),
    )


def pack(observation: Observation) -> np.ndarray:
    """An observation as kernels take it. Rows: (lane seen, offset, heading), (distance, turn, 0), then
    (label, range, bearing) for each detection."""
    lane = observation.lane
    rows = [
        (1, lane.offset, lane.heading) if lane else (0, 0, 0),
        (observation.distance, observation.turn, 0),
    ]
    return np.array(
        rows + [(DETECTABLE.index(d.kind), d.range, d.bearing) for d in observation.detections], float
    )


@kernel
def _log_gauss(error: float, noise: float) -> float:
    return -0.5 * (error / noise) * (error / noise)


@entry
def _detector(rules: Record) -> tuple[float, float]:
    """The density of false alarms, and that of a perfect detection divided by the chance of a miss."""
    clutter = rules["false_alarms"] / (len(DETECTABLE) * rules["max_range"] * 2 * rules["half_view"])
    peak = (1 - rules["miss"]) / rules["miss"] / (2 * math.pi * rules["range_noise"] * rules["bearing_noise"])
    return clutter, peak


def expected_fit(rules: Record, seen: np.ndarray) -> tuple[float, float, float]:
    """A perfect fit's log likelihood; the mean and spread of the truth's shortfall from it. Each Gaussian
    reading costs half a nat on average, and each false alarm what a detection would have earned."""
    (clutter, peak), count, alarms = _detector(rules), len(seen) - 2, rules["false_alarms"]
    perfect = math.log(max(clutter, peak * rules["miss"]))
    cost = perfect - math.log(clutter)
    return count * perfect, 3 + count + cost * alarms, math.sqrt(4 + count + cost**2 * alarms)


@kernel
def _log_detections(
    model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float, seen: np.ndarray
) -> float:
    """Each object in view costs a miss; each detection is a false alarm, or redeems an object's miss.

    This sums over associations, except that it lets two detections claim the same object.
    """
    rules, total = model.rules[0], 0.0
    for k in range(len(model.things)):
        if model.things[k]["label"] >= 0 and sight(model, robot, movers, fx, fz, k)[0] >= 0:
            total += math.log(rules["miss"])
    clutter, peak = _detector(rules)
    for n in range(2, len(seen)):
        density = clutter
        for k in range(len(model.things)):
            if model.things[k]["label"] == seen[n, 0]:
                distance, ahead, left = sight(model, robot, movers, fx, fz, k)
                if distance >= 0:
                    off_bearing = _log_gauss(
                        wrap(seen[n, 2] - math.atan2(left, ahead)), rules["bearing_noise"]
                    )
                    density += peak * math.exp(
                        off_bearing + _log_gauss(seen[n, 1] - distance, rules["range_noise"])
                    )
        total += math.log(density)
    return total


@kernel
def log_likelihood(
    model: Model, robot: Record, movers: np.ndarray, fx: float, fz: float, seen: np.ndarray
) -> float:
    """Of a packed observation, up to a constant that is the same for every state."""
    rules = model.rules[0]
    total = _log_gauss(seen[1, 0] - robot["travelled"], rules["odometry_distance_noise"])
    total += _log_gauss(seen[1, 1] - robot["turned"], rules["odometry_turn_noise"])
    on_road, dist, angle, _, _ = lane_pose(model, robot["x"], robot["z"], fx, fz)
    if seen[0, 0] == 0:
        total += math.log(rules["lane_dropout"]) if on_road else 0.0
    elif on_road:
        fit = _log_gauss(seen[0, 1] - dist, rules["lane_offset_noise"])
        total += fit + _log_gauss(wrap(seen[0, 2] - angle), rules["lane_heading_noise"])
    else:
        total += NO_LANE
    return total + _log_detections(model, robot, movers, fx, fz, seen)
