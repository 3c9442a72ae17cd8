"""A driver with no memory, for kernels: the default policy of a search, and the teacher of a learner."""

from beliefscope.jit import kernel
from beliefscope.sim.duckietown.names import BRAKE, SPEED_GAIN, TURN_GAIN
from beliefscope.sim.records import Record

HEADING_GAIN, OFFSET_GAIN, DAMPING, BEND_SHARE = 3.0, 9.0, 0.25, 0.4
STOP_AT = 0.25  # m from the line


@kernel
def rule_of_thumb(rules: Record, robot: Record, out: Record) -> tuple[float, float, int]:
    """Follow the lane, and brake for a crossing duck or a stop. Returns v, omega, and the nearest action's
    number."""
    if out["duck"] >= 3 or (not robot["sigma_stop"] and out["d_stop"] <= min(STOP_AT, rules["stop_zone"])):
        return 0.0, 0.0, BRAKE
    full_lock = TURN_GAIN * rules["wheel_base"] * rules["w0"]
    wanted = HEADING_GAIN * out["phi"] + OFFSET_GAIN * out["d"] - DAMPING * robot["w"]
    slow = abs(wanted) > 1.2 * full_lock
    v = rules["v_slow"] if slow else rules["v_fast"]
    lock = min(1.0, max(-1.0, (wanted + BEND_SHARE * out["kappa"] * SPEED_GAIN * v) / full_lock))
    return v, lock * rules["w0"], 3 * slow + 1 - (lock > 0.4) + (lock < -0.4)
