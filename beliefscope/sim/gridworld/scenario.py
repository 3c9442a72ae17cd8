"""Scenario files: PPAGE's config, as a folder or as one file, plus our sections for agent and filter."""

import logging
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, model_validator

from beliefscope.errors import InputError, suggest
from beliefscope.files import Section, validate
from beliefscope.sim import scenario as generic
from beliefscope.sim.gridworld import plugins
from beliefscope.sim.gridworld.records import Board, Sight, is_predator
from beliefscope.sim.scenario import Chance, Particles, PolicyInput

Map = Board
FOLDER = ("env.yaml", "agents.yaml", "observations.yaml", "rewards.yaml", "actions.yaml")
BUNDLED_MAPS: list[str] = []  # each seed deals its own

MAX_SIZE, MAX_SIDE, MAX_SPEED = 1000, 500, 100
OPEN_ENDED = 1000  # the steps that a recorded episode gets if the scenario has no time limit
Count = Annotated[int, Field(ge=-(10**9), le=10**9)]


class _Theirs(Section):
    tolerant = True


class Dynamics(_Theirs):
    allow_cell_sharing: bool = True
    block_agents_by_obstacles: bool = True


class Termination(_Theirs):
    capture_threshold: Count = 1
    max_steps: Annotated[int, Field(ge=1, le=10**9)] | None = None  # ticks


class Env(_Theirs):
    ignored = ("name", "render_mode", "window_size", "seed")  # Settings moves the seed to the top
    size: Annotated[int, Field(ge=1, le=MAX_SIZE)]
    obstacle_percentage: Annotated[float, Field(ge=0, le=100)]
    dynamics: Dynamics = Field(default_factory=Dynamics)
    termination: Termination = Field(default_factory=Termination)


class Side(_Theirs):
    ignored = ("base_type",)
    count: Annotated[int, Field(ge=0, le=MAX_SIDE)]
    speed: Annotated[int, Field(ge=0, le=MAX_SPEED)]
    stamina: Count


class Agents(_Theirs):
    ignored = ("naming",)
    predators: Side
    preys: Side


class BuilderParams(_Theirs):
    radius: Annotated[float, Field(ge=-1e6, le=1e6)] = 3
    include_agents: bool = True
    include_obstacles: bool = True
    include_walls: bool = False
    distance_type: str | None = None


class Observations(_Theirs):
    ignored = ("per_agent",)
    type: str
    params: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, data: Any) -> Any:
        """A built-in builder's parameters are checked. A user's own takes whatever it likes."""
        if isinstance(data, dict) and data.get("type") in plugins.BUILDERS:
            return {**data, "params": validate(BuilderParams, data.get("params"), "params").model_dump()}
        return {**data, "params": data.get("params") or {}} if isinstance(data, dict) else data


class Base(_Theirs):
    ignored = ("weight",)
    enabled: bool


class Shaping(_Theirs):
    ignored = ("applies_to",)
    name: str
    weight: Annotated[float, Field(ge=-1e9, le=1e9)] = 1.0


class Rewards(_Theirs):
    ignored = ("normalization",)
    base: Base
    shaping: Annotated[list[Shaping], Field(max_length=plugins.MAX_TERMS - 1)] | None = None

    @property
    def terms(self) -> list[tuple[str, float]]:
        """Names and weights, in the order in which they are added."""
        return [("base", 1.0)] * self.base.enabled + [(term.name, term.weight) for term in self.shaping or ()]


class Actions(_Theirs):
    ignored = ("params",)
    type: str


class Agent(Section):
    name: str | None = None  # whose view and belief are shown; by default the first agent
    about: str | None = None  # the agent that the belief view shows; by default all opponents
    policy: str | None = None  # that agent's; by default its side's
    input: PolicyInput = "belief"
    predators: Literal["hunter", "random"] = "hunter"
    preys: Literal["flee", "random"] = "flee"


class Filter(Section):
    particles: Particles | None = None  # None for the exact filter
    resample_below: Chance = 0.5


class Algorithm(_Theirs):
    name: str = "iql"
    params: generic.Params = Field(default_factory=dict)


class Experiment(_Theirs):
    algorithm: Algorithm = Field(default_factory=Algorithm)


