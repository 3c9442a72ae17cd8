"""The five observation builders: writing PPAGE's vectors, and reading one back as an Observation."""

import math
from typing import Any

import numpy as np

from beliefscope.jit import kernel
from beliefscope.sim.gridworld.plugins import ABSOLUTE, DISTANCES, LOCAL_ONLY, LOCAL_RADIUS, RELATIVE
from beliefscope.sim.gridworld.records import Cell, Observation, Sighting
from beliefscope.sim.records import Record


def width(builder: int, agents: int, obstacles: int) -> int:
    located = 6 * agents + 3 * obstacles
    return (2, agents + 1 + obstacles, located, located + 4, 3 + 5 * agents + 4 * obstacles)[builder]


@kernel
def _distance(manhattan: bool, dx: int, dy: int) -> float:
    return abs(dx) + abs(dy) if manhattan else math.sqrt(dx * dx + dy * dy)


@kernel
def _distances(
    roster: np.ndarray, agents: np.ndarray, obstacles: np.ndarray, me: int, out: np.ndarray
) -> None:
    x, y, at = agents[me]["x"], agents[me]["y"], 2
    for place in range(len(agents)):
        k = roster[place]["by_name"]
        if k != me:
            out[at] = math.floor(_distance(False, agents[k]["x"] - x, agents[k]["y"] - y))
            at += 1
    for k in range(len(obstacles)):
        out[at + k] = math.floor(_distance(False, obstacles[k, 0] - x, obstacles[k, 1] - y))


@kernel
def _located(
    rules: Record, roster: np.ndarray, agents: np.ndarray, obstacles: np.ndarray, me: int, out: np.ndarray
) -> None:
    """`absolute`, and `relative`, which differs by its origin and the walls."""
    x, y, at = agents[me]["x"], agents[me]["y"], 6
    origin_x, origin_y = x * (rules["builder"] == RELATIVE), y * (rules["builder"] == RELATIVE)
    out[0], out[1], out[4], out[5] = x - origin_x, y - origin_y, roster[me]["index"], roster[me]["speed"]
    out[2] = out[3] = roster[me]["is_prey"]
    for place in range(len(agents) * rules["with_agents"]):
        k = roster[place]["by_name"]
        if k != me:
            out[at], out[at + 1] = agents[k]["x"] - origin_x, agents[k]["y"] - origin_y
            out[at + 2] = _distance(rules["manhattan"], agents[k]["x"] - x, agents[k]["y"] - y)
            out[at + 3] = roster[k]["is_prey"]
            out[at + 4] = roster[k]["is_prey"]
            out[at + 5] = roster[k]["index"]
            at += 6
    for k in range(len(obstacles) * rules["with_obstacles"]):
        at = 6 * len(agents) + 3 * k
        out[at], out[at + 1] = obstacles[k, 0] - origin_x, obstacles[k, 1] - origin_y
        out[at + 2] = _distance(rules["manhattan"], obstacles[k, 0] - x, obstacles[k, 1] - y)
    if rules["builder"] == RELATIVE and rules["with_walls"]:
        out[-4], out[-3], out[-2], out[-1] = x, rules["size"] - 1 - x, y, rules["size"] - 1 - y


@kernel
def _slot(out: np.ndarray, at: int, dx: int, dy: int) -> None:
    out[at], out[at + 1], out[at + 2], out[at + 3] = 1, dx, dy, abs(dx) + abs(dy)


@kernel
def _every_slot(obstacles: np.ndarray, x: int, y: int, radius: int, out: np.ndarray) -> None:
    """Written with no branch and in float32, so that it vectorises."""
    at_x, at_y, limit = np.float32(x), np.float32(y), np.float32(radius)
    for k in range(len(obstacles)):
        dx, dy = np.float32(obstacles.flat[2 * k]) - at_x, np.float32(obstacles.flat[2 * k + 1]) - at_y
        distance, zero = abs(dx) + abs(dy), np.float32(0)
        seen = distance <= limit
        out[4 * k], out[4 * k + 1] = np.float32(1) if seen else zero, dx if seen else zero
        out[4 * k + 2], out[4 * k + 3] = dy if seen else zero, distance if seen else zero


