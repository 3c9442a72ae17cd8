"""The exact filter for a finite set of states. Like the particle filter, it knows no world."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from beliefscope.jit import driver

LEAST_CHANCE = math.exp(-40)  # so that surprise is finite


@driver
def spread_all(successor: Any, model: Any, before: Any, after: Any, action: Any, choices: int) -> None:
    """`successor(model, state, action, choice)` returns the state that a choice leads to, and its chance."""
    for state in range(len(before)):
        if before[state] > 0:
            for choice in range(choices):
                following, chance = successor(model, state, action, choice)
                after[following] += before[state] * chance


class ExactFilter:
    """Bayes' rule over every state, for observations that either allow a state or rule it out."""

    def __init__(self, model: Any, spread: Callable[..., None], prior: np.ndarray) -> None:
        # Snapshots share a function, where they would pickle a kernel.
        self._model, self._spread, self.weights = model, lambda *given: spread(*given), prior / prior.sum()
        self.surprise, self.events = 0.0, tuple[str, ...]()  # as for the particle filter

    def update(self, action: Any, allowed: np.ndarray, fallback: np.ndarray) -> None:
        """If the model gave the observation no chance, the belief starts again, evenly over `fallback`."""
        after = np.zeros_like(self.weights)
        self._spread(self._model, self.weights, after, action)
        after *= allowed
        chance = after.sum()
        self.surprise = abs(math.log(max(chance, LEAST_CHANCE)))
        self.events = ("unexplained",) * bool(chance < 1e-300)
        if self.events:
            after[fallback] = 1.0
        self.weights = after / after.sum()
