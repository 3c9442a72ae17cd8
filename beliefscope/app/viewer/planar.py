"""What the window lets a user do in the planar world."""

from beliefscope.app.viewer.hand import Stick
from beliefscope.sim.planar.records import ACTIONS
from beliefscope.sim.planar.scenario import Settings

POLICIES = "tour", "random"  # named here, since `agents` takes Numba to import
TURNS = False
DRIVING = "hold ↑ or W to go, ← → or A D to turn, and Shift to go slowly"


def knobs(settings: Settings) -> dict[str, tuple[str, float]]:
    return {
        "sensors.range_noise": ("Range noise (m)", 0.05),
        "sensors.bearing_noise": ("Bearing noise (rad)", 0.02),
        "sensors.max_range": ("Sensor range (m)", 0.5),
        "sensors.miss": ("Chance of a miss", 0.1),
    }


def subjects(settings: Settings) -> tuple[str, ...]:
    return ()


def action_names(settings: Settings) -> tuple[str, ...]:
    return tuple(ACTIONS)


def steer(settings: Settings, stick: Stick | None) -> tuple[float, float]:
    right, up = stick or (0, 0)
    return settings.robot.speed * up, -settings.robot.turn_rate * right
