"""Features for a policy fed from raw observations: each reading is believed as it stands.

There is no map, so the road ahead counts as straight and every stop sign as facing the robot.
"""

import math

import numpy as np

from beliefscope.jit import entry
from beliefscope.sim.duckietown import sensors
from beliefscope.sim.duckietown.geometry import CAMERA_AHEAD, LANE_WIDTH, TICK
from beliefscope.sim.duckietown.model import OUTCOME, ROBOT
from beliefscope.sim.duckietown.names import DUCK, STOP_SIGN
from beliefscope.sim.duckietown.projections import encode, note_duck, note_lane, note_stop_sign, track_stop
from beliefscope.sim.duckietown.records import Observation, Projection
from beliefscope.sim.duckietown.world import World, projection


@entry
def _read(all_rules: np.ndarray, memory: np.ndarray, seen: np.ndarray, outcomes: np.ndarray) -> None:
    rules, robot, out = all_rules[0], memory[0], outcomes[0]
    # Through a dropout, the last lane reading stands.
    dist, angle = (seen[0, 1], seen[0, 2]) if seen[0, 0] != 0 else (robot["last_dist"], robot["last_angle"])
    robot["speed"] = abs(seen[1, 0]) / (rules["frame_skip"] * TICK)
    note_lane(robot, out, True, dist, angle)
    lane = LANE_WIDTH * rules["tile_size"]
    for n in range(2, len(seen)):
        ahead = CAMERA_AHEAD * math.cos(angle) + seen[n, 1] * math.cos(angle - seen[n, 2])
        right = CAMERA_AHEAD * math.sin(angle) + seen[n, 1] * math.sin(angle - seen[n, 2])
        if seen[n, 0] == STOP_SIGN:
            note_stop_sign(rules, out, 0, ahead, right)
        elif seen[n, 0] == DUCK:  # one frame shows no motion, so a duck on the road counts as crossing
            note_duck(rules, out, (ahead, right), (0.0, 0.0), -1.5 * lane < right + dist < 0.5 * lane, True)
    if robot["ticks"] > 0:
        track_stop(rules, robot, out)
    robot["ticks"] += 1
    encode(rules, robot, out)


class FaceValue:
    """Call it with each observation of one episode, in order."""

    def __init__(self, world: World) -> None:
        self._rules, self._memory, self._outcome = world.model.rules, np.zeros(1, ROBOT), np.zeros(1, OUTCOME)

    def __call__(self, observation: Observation) -> Projection:
        _read(self._rules, self._memory, sensors.pack(observation), self._outcome)
        return projection(self._outcome)
