"""Getting about a known board, for policies and for the filter's model of them. Cells here are y size + x."""

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.gridworld.transition import shift

PURPOSE = 0.8  # how often a prey that sees a predator makes one of its best moves, and not a random one


@entry
def _fill(rules: np.ndarray, obstacle_at: np.ndarray, table: np.ndarray) -> None:
    size = len(obstacle_at)
    for cell in range(len(table)):
        for action in range(table.shape[1]):
            x, y = shift(rules[0], obstacle_at, cell % size, cell // size, action)
            table[cell, action] = y * size + x


def neighbours(rules: np.ndarray, blocked: np.ndarray) -> np.ndarray:
    """The cell that one tick of each action leads to, by [cell, action], from the world's own kernel."""
    table = np.empty((blocked.size, rules["actions"][0]), np.int32)
    _fill(rules, blocked.astype(np.int32) - 1, table)
    return table


@kernel
def apart(size: int, a: int, b: int) -> int:
    return abs(a % size - b % size) + abs(a // size - b // size)


@entry
def best_moves(table: np.ndarray, size: int, cell: int, others: np.ndarray, sign: int) -> int:
    """The actions, as bits, whose first tick ends furthest from the nearest of `others`; or with `sign` -1,
    closest to it."""
    best, bits = -(2**31), 0
    for action in range(table.shape[1]):
        nearest = 2 * size
        for other in others:
            nearest = min(nearest, apart(size, table[cell, action], other))
        if sign * nearest > best:
            best, bits = sign * nearest, 0
        bits |= (sign * nearest == best) << action
    return bits


@entry
def pull(table: np.ndarray, starts: np.ndarray, wanted: np.ndarray) -> float:
    """How well placed `starts` are: the most that any one cell is `wanted`, discounted by the way there.

    A step towards that cell always raises it, so a climber never stalls, as it would on a sum over all
    cells. That sum only breaks ties.
    """
    steps, queue = np.full(len(table), -1, np.int32), np.empty(len(table), np.int32)
    head, tail, best, total = 0, 0, 0.0, 0.0
    for cell in starts:
        if steps[cell] < 0:
            steps[cell], queue[tail], tail = 0, cell, tail + 1
    while head < tail:
        cell, head = queue[head], head + 1
        worth = wanted[cell] / (3.0 + steps[cell])
        best, total = max(best, worth), total + worth
        for action in range(table.shape[1]):
            to = table[cell, action]
            if steps[to] < 0:
                steps[to], queue[tail], tail = steps[cell] + 1, to, tail + 1
    return best + 1e-4 * total / len(table)
