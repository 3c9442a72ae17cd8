"""What a view may know. Each context is plain data, with no way back to the run that it came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class LatentContext:
    world: str
    map: Any
    sensors: Any
    truth: Any  # in a log, this and the observation and belief below may be None
    history: Mapping[str, np.ndarray]  # each recorded scalar, up to the last decision


@dataclass(frozen=True, eq=False)
class ObservationContext:
    world: str
    sensors: Any
    observation: Any
    age: float = 0.0  # s since it was logged


@dataclass(frozen=True, eq=False)
class BeliefContext:
    world: str
    map: Any
    belief: Any  # a cloud.Belief or a grid.GridBelief
    age: float = 0.0
    problem: str = ""  # why one that was logged cannot be drawn


@dataclass(frozen=True, eq=False)
class DecisionContext:
    """It may give away whatever the policy was fed."""

    world: str
    map: Any
    reasons: Any  # None if the policy gave none
    seconds: float  # this and the next are nan if unknown
    calls: float
    ruling: Any  # None if there was no supervisor
    last: bool  # the run ends here


Context = LatentContext | ObservationContext | BeliefContext
