"""Duckietown's built-in policies, and what a policy is given there."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beliefscope.agents.policy import Percept
from beliefscope.sim.duckietown.face_value import FaceValue
from beliefscope.sim.duckietown.names import FEATURES
from beliefscope.sim.duckietown.records import Projection, Raw
from beliefscope.sim.duckietown.world import State, World
from beliefscope.sim.random import Stream, generator
from beliefscope.sim.scenario import Scenario

BRAKE = 6
SPEED_GAIN, TURN_GAIN = (
    0.6,
    3.75,
)  # the motors' steady speed per unit of v, and turn rate per wheel difference


@dataclass(frozen=True, eq=False)
class DrivingPercept(Percept):
    projection: Projection  # of the truth, of the belief's heaviest mode, or of the observation at face value

    @property
    def features(self) -> np.ndarray:
        return np.array(self.projection.features, np.float32)

    @property
    def raw(self) -> Raw:
        return self.projection.raw

    @property
    def index(self) -> tuple[int, ...]:
        return self.projection.index


class Cast:
    """Who acts in an episode: only the robot, since the ducks are part of the world."""

    def __init__(self, scenario: Scenario, world: World) -> None:
        self.rng, self._face_value = generator(scenario.settings.seed, Stream.POLICY), FaceValue(world)

    def percept(self, given: Percept) -> DrivingPercept:
        source = given.truth or (given.belief and given.belief.estimates)
        projection = source.projection if source else self._face_value(given.observation)
        return DrivingPercept(**vars(given), projection=projection)

    def everyones(self, state: State, action: Any) -> Any:
        return action


class Teacher:
    """Follows the lane, stops at signs and yields to ducks. It reads only the projection, so it can be fed
    from truth, observation or belief."""

    HEADING_GAIN, OFFSET_GAIN = 2.4, 6.5  # rad/s per rad, and per m
    LAG = 0.45  # s from a command to most of its effect
    STOP_AT = 0.2  # m from the line; the robot then rolls to just short of it
    DWELL = 0.4  # s more at a stop, since an estimated speed may be wrong about having stopped
    WARY_WITHIN = 0.55  # m from a duck that may yet cross

    def __init__(self, scenario: Scenario) -> None:
        self._settings = scenario.settings
        self._odometer = self._owed = self._waited = 0.0
        self._bends: deque[tuple[float, float]] = deque()  # (odometer reading at which it starts, curvature)

    def __call__(self, percept: DrivingPercept) -> Any:
        raw, actions = percept.raw, self._settings.actions
        seen: dict[str, Any] = dict(
            zip((name for name, _, _ in FEATURES), percept.projection.quantities, strict=True)
        )
        curvature = self._curvature(raw.v, seen["kappa"])
        if raw.duck >= 3 or self._must_stop(raw):
            return (0.0, 0.0) if self._settings.continuous else BRAKE

        correction = self.HEADING_GAIN * raw.phi + self.OFFSET_GAIN * raw.d
        full_lock = TURN_GAIN * actions.wheel_base * actions.w0
        near = seen["duck_crossing_available"] and abs(seen["duck_lateral"]) < self.WARY_WITHIN
        wary = near and 0 < seen["duck_longitudinal"] < self.WARY_WITHIN
        too_tight = abs(curvature) * SPEED_GAIN * actions.v_fast > 1.2 * full_lock
        slow = wary or too_tight or abs(correction) > 0.7 * full_lock
        v = actions.v_slow if slow else actions.v_fast
        lock = min(1.0, max(-1.0, (curvature * SPEED_GAIN * v + correction) / full_lock))
        if self._settings.continuous:
            return v, lock * actions.w0
        # Only three turn rates exist, so what rounding drops now is made up at the next decision.
        turn = min(1, max(-1, round(lock + self._owed)))
        self._owed += lock - turn
        return 3 * bool(slow) + 1 - turn

    def _curvature(self, v: float, ahead: float) -> float:
        """Curvature is reported for some way ahead. Hold each value until the robot is about to get there."""
        self._odometer += v * self._settings.period
        self._bends.append((self._odometer + self._settings.state.tile_lookahead, ahead))
        while len(self._bends) > 1 and self._bends[1][0] <= self._odometer + v * self.LAG:
            self._bends.popleft()
        return self._bends[0][1]

    def _must_stop(self, raw: Any) -> bool:
        self._waited = self._waited + self._settings.period if raw.sigma_stop else 0.0
        if raw.sigma_stop:
            return self._waited <= self.DWELL + 1e-9
        return raw.d_stop is not None and raw.d_stop <= min(self.STOP_AT, self._settings.state.stop_zone)


def random(scenario: Scenario) -> Callable[[DrivingPercept], Any]:
    actions = scenario.settings.actions
    if scenario.settings.continuous:
        return lambda percept: percept.rng.uniform((0, -actions.w0), (actions.v_fast, actions.w0))
    return lambda percept: percept.rng.integers(BRAKE + 1)


POLICIES = {"teacher": Teacher, "random": random}
