"""Scenario files: DuckieMDP's experiment YAML, plus our sections for sensors, filter and agent."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator, model_validator

from beliefscope.errors import InputError
from beliefscope.files import Section, validate
from beliefscope.sim import scenario as generic
from beliefscope.sim.duckietown.geometry import CAMERA_FOV_DEG, TICK
from beliefscope.sim.duckietown.maps import (
    Index,
    Number,
    ObjectEntry,
    Size,
    Town,
    bundled_maps,
    find_map,
    load_map,
)
from beliefscope.sim.duckietown.names import INDEX
from beliefscope.sim.scenario import Chance, Params, Particles, Planning, PolicyInput

Map = Town
FOLDER = ("config.yaml",)
BUNDLED_MAPS = bundled_maps()

Amount = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Noise = Annotated[float, Field(ge=0, le=10)]  # a standard deviation
Count = Annotated[int, Field(ge=0, le=10**9)]


class Environment(Section):
    map_name: str = "small_loop"
    max_steps: Annotated[int, Field(ge=1, le=10**9)] = 1500  # ticks
    frame_skip: Annotated[int, Field(ge=1, le=300)] = 6
    accept_start_angle_deg: Positive = 60.0
    user_tile_start: tuple[int, int] | None = None
    goal_tile: tuple[Index, Index] | None = None
    spawn_attempts: Annotated[int, Field(ge=1, le=10_000)] = 50
    spawn_max_abs_d: Amount | None = None
    spawn_max_abs_phi: Amount | None = None
    spawn_position_bounds_xz: tuple[Number, Number, Number, Number] | None = None
    spawn_route_direction: Literal["clockwise", "counterclockwise"] | None = None
    spawn_route_center: tuple[Number, Number] | None = None
    spawn_min_route_alignment: Number = 0.5
    render_observations: bool = False  # no effect
    domain_rand: bool = False

    @field_validator("domain_rand")
    @classmethod
    def _off(cls, value: bool) -> bool:
        if value:
            raise ValueError("domain randomisation is not simulated. Set it to false.")
        return value


class Actions(Section):
    v_fast: Positive = 0.40
    v_slow: Amount = 0.15
    w0: Positive = 1.5
    wheel_base: Positive = 0.102
    wheel_slip: Chance = 0.0  # standard deviation of each wheel's gain, drawn once per decision


class State(Section):
    stop_lateral_limit: Amount = 0.40
    stop_orientation_cos: Number = 0.70710678
    sign_to_line_offset: Number = 0.20
    stop_max_distance: Amount = 3.0
    stop_zone: Amount = 0.45
    stop_pass_distance: Amount = 0.55
    stop_speed: Amount = 0.02
    stop_hold_steps: Count = 1
    tile_lookahead: Amount = 0.30
    curvature_threshold: Amount = 0.05
    duck_max_distance: Amount = 2.0
    duck_near_distance: Amount = 0.60
    duck_corridor_width: Amount = 0.35


class ContinuousState(Section):
    max_speed: Positive = 0.41
    max_abs_curvature: Positive = 8.0
    max_stop_distance: Positive = 3.0
    max_duck_distance: Positive = 2.0
    max_relative_speed: Positive = 0.5
    curvature_samples: Annotated[int, Field(ge=2, le=10_000)] = 33
    duck_detection_range: Amount | None = None
    duck_detection_corridor_width: Amount | None = None
    duck_detection_forward_only: bool = False


class DuckController(Section):
    p_cross: Chance = 0.02
    make_dynamic: bool = True
    require_duck: bool = True
    inject_if_missing: bool = False
    spawn_pos: tuple[Number, Number] = (1.62, 0.5)
    spawn_rotate: Number = 0.0
    spawn_height: Size = 0.08
    walk_distance: Amount = 0.9
    trigger_min_ego_distance: Amount = 0.55
    trigger_max_ego_distance: Amount = 1.1
    spawn_on_ego_proximity: bool = False
    max_crossings_per_episode: Count = 0
    repeat_rearm_distance: Amount = 0.0
    inject_stop_if_missing: bool = False
    require_stop: bool = False
    stop_spawn_pos: tuple[Number, Number] = (1.2, 2.1)
    stop_spawn_rotate: Number = 180.0
    stop_spawn_height: Size = 0.18


class Reward(Section):
    alpha_progress: Number = 1.0
    alpha_lateral: Number = 10.0
    alpha_heading: Number = 2.0
    step_cost: Number = 0.01
    collision_duck: Number = -100.0
    other_collision: Number = -50.0
    offroad: Number = -50.0
    stop_violation: Number = -20.0
    full_stop: Number = 10.0
    goal: Number = 50.0
    duck_yield: Number = 0.0
    duck_unsafe: Number = 0.0
    duck_yield_speed: Amount = 0.04
    unnecessary_stop: Number = 0.0
    idle_speed: Amount = 0.04
    stop_exemption_distance: Amount = 0.45
    stop_approach_distance: Amount = 0.0
    stop_approach_speed: Amount = 0.02
    stop_approach_yield: Number = 0.0
    stop_approach_unsafe: Number = 0.0
    straight_steer_penalty: Number = 0.0
    straight_curvature_threshold: Amount = 0.05
    max_steer_command: Positive = 1.5


class Sensors(Section):
    lane_offset_noise: Noise = 0.02  # m
    lane_heading_noise: Noise = 0.06  # rad
    lane_dropout: Chance = 0.05
    odometry_distance_noise: Noise = 0.004  # m per decision
    odometry_turn_noise: Noise = 0.02  # rad per decision
    field_of_view_deg: Annotated[float, Field(ge=1, le=360)] = round(CAMERA_FOV_DEG, 1)
    max_range: Annotated[float, Field(ge=0.01, le=100)] = 1.2  # m, from the camera
    range_noise: Noise = 0.04  # m
    bearing_noise: Noise = 0.08  # rad
    miss: Chance = 0.1
    false_alarms: Annotated[float, Field(ge=0, le=20)] = 0.05  # per decision
    occlusion: bool = True

    @property
    def half_view(self) -> float:
        return math.radians(self.field_of_view_deg) / 2


class Kidnap(Section):
    # The robot is moved as it begins.
    decision: Annotated[int, Field(ge=1, le=generic.MAX_DECISIONS)] | None = None
    min_distance: Amount = 0.6  # m


class Agent(Section):
    policy: str | None = None  # built in: a file never names code to run
    input: PolicyInput = "truth"
    slice: tuple[str, str] = ("offset", "heading")  # the variables over which the policy view shows a table

    @field_validator("slice")
    @classmethod
    def _two_variables(cls, names: tuple[str, str]) -> tuple[str, str]:
        if len(set(names) & set(INDEX)) < 2:
            raise ValueError(f"should be two of {', '.join(INDEX)}.")
        return names


class Filter(Section):
    particles: Particles = 5000
    resample_below: Chance = 0.5  # effective sample size / particles
    prior: Literal["spawn", "anywhere"] = "spawn"
    reseed: bool = True  # search the whole map when observations stop fitting
    min_slip: Chance = 0.05  # the filter assumes at least this much wheel slip
    position_jitter: Noise = 0.0017  # m per sqrt(s)
    duck_surprise: Chance = 0.0005  # per decision, that a waiting duck sets off against its rules
    assume: dict[str, Any] = Field(default_factory=dict)  # where the filter's model differs from the world


class Evaluation(Section):
    seeds: list[int] | None = None
    episodes: Count | None = None
    development_seeds: list[int] | None = None
    development_episodes: Count | None = None
    final_seeds: list[int] | None = None
    final_episodes: Count | None = None
    success_min_progress_m: Amount = 5.0
    success_max_brake_ratio: Amount = 0.25
    brake_command_threshold: Amount | None = None
    move_command_threshold: Amount | None = None
    spin_omega_threshold: Amount | None = None
    resume_window_steps: Count | None = None


# Accepted, and left out of recordings: they can hold account names and local paths.
Unused = Annotated[Any, Field(exclude=True)]
MODEL_SECTIONS = {
    "environment",
    "actions",
    "state",
    "continuous_state",
    "duck_controller",
    "reward",
    "sensors",
}


class Settings(generic.Settings):
    world: Literal["duckietown"] = "duckietown"
    agent: Agent = Field(default_factory=Agent)
    algorithm: Literal["q_learning", "sarsa", "dqn", "sac", "td3"] | None = None
    environment: Environment = Field(default_factory=Environment)
    actions: Actions = Field(default_factory=Actions)
    state: State = Field(default_factory=State)
    continuous_state: ContinuousState = Field(default_factory=ContinuousState)
    duck_controller: DuckController = Field(default_factory=DuckController)
    reward: Reward = Field(default_factory=Reward)
    sensors: Sensors = Field(default_factory=Sensors)
    kidnap: Kidnap = Field(default_factory=Kidnap)
    filter: Filter = Field(default_factory=Filter)
    planner: Planning = Field(default_factory=Planning)
    supervisor: generic.Supervised = None
    evaluation: Evaluation = Field(default_factory=Evaluation)
    stage: Unused = None
    q_learning: Params = Field(default_factory=dict)
    sarsa: Params = Field(default_factory=dict)
    dqn: Params = Field(default_factory=dict)
    sac: Params = Field(default_factory=dict)
    td3: Params = Field(default_factory=dict)
    lane_teacher: Params = Field(default_factory=dict)
    transition_model: Unused = None
    training: Params = Field(default_factory=dict)
    wandb: Unused = None

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if self.horizon > generic.MAX_DECISIONS:
            raise ValueError(f"environment.max_steps: the limit is {generic.MAX_DECISIONS:,} decisions.")
        if self.filter.assume:
            self.assumed()
        return self

    @property
    def default_policy(self) -> str:
        return "teacher"

    @property
    def period(self) -> float:
        return self.environment.frame_skip * TICK

    @property
    def horizon(self) -> int:
        return -(-self.environment.max_steps // self.environment.frame_skip)

    @property
    def continuous(self) -> bool:
        return self.algorithm in ("sac", "td3")

    def time_limit(self, decisions: int) -> dict[str, Any]:
        return {"environment.max_steps": decisions * self.environment.frame_skip}

    def dynamics(self, its_map: Town) -> str:
        numbers = self.model_dump_json(
            include={*MODEL_SECTIONS, "kidnap"}, exclude={"environment": {"map_name"}}
        )
        return numbers + its_map.model_dump_json()

    def assumed(self) -> "Settings":
        """The world as the filter takes it to be."""
        data = generic.override(self.model_dump(include=MODEL_SECTIONS), self.filter.assume)
        assumed = validate(Settings, data, "filter.assume")
        if set(data) - MODEL_SECTIONS or _map_settings(assumed) != _map_settings(self):
            raise InputError(
                "filter.assume: can change the model's numbers, but not the map or what is on it."
            )
        return assumed


def _map_settings(settings: Settings) -> tuple[Any, ...]:
    """The settings that `resolve` builds into the map."""
    ducks = settings.duck_controller.model_dump().items()
    placing = ("inject_", "stop_spawn_", "spawn_pos", "spawn_rotate", "spawn_height")
    return settings.environment.map_name, [value for key, value in ducks if key.startswith(placing)]


def remap(old: generic.Scenario, new: Settings) -> Any:
    """The map for changed settings."""
    if _map_settings(old.settings) != _map_settings(new):
        raise InputError("A recording's map, ducks and signs are fixed. Change them in a scenario file.")
    return old.map


def resolve(
    data: dict[str, Any], where: object, folder: Path, overrides: Mapping[str, Any]
) -> tuple[Settings, Town]:
    """Validate a scenario, and load its map with the duck and the stop sign that it asks for."""
    if "tiles" in data:
        raise InputError(f"{where}: is a map, not a scenario. Use it with --set environment.map_name={where}")
    settings = validate(Settings, data, where)
    name = settings.environment.map_name
    folders = (Path(), folder) if "environment.map_name" in overrides else (folder,)
    try:
        path = find_map(name, *folders)
    except InputError as error:
        raise InputError(f"{where}: environment.map_name: {error}") from None
    town = load_map(path)

    ducks = settings.duck_controller
    for kind, inject, require, prefix in (
        ("duckie", "inject_if_missing", "require_duck", "spawn"),
        ("sign_stop", "inject_stop_if_missing", "require_stop", "stop_spawn"),
    ):
        if any(thing.kind == kind for thing in town.objects):
            continue
        if getattr(ducks, inject):
            entry = {key: getattr(ducks, f"{prefix}_{key}") for key in ("pos", "rotate", "height")}
            town = town.with_objects(ObjectEntry(kind=kind, **entry))
        elif getattr(ducks, require):
            fix = f"Set duck_controller.{inject} to true, or duck_controller.{require} to false."
            raise InputError(f"{where}: the map {name!r} has no {kind}. {fix}")
    return settings, town
