"""The simulator as Python sees it."""

import math
import operator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from beliefscope.errors import InputError, suggest
from beliefscope.files import Shared
from beliefscope.sim.duckietown import names, sensors
from beliefscope.sim.duckietown.geometry import LANE_WIDTH
from beliefscope.sim.duckietown.model import OUTCOME, ROBOT, States, build_model
from beliefscope.sim.duckietown.records import Mover, Observation, Pose, Projection, Raw, Truth
from beliefscope.sim.duckietown.spawn import elsewhere, spawn, start_tiles
from beliefscope.sim.duckietown.transition import read_state, step_all
from beliefscope.sim.outcome import Outcome
from beliefscope.sim.random import Stream, generator, stream_key
from beliefscope.sim.scenario import Scenario

NO_TAPE, NO_PATH = np.empty(0), np.empty((0, 0, 4))
EVENT_NAMES = [[name for n, name in enumerate(names.EVENTS) if bits >> n & 1] for bits in range(256)]
REASON_NAMES = [
    next((reason for bit, reason in names.REASONS.items() if bits & bit), names.IN_PROGRESS)
    for bits in range(256)
]


@dataclass(frozen=True, eq=False)
class State:
    """A moment of a seeded episode. `World.step` leaves it as it is."""

    seed: int
    bodies: States  # a batch of one
    outcome: np.ndarray  # OUTCOME (1,)
    path: np.ndarray  # the ticks that led here; see `advance`

    def copy(self) -> "State":
        return replace(self, bodies=self.bodies.copy(), outcome=self.outcome.copy(), path=self.path.copy())


