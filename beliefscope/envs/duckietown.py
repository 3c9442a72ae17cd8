"""The driving task as a Gymnasium environment."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from beliefscope.belief.duckietown import Tracker
from beliefscope.episodes.contexts import LatentContext
from beliefscope.errors import InputError, suggest
from beliefscope.sim.duckietown import names
from beliefscope.sim.duckietown.geometry import CAMERA_PIXELS
from beliefscope.sim.duckietown.records import Observation
from beliefscope.sim.duckietown.world import EVENT_NAMES, REASON_NAMES, World
from beliefscope.sim.scenario import DEFAULT_SCENARIO, MAX_SEED, Scenario, load_scenario

NEAREST = 2  # detections of each kind in a "sensors" observation


class DuckietownEnv(gymnasium.Env[np.ndarray, Any]):
    """The driving task. `reset(seed=s)` gives the same episode as `beliefscope run --seed s`.

    actions: "discrete" or "continuous"; by default, whichever the scenario's algorithm uses.
    observe: "features" (privileged), "belief" (the same features, estimated), "sensors" or "camera".
    overrides: {"section.key": value}.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 5}  # noqa: RUF012

    def __init__(
        self,
        scenario: str | Path | Scenario = DEFAULT_SCENARIO,
        actions: str | None = None,
        observe: str = "features",
        overrides: Mapping[str, Any] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.scenario = load_scenario(scenario, overrides, world="duckietown")
        actions = actions or ("continuous" if self.scenario.settings.continuous else "discrete")
        for name, value, choices in (
            ("actions", actions, ("discrete", "continuous")),
            ("observe", observe, ("features", "sensors", "belief", "camera")),
            ("render_mode", render_mode or "rgb_array", ("rgb_array",)),
        ):
            if value not in choices:
                raise InputError(f"{name}: unknown choice {value!r}. {suggest(value, choices)}")
        self._world, self._observe, self.render_mode = World(self.scenario), observe, render_mode
        self.metadata = {**self.metadata, "render_fps": round(1 / self.scenario.settings.period) or 1}
        discrete = spaces.Discrete(len(names.ACTIONS))
        self.action_space = (
            discrete if actions == "discrete" else spaces.Box(self._world.low, self._world.high)
        )
        size = 5 + 3 * NEAREST * len(names.DETECTABLE) if observe == "sensors" else len(names.FEATURES)
        self.observation_space = spaces.Box(-1, 1, (size,), np.float32)
        if observe == "camera":
            self.observation_space = spaces.Box(0, 255, (*CAMERA_PIXELS[::-1], 3), np.uint8)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        if seed is not None and not 0 <= seed <= MAX_SEED:
            raise InputError(f"seed: should be from 0 to {MAX_SEED}, not {seed}.")
        super().reset(seed=seed)
        seed = int(self.np_random.integers(MAX_SEED + 1) if seed is None else seed)
        self._state = state = self._world.start(seed)
        # Views into the state, which is stepped in place: looking a field up costs as much as a decision.
        self._pose = state.bodies.robots.view(np.float64)[:3]
        self._events = state.outcome["events"]
        self._index, self._reward, self._features = (
            state.outcome[key][0] for key in ("index", "reward", "features")
        )
        if self._observe == "belief":
            self._tracker = Tracker(self.scenario, seed, self._world.observe(state))
        return self._observation(), self._info(0)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._world.step_in_place(self._state, action)
        if self._observe == "belief":
            self._tracker.update(self._world.command(action), self._world.observe(self._state))
        events = self._events.item()
        info = self._info(events)
        terminated, truncated = events & names.TERMINAL != 0, events & names.TIMEOUT != 0
        return self._observation(), info["reward_terms"]["total"], terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from beliefscope.render.export import draw  # most training never needs OpenGL

        return draw(self._latent())

    def _latent(self) -> LatentContext:
        scenario, truth = self.scenario, self._world.truth(self._state)
        return LatentContext(scenario.world, scenario.map, scenario.settings.sensors, truth, {})

    def _observation(self) -> np.ndarray:
        if self._observe == "features":
            return self._features.copy()
        if self._observe == "belief":
            return np.array(self._tracker.belief(keep=1).estimates.projection.features, np.float32)
        if self._observe == "camera":
            from beliefscope.render.duckietown.solid import photograph

            return photograph(self._latent())
        return self._encode(self._world.observe(self._state))

    def _encode(self, seen: Observation) -> np.ndarray:
        settings, lane = self.scenario.settings, seen.lane
        values = [1.0, lane.offset / 0.25, lane.heading / (math.pi / 2)] if lane else [0.0, 0.0, 0.0]
        values += [seen.distance / settings.period / settings.continuous_state.max_speed]
        values += [seen.turn / settings.period / settings.actions.w0]
        for kind in names.DETECTABLE:
            found = sorted((d.range, d.bearing) for d in seen.detections if d.kind == kind)[:NEAREST]
            for distance, bearing in found:
                values += [1.0, distance / settings.sensors.max_range, bearing / math.pi]
            values += [0.0, 0.0, 0.0] * (NEAREST - len(found))
        return np.array(values, np.float32).clip(-1, 1)

    def _info(self, events: int) -> dict[str, Any]:
        return {
            "pose": tuple(self._pose.tolist()),
            "index": tuple(self._index.tolist()),
            "reward_terms": dict(zip(names.REWARD_TERMS, self._reward.tolist())),  # noqa: B905
            "events": EVENT_NAMES[events][:],
            "reason": REASON_NAMES[events],
        }
