"""What the window lets a user do in Duckietown."""

from typing import Any

from beliefscope.app.viewer.hand import DEAD_ZONE, Stick
from beliefscope.sim.duckietown.names import ACTIONS
from beliefscope.sim.duckietown.scenario import Settings

# Named here, since `agents` takes Numba to import.
POLICIES = (
    "teacher",
    "hasty",
    "random",
    "table",
    "mcts",
    "mcts-dpw",
    "pomcpow",
)
TURNS = False
DRIVING = "hold ↑ or W to go, ← → or A D to turn, and Shift to go slowly"


def knobs(settings: Settings) -> dict[str, tuple[str, float]]:
    """For each setting in the scenario panel, its label and its step."""
    return {
        "sensors.lane_offset_noise": ("Lane noise (m)", 0.01),
        "sensors.lane_heading_noise": ("Heading noise (rad)", 0.02),
        "sensors.range_noise": ("Range noise (m)", 0.02),
        "sensors.bearing_noise": ("Bearing noise (rad)", 0.02),
        "sensors.miss": ("Chance of a miss", 0.1),
    }


def subjects(settings: Settings) -> tuple[str, ...]:
    return ()


def action_names(settings: Settings) -> tuple[str, ...]:
    return ACTIONS


def steer(settings: Settings, stick: Stick | None) -> Any:
    """Left alone, the robot brakes."""
    limits = settings.actions
    if stick is None or stick == (0, 0) or stick.up < -DEAD_ZONE:
        return (0.0, 0.0) if settings.continuous else "brake"
    if settings.continuous:
        return max(limits.v_fast * stick.up, limits.v_slow * abs(stick.right)), -limits.w0 * stick.right
    return ACTIONS[3 * (stick.up < 0.6) + 1 + (stick.right > 0.35) - (stick.right < -0.35)]
