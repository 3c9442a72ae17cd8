"""The names that a scenario may use for observations, rewards and actions: built in, or a user's own."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from beliefscope.errors import InputError

BUILDERS = ("local_only", "default", "absolute", "relative", "local_radius")
LOCAL_ONLY, DISTANCES, ABSOLUTE, RELATIVE, LOCAL_RADIUS = range(5)
TERMS = ("base", "predator_distance", "survival")
BASE, PREDATOR_DISTANCE, SURVIVAL = range(3)
MAX_ACTIONS = MAX_TERMS = 32

_STRAIGHT = {"right": (1, 0), "down": (0, 1), "left": (-1, 0), "up": (0, -1), "stay": (0, 0)}
_DIAGONAL = {
    "down_right": (1, 1),
    "down_left": (-1, 1),
    "up_left": (-1, -1),
    "up_right": (1, -1),
    "stay": (0, 0),
}
MOVES = {"discrete_5": _STRAIGHT, "speed_discrete_5": _STRAIGHT, "cross": _DIAGONAL}

OBSERVATIONS: dict[str, Callable[..., Any]] = {}
REWARDS: dict[str, Callable[["Snapshot"], Any]] = {}
ACTIONS: dict[str, list[tuple[int, int]]] = {}


class Snapshot(NamedTuple):
    """The true state. Agents are in the order of `names`: predators, then prey."""

    names: tuple[str, ...]
    size: int
    obstacles: np.ndarray  # (obstacles, 2)
    positions: np.ndarray  # (agents, 2)
    captured: np.ndarray
    stamina: np.ndarray  # what is left after the whole step
    ticks: int


def _register(table: dict[str, Any], built_in: Any, name: str, value: Any) -> None:
    if name in built_in:
        raise InputError(f"{name!r} is built in. Choose another name.")
    table[name] = value


def register_observation(name: str, build: Callable[..., Any]) -> None:
    """`build(snapshot, agent_number, **observations.params)` returns that agent's vector."""
    _register(OBSERVATIONS, BUILDERS, name, build)


def register_reward(name: str, reward: Callable[[Snapshot], Any]) -> None:
    """`reward(snapshot)` returns a number for each agent, after each tick. Its weight is applied for it."""
    _register(REWARDS, TERMS, name, reward)


def register_actions(name: str, moves: Sequence[tuple[int, int]]) -> None:
    """Action k moves by `moves[k]`, a pair (dx, dy), on each tick. One of them must be (0, 0), to stay."""
    pairs = [(int(dx), int(dy)) for dx, dy in moves]
    if (0, 0) not in pairs or len(pairs) > MAX_ACTIONS:
        raise InputError(f"An action space has at most {MAX_ACTIONS} moves, and one of them is (0, 0).")
    _register(ACTIONS, MOVES, name, pairs)