class World(Shared):
    def __init__(self, scenario: Scenario) -> None:
        self.settings, self.town = scenario.settings, scenario.map
        self.model = build_model(self.settings, self.town)
        self._tiles = start_tiles(self.settings.environment, self.town)
        actions = self.settings.actions
        moving = [(v, w, 0) for v in (actions.v_fast, actions.v_slow) for w in (actions.w0, 0, -actions.w0)]
        self.commands = np.array([*moving, (0, 0, 0)], float)  # (v, omega, continuous) by action number
        self.low, self.high = np.array([(0, -actions.w0), (actions.v_fast, actions.w0)], np.float32)
        self._bounds = *self.low.tolist(), *self.high.tolist()
        moved = self.settings.kidnap.decision
        self._kidnap_tick = None if moved is None else (moved - 1) * self.settings.environment.frame_skip

    def start(self, seed: int) -> State:
        x, z, heading = spawn(self.model, self.settings.environment, self.town, self._tiles, seed)
        return self.state_at(x, z, heading, seed)

    def state_at(self, x: float, z: float, heading: float, seed: int = 0) -> State:
        """The robot at rest at a pose, and everything else where the map puts it."""
        robots, outcome = np.zeros(1, ROBOT), np.zeros(1, OUTCOME)
        robots["x"], robots["z"], robots["heading"] = x, z, heading
        bodies = States(robots, self.model.movers[None].copy())
        return self.reread(State(seed, bodies, outcome, NO_PATH))

    def reread(self, state: State) -> State:
        """Bring a state's projection up to date with its bodies."""
        read_state(self.model, state.bodies, False, state.outcome)
        return state

    def command(self, action: Any) -> np.ndarray:
        """An action (a number 0 to 6, its name, or a pair v, omega) as the row that kernels take."""
        try:
            number = names.ACTIONS.index(action) if isinstance(action, str) else operator.index(action)
            if 0 <= number < len(self.commands):
                return self.commands[number : number + 1]
        except ValueError:
            raise InputError(f"Unknown action {action!r}. {suggest(action, names.ACTIONS)}") from None
        except TypeError:
            try:
                v, omega = np.asarray(action, np.float32).tolist()
                if math.isfinite(v + omega):
                    v_min, w_min, v_max, w_max = self._bounds
                    return np.array([(min(v_max, max(v_min, v)), min(w_max, max(w_min, omega)), 1.0)])
            except (TypeError, ValueError):
                pass
        raise InputError(
            f"{action!r} is not an action. Give a number 0 to 6, its name, or finite (v, omega)."
        )

    def step(self, state: State, action: Any) -> State:
        """The state after one decision. The same state and action always give the same result."""
        path = np.empty((self.settings.environment.frame_skip, 1 + len(self.model.movers), 4))
        after = State(state.seed, state.bodies.copy(), np.zeros(1, OUTCOME), path)
        self.step_in_place(after, action)
        return after

    def step_in_place(self, state: State, action: Any) -> None:
        if self._kidnap_tick is not None and state.bodies.robots["ticks"].item() == self._kidnap_tick:
            self._kidnap(state)
        luck = luck_of(state.seed, state.bodies.robots["draws"].item() + len(self.model.movers))
        step_all(self.model, state.bodies, self.command(action), luck, state.path, state.outcome)

    def _kidnap(self, state: State) -> None:
        """The wheels keep turning, so odometry notices nothing. A stop that was pending is forgotten."""
        robot, far = state.bodies.robots[0], self.settings.kidnap.min_distance
        pose = elsewhere(self.model, self.town, (robot["x"], robot["z"]), far, state.seed)
        robot["x"], robot["z"], robot["heading"] = pose
        robot["sign"], robot["hold"], robot["sigma_stop"] = -1, 0, False

    def step_batch(self, states: States, actions: np.ndarray, key: int) -> tuple[States, np.ndarray]:
        """Step many states with keyed draws. `actions` is (n,) action numbers or (n, 2) of v, omega.

        Returns the new states and their OUTCOME records; `states` stay as they are.
        """
        actions, count = np.asarray(actions), len(states.robots)
        if actions.shape == (count, 2) and np.isfinite(actions).all():
            commands = np.column_stack([actions.astype(np.float32).clip(self.low, self.high), np.ones(count)])
        elif (
            actions.shape == (count,)
            and actions.dtype.kind in "iu"
            and np.all((actions >= 0) & (actions < 7))
        ):
            commands = self.commands.take(actions, axis=0)
        else:
            raise InputError(f"Expected {count} action numbers 0 to 6, or {count} finite pairs (v, omega).")
        if states.movers.shape != (count, len(self.model.movers)):
            raise InputError("These states belong to a scenario with other ducks or Duckiebots.")
        after, outcomes = states.copy(), np.empty(count, OUTCOME)
        step_all(self.model, after, commands, (NO_TAPE, key), NO_PATH, outcomes)
        return after, outcomes

    def observe(self, state: State) -> Observation:
        rng = generator(state.seed, Stream.SENSORS, state.bodies.robots["ticks"].item())
        return sensors.observe(self.model, self.settings.sensors, state.bodies, rng)

    def truth(self, state: State) -> Truth:
        robot, out, path = state.bodies.robots[0], state.outcome[0], state.path[:-1]
        ticks = np.dstack([path[..., 0], path[..., 1], np.arctan2(-path[..., 3], path[..., 2])])
        line = None
        if out["sign"] >= 0:
            along, right = np.array([(out["tx"], out["tz"]), (-out["tz"], out["tx"])])
            middle = (robot["x"], robot["z"]) + out["line"] * along - out["on_road"] * out["dist"] * right
            line = (middle + np.outer((-0.5, 0.5), right) * LANE_WIDTH * self.town.tile_size).tolist()
        return Truth(
            pose=Pose(x=robot["x"], z=robot["z"], heading=robot["heading"]),
            speed=robot["speed"],
            movers=tuple(map(mover_of, state.bodies.movers[0])),
            projection=projection(state.outcome),
            stop_line=line,
            ticks=ticks.tolist(),
        )

    def outcome(self, state: State, action: Any) -> Outcome:
        """What the decision that led to `state` did. `action` is None at the start."""
        robot, out = state.bodies.robots[0], state.outcome[0]
        events = int(out["events"])
        v, omega, continuous = (0.0, 0.0, 0) if action is None else self.command(action)[0].tolist()
        if action is None:
            name = ""
        elif continuous:
            name, action = f"v {v:.2f}, ω {omega:+.2f}", (v, omega)
        else:
            action = names.ACTIONS.index(action) if isinstance(action, str) else int(action)
            name = names.ACTIONS[action]
        values = {key: float(robot[key]) for key in ("x", "z", "heading", "speed")}
        values |= {"v_command": v, "omega_command": omega, "d": float(out["d"]), "phi": float(out["phi"])}
        crossing = float(state.bodies.movers["active"].sum())
        moved = robot["ticks"] - self.settings.environment.frame_skip == self._kidnap_tick
        return Outcome(
            action=action,
            action_name=name,
            reward=float(out["reward"][-1]),
            reward_terms=dict(zip(names.REWARD_TERMS[:-1], out["reward"].tolist(), strict=False)),
            events=(*["kidnapped"] * bool(moved), *EVENT_NAMES[events]),
            reason=REASON_NAMES[events],
            terminated=bool(events & names.TERMINAL),
            truncated=bool(events & names.TIMEOUT),
            values={**values, "d_stop": _finite(out["d_stop"]), "ducks_crossing": crossing},
        )


def mover_of(row: np.void) -> Mover:
    heading = math.atan2(-row["fz"], row["fx"])
    return Mover(x=row["x"], z=row["z"], heading=heading, active=row["active"], shown=row["shown"])


def projection(outcome: np.ndarray) -> Projection:
    """One OUTCOME's raw state, index and features as plain data."""
    out = outcome[0]
    index = out["index"].tolist()
    raw = Raw(
        d=out["d"],
        phi=out["phi"],
        v=out["v"],
        tile=index[3],
        d_stop=_finite(out["d_stop"]),
        sigma_stop=index[5],
        duck=index[6],
    )
    quantities = tuple(map(_finite, out["quantities"].tolist()))
    return Projection(raw=raw, index=index, features=out["features"].tolist(), quantities=quantities)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def luck_of(seed: int, draws: int) -> tuple[np.ndarray, int]:
    return _luck(seed, (draws | 255).bit_length())


@lru_cache(maxsize=1024)
def _luck(seed: int, log_length: int) -> tuple[np.ndarray, int]:
    """A seeded episode's first duck draws, which are the reference's, and its key for wheel slip."""
    return np.random.RandomState(seed).random_sample(1 << log_length), stream_key(seed, Stream.WORLD)