@kernel
def _nearby(
    rules: Record, roster: np.ndarray, agents: np.ndarray, board: Record, me: int, out: np.ndarray
) -> None:
    obstacles, obstacle_at = board
    x, y, radius, first = agents[me]["x"], agents[me]["y"], rules["radius"], 3 + 5 * len(agents)
    out[2] = radius
    for place in range(len(agents) * rules["with_agents"]):
        k = roster[place]["by_name"]
        dx, dy = agents[k]["x"] - x, agents[k]["y"] - y
        if k != me and abs(dx) + abs(dy) <= radius:
            _slot(out, 3 + 5 * place, dx, dy)
            out[7 + 5 * place] = roster[k]["is_prey"]
    if not rules["with_obstacles"]:
        return
    # Whichever is fewer: the obstacles, or the cells in view.
    if len(obstacles) <= 2 * radius * (radius + 1):
        _every_slot(obstacles, x, y, radius, out[first:])
        return
    for row in range(max(0, y - radius), min(rules["size"], y + radius + 1)):
        reach = radius - abs(row - y)
        for column in range(max(0, x - reach), min(rules["size"], x + reach + 1)):
            if obstacle_at[row, column] >= 0:
                _slot(out, first + 4 * obstacle_at[row, column], column - x, row - y)


@kernel
def encode(rules: Record, roster: np.ndarray, agents: np.ndarray, board: Record, out: np.ndarray) -> None:
    """Every agent's vector, into zeros. `board` is one state's (obstacles, obstacle_at)."""
    for me in range(len(agents)):
        vector = out[me]
        vector[0], vector[1] = agents[me]["x"], agents[me]["y"]
        if rules["builder"] == LOCAL_RADIUS:
            _nearby(rules, roster, agents, board, me, vector)
        elif rules["builder"] == DISTANCES:
            _distances(roster, agents, board[0], me, vector)
        elif rules["builder"] != LOCAL_ONLY:
            _located(rules, roster, agents, board[0], me, vector)


def decode(rules: Record, names: tuple[str, ...], name: str, cell: Cell, vector: np.ndarray) -> Observation:
    """What a vector says. Beliefs are made from this, so they cannot know more than PPAGE's agents are told,
    besides their own cell."""
    builder, count, numbers = rules["builder"], len(names), vector.astype(int)
    others = sorted(set(names) - {name})
    found: dict[str, dict[str, Any]] = {}
    obstacles: Any = np.empty((0, 2), int)
    if builder == DISTANCES:
        found = {other: {"distance": d} for other, d in zip(others, numbers[2:].tolist(), strict=False)}
    elif builder == LOCAL_RADIUS:
        slots, rest = numbers[3 : 3 + 5 * count].reshape(-1, 5), numbers[3 + 5 * count :].reshape(-1, 4)
        found = {
            n: {"cell": (s[1:3] + cell).tolist()} for n, s in zip(sorted(names), slots, strict=True) if s[0]
        }
        obstacles = rest[rest[:, 0] == 1, 1:3] + cell
    elif builder != LOCAL_ONLY:
        origin, end = ((0, 0), None) if builder == ABSOLUTE else (cell, -4)
        if rules["with_agents"]:
            cells = (numbers[6 : 6 * count].reshape(-1, 6)[:, :2] + origin).tolist()
            found = {other: {"cell": at} for other, at in zip(others, cells, strict=True)}
        if rules["with_obstacles"]:
            obstacles = numbers[6 * count : end].reshape(-1, 3)[:, :2] + origin
    sightings = tuple(Sighting(name=other, **found.get(other, {})) for other in names if other != name)
    return Observation(name=name, cell=cell, others=sightings, obstacles=obstacles.tolist(), vector=vector)
