"""What fuzzing needs to know about driving."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from beliefscope.agents.policy import Percept, load_policy
from beliefscope.agents.tables.duckietown import Table, play
from beliefscope.belief import density
from beliefscope.belief.cloud import Belief
from beliefscope.belief.duckietown import MODE_GAP, SENSOR_FLOORS
from beliefscope.episodes.steps import KEPT_PARTICLES, Record
from beliefscope.fuzzing.arena import Arena, Result, Snapshot
from beliefscope.fuzzing.records import Action, Point
from beliefscope.sim.duckietown import names, sensors
from beliefscope.sim.duckietown.model import States
from beliefscope.sim.duckietown.records import DuckBelief, Estimates, Place, Truth
from beliefscope.sim.duckietown.world import EVENT_NAMES, NO_PATH, State, World, luck_of
from beliefscope.sim.scenario import Scenario

HORIZON, HOLD, EPISODES = 50, 3, 4
ERROR_BIN = 0.02  # m
PAST = 0.2  # m further than the policy got that a witness must go, since standing still avoids every crash
FAILURES = {
    "collision_duck": "hits a duck",
    "other_collision": "hits an object",
    "offroad": "leaves the road",
    "stop_violation": "runs a stop",
}


def action_count(scenario: Scenario) -> int:
    return len(names.ACTIONS)


def rival(scenario: Scenario) -> str:
    return "teacher"


def _failure(events: Sequence[str]) -> str:
    return next((words for name, words in FAILURES.items() if name in events), "")


def failure(scenario: Scenario, record: Record) -> str:
    return _failure(record.row.events)


def travelled(state: State) -> float:
    return float(state.bodies.robots["travelled"][0])


def completes(witness: Result, own: Result) -> bool:
    return witness.distance >= own.distance + PAST


def place(scenario: Scenario, state: State) -> Point:
    return float(state.bodies.robots["x"][0]), float(state.bodies.robots["z"][0])


def suppose(world: World, state: State, drawn: States, k: int) -> State:
    """The state, had the truth been number k of those drawn."""
    bodies = States(*(array[k : k + 1] for array in drawn))
    return world.reread(replace(state, bodies=bodies).copy())


def flawless(scenario: Scenario) -> Callable[[Percept], Percept]:
    """For a percept of the truth. The sensors keep their field of view, range and occlusion."""
    model, count = World(scenario).model, min(scenario.settings.filter.particles, KEPT_PARTICLES)
    exact = scenario.settings.sensors.model_copy(update=dict.fromkeys(SENSOR_FLOORS, 0.0))

    def sense(percept: Percept) -> Percept:
        observation = sensors.observe(model, exact, percept.states(1), np.random.default_rng(0))
        return replace(percept, observation=observation, belief=_certain(scenario, percept.truth, count))

    return sense


def _certain(scenario: Scenario, truth: Truth, count: int) -> Belief:
    poses = np.outer([*truth.position, truth.pose.heading], np.ones(count))
    weights = np.full(count, 1 / count)
    summary, patches, _ = density.summarise(poses, weights, MODE_GAP)
    movers = list(zip(truth.movers, scenario.map.movers, strict=True))
    estimates = Estimates(
        ducks=tuple(
            DuckBelief(
                places=(Place(x=m.x, z=m.z, probability=1),) * m.shown, crossing=m.active, shown=m.shown
            )
            for m, thing in movers
            if thing.is_duck
        ),
        duckiebots=tuple(m for m, thing in movers if not thing.is_duck),
        projection=truth.projection,
        intervals=tuple(None if q is None else (q, q) for q in truth.projection.quantities),
    )
    return Belief(summary, patches, density.pack(poses, weights), estimates)


def _tile(scenario: Scenario, at: Point, parts: int = 1) -> tuple[int, int]:
    return int(parts * at[0] // scenario.map.tile_size), int(parts * at[1] // scenario.map.tile_size)


def facts(scenario: Scenario, state: State) -> tuple[Any, ...]:
    """Coarse enough that novelty means something."""
    ducks = state.bodies.movers[0]
    index = state.outcome["index"][0].tolist()
    return (
        _tile(scenario, place(scenario, state), 2),
        *index,
        bool(ducks["active"].any()),
        int(ducks["crossings"].sum()),
    )


def situation(scenario: Scenario, state: State, own: Result) -> str:
    if own.failure:
        return "on tile {}, {}".format(*_tile(scenario, own.at))
    *_, road, stop, _, duck = state.outcome["index"][0].tolist()
    return "near a duck" if duck else "near a stop" if stop else "in a bend" if road else "on a straight"


class TableArena(Arena):
    """A table that reads the truth has no memory and needs no filter, so whole runs stay in Numba."""

    compiled = True

    def __init__(self, scenario: Scenario, policy: Any, table: Table) -> None:
        super().__init__(scenario, policy, "truth")
        self._world = World(scenario)
        self._bound = self._world.model, self._world.commands, table.best(), NO_PATH

    def reach(self, actions: Sequence[Action]) -> Snapshot:
        state = self._world.start(self.scenario.settings.seed)
        self._play(state, actions, len(actions), state.seed, 0)
        return self._snapshot(tuple(actions), state)

    def step(self, snapshot: Snapshot, action: Action) -> Snapshot:
        self.calls += 1
        return self._snapshot((*snapshot.actions, action), self._world.step(snapshot.state, action))

    def play(
        self, snapshot: Snapshot, first: Sequence[Action], until: int, luck: int | None = None
    ) -> Result:
        state = snapshot.state.copy()
        steps, seed = until - len(snapshot.actions), state.seed if luck is None else luck
        taken, total, distance = self._play(state, first[:steps], steps, seed, names.STOP_VIOLATION)
        self.calls += len(taken)
        return Result(
            _failure(EVENT_NAMES[state.outcome["events"][0]]),
            total,
            distance,
            place(self.scenario, state),
            taken,
        )

    def _play(
        self, state: State, first: Sequence[Action], steps: int, seed: int, stop: int
    ) -> tuple[Any, float, float]:
        actions = np.empty(steps, np.int64)
        actions[: len(first)] = first
        luck = luck_of(seed, state.bodies.robots["draws"].item() + steps * len(self._world.model.movers))
        count, total, distance = play(
            self._bound, (state.bodies, state.outcome), luck, actions, len(first), stop
        )
        return tuple(actions[:count].tolist()), total, distance

    def _snapshot(self, actions: tuple[Action, ...], state: State) -> Snapshot:
        return Snapshot(actions, state, bool(state.outcome["events"][0] & (names.TERMINAL | names.TIMEOUT)))


def faster(scenario: Scenario, policy: Any, fed: str) -> Arena | None:
    settings, act = scenario.settings, load_policy(scenario, policy, fed).act
    plain = (
        fed == "truth"
        and not (settings.supervisor or settings.continuous)
        and settings.kidnap.decision is None
    )
    return TableArena(scenario, policy, act) if plain and isinstance(act, Table) else None
