"""Duckietown's built-in policies, and what a policy is given there."""

import math
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.agents.policy import Percept
from beliefscope.agents.tables.duckietown import Table
from beliefscope.agents.weights import Network, Weights, read_weights
from beliefscope.sim.duckietown.face_value import FaceValue
from beliefscope.sim.duckietown.names import ACTIONS, BRAKE, FEATURES, SPEED_GAIN, TURN_GAIN
from beliefscope.sim.duckietown.records import Projection, Raw
from beliefscope.sim.duckietown.world import State, World
from beliefscope.sim.random import Stream, generator
from beliefscope.sim.scenario import Scenario

BUNDLED_TABLE = Path(__file__).parents[1] / "assets" / "policies" / "village.npy"


@dataclass(frozen=True, eq=False, kw_only=True)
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
        self._face_value = FaceValue(world)
        self.reseed(scenario.settings.seed)

    def reseed(self, seed: int) -> None:
        self.rng = generator(seed, Stream.POLICY)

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

    def __init__(self, scenario: Scenario, minds_ducks: bool = True) -> None:
        self._settings, self._minds_ducks = scenario.settings, minds_ducks
        self._odometer = self._owed = self._waited = 0.0
        self._bends: deque[tuple[float, float]] = deque()  # (odometer reading at which it starts, curvature)

    def __call__(self, percept: DrivingPercept) -> Any:
        raw, actions = percept.raw, self._settings.actions
        seen: dict[str, Any] = dict(
            zip((name for name, _, _ in FEATURES), percept.projection.quantities, strict=True)
        )
        curvature = self._curvature(raw.v, seen["kappa"])
        if (raw.duck >= 3 and self._minds_ducks) or self._must_stop(raw):
            return (0.0, 0.0) if self._settings.continuous else BRAKE

        correction = self.HEADING_GAIN * raw.phi + self.OFFSET_GAIN * raw.d
        full_lock = TURN_GAIN * actions.wheel_base * actions.w0
        near = seen["duck_crossing_available"] and abs(seen["duck_lateral"]) < self.WARY_WITHIN
        wary = self._minds_ducks and near and 0 < seen["duck_longitudinal"] < self.WARY_WITHIN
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


def from_weights(weights: Weights, scenario: Scenario) -> Any:
    return (
        Network(weights, len(FEATURES), ACTIONS, True)
        if weights.kind == "network"
        else Table(weights, scenario)
    )


POLICIES = {
    "teacher": Teacher,
    "hasty": lambda scenario: Teacher(scenario, minds_ducks=False),
    "random": random,
    "table": lambda scenario: Table(read_weights(BUNDLED_TABLE), scenario),
}
PLANNERS = "mcts", "mcts-dpw", "pomcpow"


def tally(settings: Any, steps: list[tuple[Any, Any]]) -> dict[str, tuple[float, float]]:
    """An episode's measures from each decision's row and truth, as DuckieMDP defines them: a sum, and what it
    is divided by."""
    rules, raws = settings.evaluation, [truth.projection.raw for _, truth in steps]
    events = Counter(name for row, _ in steps for name in row.events)
    progress = settings.period * sum(max(0, raw.v * math.cos(raw.phi)) for raw in raws)
    braking = sum(row.values["v_command"] < (rules.brake_command_threshold or 1e-9) for row, _ in steps)
    yielded = [raw.v < settings.reward.duck_yield_speed for raw in raws if raw.duck >= 3]
    lasted = steps[-1][0].reason == "timeout" and progress >= rules.success_min_progress_m
    success = steps[-1][0].reason == "goal" or (
        lasted and braking <= rules.success_max_brake_ratio * len(steps)
    )
    return {
        "success": (success, 1),
        "progress_m": (progress, 1),
        "lane_error_m": (sum(abs(raw.d) for raw in raws), len(raws)),
        "stop_compliance": (events["full_stop"], events["full_stop"] + events["stop_violation"]),
        "yielding": (sum(yielded), len(yielded)),
        "braking": (braking, len(steps)),
    }


def observability(records: list[Any]) -> dict[str, str]:
    """Each feature's class, and the range that it took."""
    values = np.array([record.truth.projection.quantities for record in records], float).T
    spans = (
        f"{np.nanmin(row):.3g} to {np.nanmax(row):.3g} {unit}" if np.isfinite(row).any() else "never present"
        for row, (_, unit, _) in zip(values, FEATURES, strict=True)
    )
    return {name: f"{kind}; {span}".strip() for (name, _, kind), span in zip(FEATURES, spans, strict=True)}
