"""Times gym-duckietown. It runs in that package's own environment (Python 3.9), under an X display."""

import json
import logging
import sys
import time

logging.disable(logging.CRITICAL)

import numpy as np  # noqa: E402
from gym_duckietown.simulator import Simulator  # noqa: E402

sim = Simulator(map_name="small_loop", domain_rand=False, frame_skip=6, seed=0, accept_start_angle_deg=10)
sim.reset()
if "first-frame" in sys.argv:
    sys.exit()
if "camera" in sys.argv:
    start = time.perf_counter()
    for _ in range(300):
        sim.render_obs()
    print(json.dumps(300 / (time.perf_counter() - start)))
    sys.exit()

spent, decisions = 0.0, 0
while spent < 4:
    start = time.perf_counter()
    for _ in range(6):  # a decision as DuckieMDP takes it: six ticks and the checks, with nothing rendered
        sim.update_physics(np.array([0.17, 0.17]))
    done = sim._compute_done_reward().done
    spent, decisions = spent + time.perf_counter() - start, decisions + 1
    if done:
        sim.reset()
print(json.dumps(decisions / spent))
