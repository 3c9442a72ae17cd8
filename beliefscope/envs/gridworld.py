"""The predator-prey grid as a PettingZoo parallel environment."""

from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from beliefscope.agents.gridworld import Cast
from beliefscope.episodes.contexts import LatentContext
from beliefscope.errors import InputError, suggest
from beliefscope.sim.gridworld import plugins
from beliefscope.sim.gridworld.model import NO_PATH, NO_TERMS, TERMINATED, TRUNCATED
from beliefscope.sim.gridworld.scenario import deal
from beliefscope.sim.gridworld.transition import step_all
from beliefscope.sim.gridworld.world import State, World
from beliefscope.sim.scenario import Scenario, load_scenario


class GridEnv(ParallelEnv):
    """As in PPAGE, the environment owns one generator: a plain `reset` goes on to the next layout, and a
    captured prey stays among the agents until the episode ends."""

    metadata = {"name": "gridworld_v0", "render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self, scenario: str | Path, overrides: Mapping[str, Any] | None, render_mode: str | None
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode: should be 'rgb_array' or None, not {render_mode!r}.")
        self.scenario, self.render_mode = load_scenario(scenario, overrides, world="gridworld"), render_mode
        settings = self._settings = self.scenario.settings
        self._world, self._rng = World(self.scenario, with_plugins=True), np.random.default_rng(settings.seed)
        self.possible_agents = list(settings.names)
        self.agents: list[str] = []
        self._numbers = {name: k for k, name in enumerate(settings.names)}
        self._infos = {
            name: {
                "name": name,
                "type": name.split("_")[0],
                "team": name,
                "speed": side.speed,
                "stamina": side.stamina,
            }
            for name, side in zip(settings.names, settings.sides, strict=True)
        }
        self._flags = [dict.fromkeys(settings.names, value) for value in (False, True)]

        self._builder = plugins.own_builder(settings.observations.type, settings.observations.params)
        self._own_rewards = [(name, w) for name, w in settings.rewards.terms if name in plugins.REWARDS]
        count = len(settings.names)
        self._actions, self._rewards = np.zeros((1, count), np.int64), np.zeros((1, count))
        self._chosen = self._actions[0].data  # unlike an array, it refuses a float
        self._path = np.empty((settings.ticks_per_step, count, 3), np.int32) if self._own_rewards else NO_PATH
        self._shape = 1, count, self._world.width

        self.observation_spaces: dict[str, spaces.Box] = {}
        self._start(np.random.default_rng(0))  # to learn how long a user's own vectors are
        for name, vector in self._observe().items():
            self.observation_spaces[name] = spaces.Box(-np.inf, np.inf, vector.shape, np.float32)
        self._arrays: list[Any] = []  # until the first reset
        self.action_spaces = {name: spaces.Discrete(self._world.actions) for name in settings.names}

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        if seed is not None:
            if not (isinstance(seed, Integral) and seed >= 0):
                raise InputError(f"seed: should be a whole number from 0, not {seed!r}.")
            self._rng = np.random.default_rng(seed)
        self._start(self._rng)
        self.agents = list(self.possible_agents)
        return self._observe(), self._fresh_infos()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """An agent that is given no action stays."""
        names, chosen = self.possible_agents, self._chosen
        if not self._arrays:
            raise InputError("Call reset before step.")
        if len(actions) < len(names):
            self._actions[:] = self._world.stay
        try:
            for name, action in actions.items():
                chosen[self._numbers[name]] = action
        except AttributeError:
            raise InputError("step takes a mapping from agents' names to their actions.") from None
        except KeyError:
            raise InputError(f"Unknown agent {name!r}. {suggest(name, names)}") from None
        except (TypeError, ValueError):
            raise self._world.bad_action(action) from None
        vectors = np.empty(self._shape, np.float32)
        ending = step_all(*self._arrays, self._actions, self._rewards, vectors, self._path, NO_TERMS)  # type: ignore[call-arg]
        if ending < 0:
            raise self._world.bad_action(dict(actions))
        if self._own_rewards:
            self._add_own_rewards()
        if ending:
            self.agents = []
        return (
            self._observe() if self._builder else dict(zip(names, vectors[0])),  # noqa: B905
            dict(zip(names, self._rewards.tolist()[0])),  # noqa: B905
            self._flags[ending & TERMINATED].copy(),
            self._flags[ending & TRUNCATED != 0].copy(),
            self._fresh_infos(),
        )

    def snapshot(self) -> plugins.Snapshot:
        """The true state, as a user's own observation builders and rewards are given it."""
        agents, obstacles = self._state.bodies.agents[0], self._state.bodies.obstacles[0]
        positions = np.column_stack([agents["x"], agents["y"]])
        ticks = int(self._state.bodies.clocks["ticks"][0])
        changing = positions, agents["captured"].copy(), agents["stamina"].copy(), ticks
        return plugins.Snapshot(self._settings.names, self._settings.env.size, obstacles.copy(), *changing)

    def state(self) -> np.ndarray:
        """Each agent's x, y, stamina and whether it is captured, then each obstacle's x and y."""
        now = self.snapshot()
        return np.concatenate(
            [np.column_stack([now.positions, now.stamina, now.captured]), now.obstacles], None
        ).astype(np.float32)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from beliefscope.render.export import draw  # most training never needs OpenGL

        board = self.scenario.map.model_copy(
            update={"obstacles": tuple(map(tuple, self.snapshot().obstacles.tolist()))}
        )
        return draw(
            LatentContext("gridworld", board, self._settings.sensors, self._world.truth(self._state), {})
        )

    def _start(self, rng: np.random.Generator) -> None:
        self._state: State = self._world.state_of(*deal(self._settings, rng))
        self._arrays = [*self._world.model, *self._state.bodies]

    def _fresh_infos(self) -> dict[str, Any]:
        return {name: info.copy() for name, info in self._infos.items()}

    def _observe(self) -> dict[str, Any]:
        if self._builder is None:
            return dict(zip(self.possible_agents, self._world.vectors(self._state.bodies)[0], strict=True))
        now, part, seen = self.snapshot(), f"observation {self._settings.observations.type!r}", {}
        for name, k in self._numbers.items():
            shape = getattr(self.observation_spaces.get(name), "shape", None)
            seen[name] = plugins.checked(self._builder(now, k), part, shape).astype(np.float32)
        return seen

    def _add_own_rewards(self) -> None:
        """Like the built-in rewards, they are paid for each tick."""
        now, ran = self.snapshot(), int(self._state.bodies.clocks["ran"][0])
        for back, bodies in enumerate(self._path[:ran], 1 - ran):
            then = now._replace(
                positions=bodies[:, :2].copy(), captured=bodies[:, 2] != 0, ticks=now.ticks + back
            )
            for name, weight in self._own_rewards:
                paid = plugins.REWARDS[name](then)
                paid = [paid.get(agent, 0) for agent in now.names] if isinstance(paid, Mapping) else paid
                self._rewards += weight * plugins.checked(paid, f"reward {name!r}", (len(now.names),))


def parallel_env(
    scenario: str | Path = "predator-prey",
    overrides: Mapping[str, Any] | None = None,
    render_mode: str | None = None,
) -> GridEnv:
    """A bundled grid scenario, a PPAGE config folder or a YAML file, as a PettingZoo ParallelEnv."""
    return GridEnv(scenario, overrides, render_mode)


class SoloEnv(gymnasium.Env[np.ndarray, Any]):
    """The watched agent alone, for learners that know of no others. Those follow the scenario's policies."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._world = scenario, World(scenario)
        self.action_space = spaces.Discrete(self._world.actions)
        self.observation_space = spaces.Box(-np.inf, np.inf, (self._world.width,), np.float32)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        scenario = self._scenario.changed(
            {"seed": int(self.np_random.integers(2**32)) if seed is None else seed}
        )
        self._state, self._cast = self._world.start(scenario.settings.seed), Cast(scenario, self._world)
        return self._world.observe(self._state).vector, {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._state = self._world.step(self._state, self._cast.everyones(self._state, action))
        outcome = self._world.outcome(self._state, action)
        return (
            self._world.observe(self._state).vector,
            outcome.reward,
            outcome.terminated,
            outcome.truncated,
            {},
        )
