"""The gridworld's side of both filters. Each other agent has a filter of its own.

That agent's state is phase × cells + cell. The phase counts the steps on which it has spent stamina, and the
last phase means captured. Both filters take their model from `_successor`, so they check each other.
"""

from typing import Any, NamedTuple

import numpy as np

from beliefscope.belief.exact import ExactFilter, spread_all
from beliefscope.belief.grid import GridBelief, GridSummary
from beliefscope.belief.measures import with_modes
from beliefscope.belief.particles import Binding, ParticleFilter, draw_all, effective_size, move_all
from beliefscope.errors import InputError
from beliefscope.jit import entry, kernel, parallel_entry
from beliefscope.sim.gridworld.model import AGENT, CLOCK, States, build_model
from beliefscope.sim.gridworld.paths import PURPOSE, apart, best_moves, neighbours
from beliefscope.sim.gridworld.records import Estimates, Observation, Sighting, is_predator
from beliefscope.sim.gridworld.transition import ticks_moving
from beliefscope.sim.random import Stream, fold, generator, stream_key, uniform
from beliefscope.sim.scenario import Scenario

MAX_STATES = 200_000  # for one agent. Where counting its stamina would take more, it is taken to be endless.
MAX_CELLS = 20_000_000  # in all of one agent's grids
MAX_PARTICLES = 100_000_000  # in all of its clouds
REFUTED = -40.0  # the log weight of a particle that the observation rules out

HABIT = np.dtype([(name, "i8") for name in ("speed", "stamina", "phases", "reach", "sign", "hunted")])


class Assumptions(NamedTuple):
    rules: np.ndarray
    table: np.ndarray  # see `neighbours`
    habit: np.ndarray  # HABIT, one. Within `reach` it flees the observer (`sign` 1) or chases it (-1).


class Seen(NamedTuple):
    allowed: np.ndarray  # by state
    fallback: np.ndarray  # the states to start again from


class Cloud(NamedTuple):
    states: np.ndarray


@kernel
def _chance(model: Assumptions, cell: int, walk: np.ndarray, action: int) -> float:
    size, actions, habit = model.rules[0]["size"], model.table.shape[1], model.habit[0]
    if abs(cell - walk[0]) > habit["reach"] * size or apart(size, cell, walk[0]) > habit["reach"]:
        return 1 / actions
    best, count = best_moves(model.table, size, cell, walk[:1], habit["sign"]), 0
    for k in range(actions):
        count += best >> k & 1
    return (1 - PURPOSE) / actions + PURPOSE * (best >> action & 1) / count


@kernel
def _successor(model: Assumptions, state: int, walk: np.ndarray, action: int) -> tuple[int, float]:
    """`walk` is the observer's cell before the step and after each of its ticks."""
    habit, cells = model.habit[0], len(model.table)
    phase, cell = (0, state) if state < cells else divmod(state, cells)
    chance = _chance(model, cell, walk, action)
    if phase == habit["phases"]:
        return state, chance
    moving = ticks_moving(
        model.rules[0], habit["speed"], habit["stamina"] - phase * max(1, habit["speed"]), action
    )
    for tick in range(len(walk) - 1):
        cell = model.table[cell, action] if tick < moving else cell
        if habit["hunted"] and cell == walk[tick + 1]:
            return habit["phases"] * cells + cell, chance
    return min(phase + (moving > 0), habit["phases"] - 1) * cells + cell, chance


@entry
def _spread(model: Assumptions, before: np.ndarray, after: np.ndarray, walk: np.ndarray) -> None:
    spread_all(_successor, model, before, after, walk, model.table.shape[1])


@kernel
def _draw(model: Assumptions, cloud: Cloud, i: int, seen: Seen, key: int) -> float:
    cloud.states[i] = seen.fallback[int(uniform(key, 1) * len(seen.fallback))]
    return 0.0


@kernel
def _move(model: Assumptions, cloud: Cloud, i: int, walk: np.ndarray, seen: Seen, key: int) -> float:
    """A refuted particle starts again with next to no weight, so it matters only if all are refuted."""
    left = uniform(key, 0)
    for action in range(model.table.shape[1]):
        state, chance = _successor(model, cloud.states[i], walk, action)
        left -= chance
        if left < 0:
            break
    cloud.states[i] = state
    return 0.0 if seen.allowed[state] else REFUTED + _draw(model, cloud, i, seen, key)


