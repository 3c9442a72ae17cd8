"""The core that every tabular learner shares, and the hashed tables of the grid's."""

import math
from typing import Any

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.random import fold


@kernel
def best_value(row: np.ndarray, actions: np.ndarray) -> float:
    top = -math.inf
    for action in actions:
        top = max(top, row[action])
    return top


@kernel
def greedy(row: np.ndarray, actions: np.ndarray) -> int:
    """The first of these actions that has the best value."""
    best = actions[0]
    for action in actions:
        best = action if row[action] > row[best] else best
    return int(best)


@kernel
def learn(
    row: np.ndarray, action: int, reward: float, following: float, rate: float, discount: float
) -> None:
    row[action] += rate * (reward + discount * following - row[action])


@kernel
def own_values(row: np.ndarray, joint: int, stride: int, values: np.ndarray) -> None:
    """A member's value for each of its actions: the mean over its team's. Its digit of a joint action is
    worth `stride`."""
    count = len(values)
    for action in range(count):
        total = 0.0
        for high in range(action * stride, joint, count * stride):
            for low in range(stride):
                total += row[high + low]
        values[action] = total / (joint // count)


@entry
def state_key(vectors: np.ndarray, teams: np.ndarray, team: int) -> int:
    """A team's joint observation, as the bits of its float32 vectors, hashed. It is never 0."""
    key = team
    for k in range(len(teams)):
        if teams[k] == team:
            total: Any = 0
            for n in range(vectors.shape[1]):  # no word waits for the last, so this vectorises
                word = (np.int64(vectors[k, n]) + ((n + 1) << 32)) * -7046029254386353131
                word = (word ^ (word >> 32)) * 6364136223846793005
                total += word ^ (word >> 29)  # without this the sum is nearly linear, and states collide
            key = fold(key, total)
    return key | 1


@entry
def find(keys: np.ndarray, key: int) -> int:
    """Where a key is, or the empty place where it would go. There are 2^n places, and some are empty."""
    place = (key >> 1) & (len(keys) - 1)
    while keys[place] != 0 and keys[place] != key:
        place = (place + 1) & (len(keys) - 1)
    return place
