"""Scenario files for the planar world."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from beliefscope.errors import InputError
from beliefscope.files import Section, validate
from beliefscope.sim import scenario as generic
from beliefscope.sim.planar.records import Bounds, Site
from beliefscope.sim.scenario import Chance, Particles, PolicyInput

Map = Site
FOLDER = ("config.yaml",)
BUNDLED_MAPS: list[str] = []  # a scenario lists its own landmarks
MARGIN = 1.0  # m around the landmarks and the route

Number = Annotated[float, Field(ge=-1e7, le=1e7)]
Noise = Annotated[float, Field(ge=0, le=100)]
Positive = Annotated[float, Field(ge=1e-3, le=1e4)]
Places = Annotated[tuple[tuple[Number, Number], ...], Field(max_length=5000)]


class Robot(Section):
    start: tuple[Number, Number, Number] = (0, 0, 0)
    start_noise: tuple[Noise, Noise] = (0.2, 0.1)  # m along each axis, and rad
    speed: Positive = 0.8  # m/s, at most
    turn_rate: Positive = 1.2  # rad/s, at most
    position_noise: Noise = 0.04  # m per sqrt(s)
    heading_noise: Noise = 0.04  # rad per sqrt(s)
    turn_noise: Noise = 0.0  # rad per sqrt(rad) turned


class Sensors(Section):
    max_range: Positive = 4.0  # m
    field_of_view_deg: Annotated[float, Field(ge=1, le=360)] = 120
    range_noise: Noise = 0.1  # m
    range_noise_per_m: Noise = 0.0
    bearing_noise: Noise = 0.05  # rad
    # Student's degrees of freedom; None for Gaussian.
    tails: Annotated[float, Field(ge=1, le=1e3)] | None = None
    miss: Chance = 0.1
    modelled: bool = True  # False in a user's log, where none of the above is known

    @property
    def half_view(self) -> float:
        return math.radians(self.field_of_view_deg) / 2


class Agent(Section):
    policy: str | None = None
    input: PolicyInput = "belief"


class Filter(Section):
    particles: Particles = 5000
    resample_below: Chance = 0.5
    prior: Literal["start", "anywhere"] = "start"
    reseed: bool = True
    assume: dict[str, Any] = Field(default_factory=dict)


class Settings(generic.Settings):
    world: Literal["planar"] = "planar"
    landmarks: Places = ()
    route: Places = ()  # waypoints, visited in turn for ever
    reach: Positive = 0.4  # m from a waypoint that counts as arriving
    seconds_per_step: Positive = 0.2
    max_steps: Annotated[int, Field(ge=1, le=generic.MAX_DECISIONS)] = 300
    robot: Robot = Field(default_factory=Robot)
    sensors: Sensors = Field(default_factory=Sensors)
    agent: Agent = Field(default_factory=Agent)
    filter: Filter = Field(default_factory=Filter)

    @property
    def default_policy(self) -> str:
        return "tour"

    @property
    def period(self) -> float:
        return self.seconds_per_step

    @property
    def horizon(self) -> int:
        return self.max_steps

    def time_limit(self, decisions: int) -> dict[str, Any]:
        return {"max_steps": decisions}

    def dynamics(self, its_map: Site) -> str:
        return self.model_dump_json(exclude={"description", "seed", "agent", "filter"})

    def assumed(self) -> "Settings":
        """The world as the filter takes it to be."""
        if set(generic.override({}, self.filter.assume)) - {"robot", "sensors"}:
            raise InputError("filter.assume: can change only the sections robot and sensors.")
        return validate(Settings, generic.override(self.model_dump(), self.filter.assume), "filter.assume")


def around(points: np.ndarray, margin: float) -> Bounds:
    (x0, y0), (x1, y1) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return x0, x1, y0, y1


def remap(old: generic.Scenario | None, new: Settings) -> Site:
    new.assumed()
    points = np.array([*new.landmarks, *new.route, new.robot.start[:2]])
    return Site(landmarks=new.landmarks, bounds=around(points, MARGIN))


def resolve(
    data: dict[str, Any], where: object, folder: Path, overrides: Mapping[str, Any]
) -> tuple[Settings, Site]:
    settings = validate(Settings, data, where)
    return settings, remap(None, settings)


def framed(scenario: generic.Scenario, columns: Mapping[str, np.ndarray]) -> generic.Scenario:
    """A log's header is written before its steps, so the room that they need is worked out from them."""
    site, settings = scenario.map, scenario.settings
    if site.bounds is None:
        paths = [
            np.transpose([columns[f"{who}x"], columns[f"{who}y"]])
            for who in ("", "belief_")
            if f"{who}x" in columns
        ]
        spread = np.nan_to_num(columns.get("radius90", 0.0)) if not len(site.points) else 0.0
        paths += [paths[-1] + sign * np.reshape(spread, (-1, 1)) for sign in (-1, 1)] if paths else []
        points = np.concatenate([site.points, *paths])
        points = points[np.isfinite(points).all(axis=1)] if np.isfinite(points).any() else np.zeros((1, 2))
        site = site.model_copy(update={"bounds": around(points, 0.06 * np.ptp(points, axis=0).max() or 1)})
    if not settings.sensors.modelled and (
        furthest := np.nan_to_num(columns.get("furthest_reading", 0.0)).max()
    ):
        settings = settings.model_copy(
            update={"sensors": settings.sensors.model_copy(update={"max_range": furthest})}
        )
    return generic.Scenario(scenario.name, settings, site)
