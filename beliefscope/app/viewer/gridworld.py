"""What the window lets a user do on the grid."""

from beliefscope.app.viewer.hand import Stick
from beliefscope.sim.gridworld.plugins import MOVES
from beliefscope.sim.gridworld.scenario import Settings

POLICIES = "hunter", "flee", "random", "mcts", "pomcpow"  # named here, since `agents` takes Numba to import
TURNS = True
DRIVING = "arrows or W A S D move a step, and Enter stays put"


def knobs(settings: Settings) -> dict[str, tuple[str, float]]:
    local = settings.observations.type == "local_radius"
    return {"observations.params.radius": ("View radius (cells)", 1)} if local else {}


def subjects(settings: Settings) -> tuple[str, ...]:
    return settings.names


def action_names(settings: Settings) -> tuple[str, ...]:
    return tuple(MOVES[settings.actions.type])


def steer(settings: Settings, stick: Stick | None) -> str | None:
    """The move that best matches the stick. The world waits while there is none, or two match equally."""
    if stick is None:
        return None
    moves = MOVES[settings.actions.type].items()
    scores = [(x * stick.right - y * stick.up, name) for name, (x, y) in moves]
    (best, name), (second, _) = sorted(scores, reverse=True)[:2]
    return "stay" if stick == (0, 0) else name if best > second else None