class Settings(generic.Settings):
    world: Literal["gridworld"] = "gridworld"
    env: Env
    agents: Agents
    observations: Observations
    rewards: Rewards
    actions: Actions
    agent: Agent = Field(default_factory=Agent)
    filter: Filter = Field(default_factory=Filter)
    planner: generic.Planning = Field(default_factory=generic.Planning)
    supervisor: generic.Supervised = None
    experiment: Experiment = Field(default_factory=Experiment)

    @model_validator(mode="before")
    @classmethod
    def _seed_to_the_top(cls, data: Any) -> Any:
        """In PPAGE it is `env.seed`, and null draws one."""
        if not (isinstance(data, dict) and isinstance(data.get("env"), dict) and "seed" in data["env"]):
            return data
        return data | {"seed": secrets.randbits(32) if data["env"]["seed"] is None else data["env"]["seed"]}

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if not 0 < len(self.names) <= self.env.size**2:
            raise ValueError(
                f"agents: at this env.size there can be from 1 to {self.env.size**2}, not {len(self.names)}."
            )
        if self.ticks_per_step < 1:
            raise ValueError("agents: someone needs a speed of 1 or more.")
        if self.horizon > generic.MAX_DECISIONS:
            raise ValueError(f"env.termination.max_steps: the limit is {generic.MAX_DECISIONS:,} steps.")
        if self.agent.about == self.subject:
            raise ValueError(f"agent.about: {self.subject} is the watched agent, who knows where it is.")
        for key, name in ("name", self.agent.name), ("about", self.agent.about):
            if name is not None and name not in self.names:
                raise ValueError(f"agent.{key}: there is no {name!r}. {suggest(name, self.names)}")
        return self

    @property
    def names(self) -> tuple[str, ...]:
        counts = ("predator", self.agents.predators.count), ("prey", self.agents.preys.count)
        return tuple(f"{side}_{n + 1}" for side, count in counts for n in range(count))

    @property
    def sides(self) -> list[Side]:
        """Each agent's speed and stamina."""
        return [side for side in (self.agents.predators, self.agents.preys) for _ in range(side.count)]

    @property
    def ticks_per_step(self) -> int:
        return max(side.speed for side in self.sides)

    @property
    def subject(self) -> str:
        return self.agent.name or self.names[0]

    def policy_of(self, name: str) -> str:
        return self.agent.predators if is_predator(name) else self.agent.preys

    @property
    def default_policy(self) -> str:
        return self.policy_of(self.subject)

    @property
    def sensors(self) -> Sight:
        kind, params, size = self.observations.type, self.observations.params, self.env.size
        radius = {"absolute": 2 * size, "relative": 2 * size}.get(kind, -1)
        radius = max(-1, min(2 * size, int(params["radius"]))) if kind == "local_radius" else radius
        agents, obstacles = (radius >= 0 and params[key] for key in ("include_agents", "include_obstacles"))
        return Sight(
            size=size, radius=radius, agents=agents, obstacles=obstacles, distances=kind == "default"
        )

    @property
    def period(self) -> float:
        return 0.25  # the grid has no clock; PPAGE's window also shows four steps a second

    @property
    def horizon(self) -> int:
        ticks = self.env.termination.max_steps
        return OPEN_ENDED if ticks is None else -(-ticks // self.ticks_per_step)

    def time_limit(self, decisions: int) -> dict[str, Any]:
        return {"env.termination.max_steps": decisions * self.ticks_per_step}

    def dynamics(self, its_map: Board) -> str:
        return self.model_dump_json(include={"env", "agents", "observations", "rewards", "actions"})


def deal(settings: Settings, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Where the agents and the obstacles start, as rows (x, y), by PPAGE's two shuffles."""
    size, count = settings.env.size, settings.agents.predators.count + settings.agents.preys.count
    agents = rng.permutation(size * size)[:count]
    free = np.ones(size * size, bool)
    free[agents] = False
    obstacles = rng.permutation(np.flatnonzero(free))[
        : int(settings.env.obstacle_percentage / 100.0 * size * size)
    ]
    return np.column_stack(divmod(agents, size)), np.column_stack(divmod(obstacles, size))


def remap(old: object, new: Settings) -> Board:
    """The board that the seed deals."""
    return Board(size=new.env.size, obstacles=deal(new, np.random.default_rng(new.seed))[1].tolist())


def resolve(
    data: dict[str, Any], where: object, folder: Path, overrides: Mapping[str, Any]
) -> tuple[Settings, Board]:
    if Path(str(where)).name in FOLDER and not {"env", "agents"} <= data.keys():
        raise InputError(f"{where}: is one file of a config folder. Give the folder.")
    if "seed" in data and isinstance(data.get("env"), dict):  # ours outranks PPAGE's
        data = data | {"env": data["env"] | {"seed": data["seed"]}}
    settings = validate(Settings, data, where)
    for key, name, choices in (
        ("observations.type", settings.observations.type, (*plugins.BUILDERS, *plugins.OBSERVATIONS)),
        ("actions.type", settings.actions.type, (*plugins.MOVES, *plugins.ACTIONS)),
        *(
            ("rewards.shaping", name, (*plugins.TERMS, *plugins.REWARDS))
            for name, _ in settings.rewards.terms
        ),
    ):
        if name not in choices:
            own = "Your own must be registered in Python, and works only in parallel_env."
            raise InputError(f"{where}: {key}: unknown name {name!r}. {suggest(name, choices)} {own}")

    rewards = data["rewards"]
    scaling = rewards.get("normalization")
    idle = {
        "observations.per_agent": data["observations"].get("per_agent"),
        "applies_to": any(term.get("applies_to") for term in rewards.get("shaping") or ()),
        "rewards.normalization": scaling is not None,
        "rewards.base.weight": rewards["base"].get("weight", 1) != 1,
    }
    if keys := [key for key, is_set in idle.items() if is_set]:
        logging.getLogger("beliefscope").warning(f"{where}: no effect, as in PPAGE: {', '.join(keys)}.")
    return settings, remap(None, settings)
