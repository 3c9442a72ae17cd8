"""The simulator as Python sees it."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from beliefscope.errors import InputError
from beliefscope.files import Shared
from beliefscope.sim.gridworld import plugins, vectors
from beliefscope.sim.gridworld.model import (
    AGENT,
    CLOCK,
    NO_PATH,
    NO_TERMS,
    TERMINATED,
    TRUNCATED,
    States,
    build_model,
)
from beliefscope.sim.gridworld.records import Agent, Observation, Truth, is_predator
from beliefscope.sim.gridworld.scenario import deal
from beliefscope.sim.gridworld.transition import step_all
from beliefscope.sim.outcome import Outcome
from beliefscope.sim.scenario import Scenario

NO_ACTIONS = np.empty((0, 0), np.int64)
NO_REWARDS = np.empty((0, 0))
NO_VECTORS = np.empty((0, 0, 0), np.float32)
MAX_VECTOR_BYTES = 2e9


@dataclass(frozen=True, eq=False)
class State:
    """A moment of an episode. `World.step` leaves it as it is."""

    bodies: States  # a batch of one
    rewards: np.ndarray  # (agents,), and the next three, of the step that led here
    terms: np.ndarray  # (agents, TERMS)
    path: np.ndarray  # (ticks, agents, 3)
    captures: int = 0
    steps: int = 0


class Stepped(NamedTuple):
    states: States
    rewards: np.ndarray  # (n, agents)
    terminated: np.ndarray
    truncated: np.ndarray
    vectors: np.ndarray | None  # (n, agents, width)


class World(Shared):
    def __init__(self, scenario: Scenario, with_plugins: bool = False) -> None:
        settings = self.settings = scenario.settings
        used = {
            settings.observations.type,
            settings.actions.type,
            *(name for name, _ in settings.rewards.terms),
        }
        if not with_plugins and (own := used - {*plugins.BUILDERS, *plugins.MOVES, *plugins.TERMS}):
            raise InputError(f"{scenario.name}: {min(own)!r} is your own, so it works only in parallel_env.")
        self.model, self.names = build_model(settings), settings.names
        self._rules, self._subject = self.model.rules[0], self.names.index(settings.subject)
        self._stamina = [side.stamina for side in settings.sides]
        self.actions = int(self._rules["actions"])
        self.stay = self._rules["moves"].tolist().index([0, 0])
        self.action_names = list(plugins.MOVES.get(settings.actions.type, ()))
        self.width = vectors.width(self._rules["builder"], len(self.names), len(scenario.map.obstacles))
        if 4 * self.width * len(self.names) > MAX_VECTOR_BYTES:
            raise InputError(
                f"{scenario.name}: its observations take over 2 GB a step. Use fewer agents or obstacles."
            )

    def start(self, seed: int) -> State:
        return self.state_of(*deal(self.settings, np.random.default_rng(seed)))

    def state_of(self, cells: Any, obstacles: Any) -> State:
        """The start of an episode with agents and obstacles on these cells."""
        count, size = len(self.names), self.settings.env.size
        agents, obstacles = np.zeros((1, count), AGENT), np.array(obstacles, np.int32).reshape(1, -1, 2)
        agents["x"], agents["y"] = np.transpose(cells)
        agents["stamina"] = self._stamina
        obstacle_at = np.full((1, size, size), -1, np.int32)
        obstacle_at[0, obstacles[0, :, 1], obstacles[0, :, 0]] = np.arange(obstacles.shape[1])
        bodies = States(np.zeros(1, CLOCK), agents, np.ascontiguousarray(obstacles), obstacle_at)
        return State(bodies, np.zeros(count), np.zeros((count, len(plugins.TERMS))), NO_PATH)

    def start_batch(self, seeds: Sequence[int]) -> States:
        """One state for each seed, each on its own board."""
        batch = States(*map(np.concatenate, zip(*(self.start(seed).bodies for seed in seeds), strict=True)))
        batch.clocks["board"] = np.arange(len(seeds))
        return batch

    def bad_action(self, action: Any, names: Sequence[str] = ()) -> InputError:
        by_name = f", or one of {', '.join(names)}" if names else ""
        return InputError(
            f"{action!r} is not an action. Each is a whole number from 0 to {self.actions - 1}{by_name}."
        )

    def command(self, action: Any) -> int:
        """One agent's action, given by number or name, as a number."""
        try:
            number = self.action_names.index(action) if isinstance(action, str) else operator.index(action)
        except (TypeError, ValueError):
            number = -1
        if not 0 <= number < self.actions:
            raise self.bad_action(action, self.action_names)
        return number

    def step(self, state: State, actions: Sequence[Any]) -> State:
        """The state after everyone acts, in agent order."""
        count = len(self.names)
        if len(actions) != count:
            raise InputError(f"Expected an action for each of the {count} agents.")
        bodies, rewards, terms = state.bodies.copy(), np.empty((1, count)), np.zeros_like(state.terms)
        path = np.empty((self._rules["ticks_per_step"], count, 3), np.int32)
        step_all(
            *self.model, *bodies, np.array([[*map(self.command, actions)]]), rewards, NO_VECTORS, path, terms
        )
        clock = bodies.clocks[0]
        captures = int(clock["captures"] - state.bodies.clocks["captures"][0])
        return State(bodies, rewards[0], terms, path[: clock["ran"]], captures, state.steps + 1)

    def step_batch(self, states: States, actions: np.ndarray, observe: bool = True) -> Stepped:
        """Step many states, with `actions` (n, agents). `states` stay as they are. On a big board the
        vectors cost far more than the step, so `observe=False` skips them."""
        shape, actions = (len(states.clocks), len(self.names)), np.asarray(actions)
        if not actions.shape == states.agents.shape == shape or actions.dtype.kind not in "iu":
            raise InputError(f"Expected states of this scenario, and whole-number actions of shape {shape}.")
        self._check_board(states)
        after, rewards = states.copy(), np.empty(shape)
        seen = np.empty((*shape, self.width), np.float32) if observe else NO_VECTORS
        if (
            step_all(
                *self.model, *after, np.ascontiguousarray(actions, np.int64), rewards, seen, NO_PATH, NO_TERMS
            )
            < 0
        ):
            raise self.bad_action(int(actions.min() if actions.min() < 0 else actions.max()))
        ending = after.clocks["ending"]
        return Stepped(
            after, rewards, ending & TERMINATED != 0, ending & TRUNCATED != 0, seen if observe else None
        )

    def vectors(self, states: States) -> np.ndarray:
        """Every agent's observation as PPAGE encodes it: (n, agents, width)."""
        self._check_board(states)
        seen = np.empty((*states.agents.shape, self.width), np.float32)
        step_all(*self.model, *states, NO_ACTIONS, NO_REWARDS, seen, NO_PATH, NO_TERMS)
        return seen

    def _check_board(self, states: States) -> None:
        """Kernels do not check bounds."""
        needed = vectors.width(self._rules["builder"], states.agents.shape[1], states.obstacles.shape[1])
        if needed > self.width or states.obstacle_at.shape[1] != self._rules["size"]:
            raise InputError("These states belong to a scenario with another board.")

    def observe_all(self, state: State, names: Sequence[str]) -> list[Observation]:
        seen, agents = self.vectors(state.bodies)[0], state.bodies.agents[0]
        return [
            vectors.decode(
                self._rules, self.names, name, (int(agents[k]["x"]), int(agents[k]["y"])), seen[k].copy()
            )
            for name, k in zip(names, map(self.names.index, names), strict=True)
        ]

    def observe(self, state: State) -> Observation:
        return self.observe_all(state, [self.settings.subject])[0]

    def truth(self, state: State) -> Truth:
        rows = zip(self.names, state.bodies.agents[0].tolist(), state.rewards.tolist(), strict=True)
        agents = tuple(
            Agent(name=name, cell=(x, y), captured=captured, stamina=stamina, reward=reward)
            for name, (x, y, stamina, captured, _), reward in rows
        )
        return Truth(subject=self.settings.subject, agents=agents, ticks=state.path[:-1].tolist())

    def outcome(self, state: State, action: Any) -> Outcome:
        """What the step that led to `state` did for the watched agent, whose action is None at the start."""
        agents, clock, me = state.bodies.agents[0], state.bodies.clocks[0], self._subject
        terminated = bool(clock["ending"] & TERMINATED)
        truncated = bool(clock["ending"] & TRUNCATED) or state.steps >= self.settings.horizon
        opposed = [is_predator(name) != is_predator(self.names[me]) for name in self.names]
        free = agents[opposed & (~agents["captured"] | agents["scored"])]
        gaps = abs(free["x"] - agents[me]["x"]) + abs(free["y"] - agents[me]["y"])
        values = {key: float(agents[me][key]) for key in ("x", "y", "stamina")}
        values |= {key: float(clock[key]) for key in ("ticks", "captures")}
        number = None if action is None else self.command(action)
        return Outcome(
            action=number,
            action_name="" if number is None else self.action_names[number],
            reward=state.rewards[me],
            reward_terms=dict(zip(plugins.TERMS, state.terms[me].tolist(), strict=True)),
            events=("capture",) * state.captures + ("timeout",) * truncated,
            reason="capture" if terminated else "timeout" if truncated else "in_progress",
            terminated=terminated,
            truncated=truncated,
            values={**values, "nearest_opponent": float(gaps.min()) if len(gaps) else None},
        )
