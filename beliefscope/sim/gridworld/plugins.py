"""The names that a scenario may use for observations, rewards and actions: built in, or a user's own."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from beliefscope.errors import InputError

BUILDERS = ("local_only", "default", "absolute", "relative", "local_radius")
LOCAL_ONLY, DISTANCES, ABSOLUTE, RELATIVE, LOCAL_RADIUS = range(5)
BUILDER_PARAMS = ("radius", "include_agents", "include_obstacles", "include_walls", "distance_type")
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
    found = checked(moves, f"action space {name!r}", (len(moves), 2))
    pairs = [(int(dx), int(dy)) for dx, dy in found.clip(-1e6, 1e6)]
    if (0, 0) not in pairs or len(pairs) > MAX_ACTIONS or (found % 1).any():
        raise InputError(f"An action space has at most {MAX_ACTIONS} whole-cell moves, and one is (0, 0).")
    _register(ACTIONS, MOVES, name, pairs)


def own_builder(name: str, params: dict[str, Any]) -> Callable[[Snapshot, int], Any] | None:
    """A user's observation builder, given its parameters; None for a built-in one."""
    if name not in OBSERVATIONS:
        return None
    signature = inspect.signature(OBSERVATIONS[name])
    # A scenario that is inherited often sets a built-in builder's parameters, which this one may not want.
    params = {
        key: value
        for key, value in params.items()
        if key in signature.parameters or key not in BUILDER_PARAMS
    }
    try:
        signature.bind(None, 0, **params)
    except TypeError as error:
        raise InputError(f"observations.params: do not suit {name}{signature}: {error}.") from None
    return partial(OBSERVATIONS[name], **params)


def checked(value: Any, part: str, shape: tuple[int, ...] | None) -> np.ndarray:
    """What a user's own part gave, as finite numbers. A silent NaN would spoil a whole training run."""
    with suppress(TypeError, ValueError):
        numbers = np.array(value, float)
        if np.isfinite(numbers).all() and numbers.shape == (shape or numbers.shape):
            return numbers
    wanted = f" of shape {shape}" if shape else ""
    raise InputError(f"Your {part} should give finite numbers{wanted}, not {reprlib.repr(value)}.")
