"""A driving table that is fed from the truth, played without leaving Numba."""

from typing import Any

import numpy as np

from beliefscope.jit import entry
from beliefscope.sim.duckietown import names
from beliefscope.sim.duckietown.transition import step_all


@entry
def play(
    world: Any, state: Any, luck: Any, actions: np.ndarray, forced: int, stop: int
) -> tuple[int, float, float]:
    """Take the first `forced` of `actions`, then fill in the rest from the table, until an event in `stop`.
    Returns how many were taken, their reward and the distance travelled."""
    (model, commands, best, no_path), (bodies, outcomes) = world, state
    total, distance, out = 0.0, 0.0, outcomes[0]
    for n in range(len(actions)):
        if n >= forced:
            i = out["index"]
            actions[n] = best[i[0], i[1], i[2], i[3], i[4], i[5], i[6]]
        step_all(model, bodies, commands[actions[n] : actions[n] + 1], luck, no_path, outcomes)
        total, distance = total + out["reward"][-1], distance + bodies.robots[0]["travelled"]
        if out["events"] & (stop | names.TERMINAL | names.TIMEOUT):
            return n + 1, total, distance
    return len(actions), total, distance