@parallel_entry
def _draw_all(model: Any, cloud: Any, log_weights: Any, seen: Any, key: int, numbers: Any) -> None:
    draw_all(_draw, model, cloud, log_weights, seen, key, numbers)


@parallel_entry
def _move_all(model: Any, cloud: Any, log_weights: Any, walk: Any, seen: Any, key: int) -> None:
    move_all(_move, model, cloud, log_weights, walk, seen, key)


class Tracker:
    """One agent's belief through one episode, from its first observation on."""

    def __init__(self, scenario: Scenario, seed: int, observation: Observation) -> None:
        settings, self._last = scenario.settings, observation
        self._settings, self._sight, self._size = settings, settings.sensors, scenario.map.size
        self._number, self._seed, self._steps = scenario.map.number, seed, 0
        self._own_side = settings.sides[settings.names.index(observation.name)]
        self._stamina = self._own_side.stamina
        count, others = settings.filter.particles, len(observation.others)
        if others * self._size**2 > MAX_CELLS or others * (count or 0) > MAX_PARTICLES:
            limits = f"{MAX_CELLS:,} cells or {MAX_PARTICLES:,} particles"
            raise InputError(f"{scenario.name}: a belief about {others} agents would hold over {limits}.")
        rules, blocked = build_model(settings).rules, scenario.map.blocked()
        self._table, self._moves = neighbours(rules, blocked), rules["moves"][0]
        self._open = ~(blocked & rules["blocking"][0]).ravel()
        starts = ~blocked.ravel()  # nobody starts on an obstacle, or on the observer
        starts[self._number(observation.cell)] = False

        self._models: dict[str, Assumptions] = {}
        self.filters: dict[str, ExactFilter | ParticleFilter] = {}
        for k, other in enumerate(observation.others):
            model = self._models[other.name] = Assumptions(rules, self._table, self._habit(other.name))
            seen = self._seen(other, starts)
            if count is None:
                prior = np.bincount(seen.fallback, minlength=len(seen.allowed)).astype(float)
                self.filters[other.name] = ExactFilter(model, _spread, prior)
            else:
                binding = Binding(model, lambda n: Cloud(np.empty(n, np.int64)), _draw_all, _move_all)
                key = fold(stream_key(seed, Stream.FILTER), k)
                self.filters[other.name] = ParticleFilter(
                    binding, count, settings.filter.resample_below, key, seen
                )

    def update(self, action: int, observation: Observation) -> None:
        """It takes the observer's own action, and never a reward."""
        walk = np.full(1 + self._settings.ticks_per_step, self._number(self._last.cell))
        end = self._number(observation.cell)
        for tick in range(len(walk) - 1):
            walk[tick + 1] = end if walk[tick] == end else self._table[walk[tick], action]
        self._last, self._steps = observation, self._steps + 1
        if self._settings.ticks_per_step > 1 and self._moves[action].any():
            self._stamina = max(0, self._stamina - max(1, self._own_side.speed))
        for other in observation.others:
            seen, own = self._seen(other, self._open), self.filters[other.name]
            if isinstance(own, ExactFilter):
                own.update(walk, *seen)
            else:
                own.update(walk, seen)

    def belief(self, keep: float = 0) -> GridBelief:
        """A cloud is kept as its share of each cell, which loses nothing, so `keep` has no use here."""
        return with_modes(self.grids())

    def sampled(self, belief: GridBelief, keep: float) -> GridBelief:
        return belief

    def grids(self) -> GridBelief:
        """The belief without its modes."""
        me, names, cells = self._last.name, tuple(self.filters), self._size**2
        grids, captured = np.empty((len(names), cells), np.float32), []
        lying = np.zeros(cells, np.float32)
        for k, mass in enumerate(map(self._mass, names)):
            grids[k] = mass.reshape(-1, cells).sum(axis=0)
            lying += mass[-cells:]
            captured.append(mass[-cells:].sum())
        grids[grids < 1e-12] = 0  # what refuted particles leave
        about = [name for name in names if name == self._settings.agent.about]
        about = about or [name for name in names if is_predator(name) != is_predator(me)] or list(names)
        sizes = [
            effective_size(own.weights) for own in self.filters.values() if isinstance(own, ParticleFilter)
        ]
        summary = GridSummary(
            size=self._size,
            names=names,
            about=tuple(about),
            particles=self._settings.filter.particles,
            effective_size=min(sizes, default=None),
        )
        estimates = Estimates(name=me, cell=self._last.cell, captured=tuple(captured))
        return GridBelief(summary, grids.ravel(), lying, estimates)

    @property
    def surprise(self) -> float:
        return sum(own.surprise for own in self.filters.values())

    @property
    def events(self) -> tuple[str, ...]:
        """Either filter starts again from the cells that fit, when nothing that it held does."""
        return ("unexplained", "reseeded") * any(own.events for own in self.filters.values())

    def states(self, count: int) -> States:
        """That many draws of everyone's state; for 0, each agent's likeliest. Its own stamina and the clock
        are reckoned from its own actions."""
        names = self._settings.names
        cells = self._size**2
        rng = generator(self._seed, Stream.FILTER, self._steps)
        agents, clocks = np.zeros((count or 1, len(names)), AGENT), np.zeros(count or 1, CLOCK)
        me = agents[:, names.index(self._last.name)]
        (me["x"], me["y"]), me["stamina"] = self._last.cell, self._stamina
        for name in self.filters:
            mass, habit, own = self._mass(name), self._models[name].habit[0], agents[:, names.index(name)]
            phase, cell = np.divmod(
                rng.choice(len(mass), count, p=mass / mass.sum()) if count else mass.argmax(), cells
            )
            (own["y"], own["x"]), own["captured"] = np.divmod(cell, self._size), phase == habit["phases"]
            own["stamina"] = (
                10**9 * bool(habit["stamina"])
                if habit["phases"] == 1
                else habit["stamina"] - phase * max(1, habit["speed"])
            )
        clocks["ticks"] = self._steps * self._settings.ticks_per_step
        clocks["captures"] = agents["captured"].sum(axis=1)
        return States(clocks, agents, np.empty(0), np.empty(0))

    def _mass(self, name: str) -> np.ndarray:
        own, states = self.filters[name], (self._models[name].habit["phases"][0] + 1) * self._size**2
        return (
            own.weights
            if isinstance(own, ExactFilter)
            else np.bincount(own.particles.states, own.weights, states)
        )

    def _habit(self, name: str) -> np.ndarray:
        settings, opposed = self._settings, is_predator(name) != is_predator(self._last.name)
        side = settings.sides[settings.names.index(name)]
        phases, stamina = 1 + -(-max(0, side.stamina) // max(1, side.speed)), side.stamina
        if settings.ticks_per_step == 1 or phases > settings.horizon or phases * self._size**2 > MAX_STATES:
            phases, stamina = 1, side.stamina and max(side.stamina, side.speed)
        reacts = opposed and self._sight.agents and settings.policy_of(name) != "random"
        reach, sign = self._sight.radius if reacts else -1, -1 if is_predator(name) else 1
        return np.array([(side.speed, stamina, phases, reach, sign, opposed and sign == 1)], HABIT)

    def _seen(self, other: Sighting, possible: np.ndarray) -> Seen:
        now, phases = self._last, self._models[other.name].habit["phases"][0]
        fits = self._sight.fits(now.cell, other).ravel()
        allowed, fallback = np.tile(fits, phases + 1), np.flatnonzero(fits & possible)
        seen_captured = other.cell and not is_predator(other.name) and _predator_on(other.cell, now)
        if seen_captured:
            allowed[: -len(fits)], fallback = False, fallback + phases * len(fits)
        return Seen(allowed, fallback)


def _predator_on(cell: tuple[int, int], seen: Observation) -> bool:
    own = seen.cell == cell and is_predator(seen.name)
    return own or any(other.cell == cell and is_predator(other.name) for other in seen.others)
