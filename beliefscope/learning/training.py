"""`beliefscope train`."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.agents.weights import Weights
from beliefscope.episodes.many import check_count
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import Progress
from beliefscope.errors import InputError, suggest
from beliefscope.files import check_output, finished
from beliefscope.learning import neural
from beliefscope.sim.scenario import load_scenario
from beliefscope.worlds import has_part, part

# Learners that Stable-Baselines3 lacks, and the nearest that it has.
LACKING = {"double_dqn": "dqn", "dueling_dqn": "dqn", "actor_critic": "a2c", "a3c": "a2c"}
POINTS = 100  # on a learning curve


@dataclass(frozen=True)
class Training:
    name: str
    learner: str
    weights: Weights  # which `policy=` takes
    returns: dict[str, np.ndarray]  # by episode, exploration included; on a grid, for each agent
    steps: int
    seconds: float

    @property
    def episodes(self) -> int:
        return len(next(iter(self.returns.values())))

    def curve(self, points: int = POINTS) -> tuple[list[int], dict[str, list[float]]]:
        """The episode at which each stretch ends, and the mean returns over it."""
        parts = np.array_split(np.arange(self.episodes), min(points, self.episodes)) if self.episodes else []
        return [int(p[-1]) + 1 for p in parts], {
            name: [float(v[p].mean()) for p in parts] for name, v in self.returns.items()
        }

    def describe(self) -> dict[str, Any]:
        ends, means = self.curve()
        facts = {
            "scenario": self.name,
            "learner": self.learner,
            "episodes": self.episodes,
            "steps": self.steps,
        }
        return {**facts, "seconds": self.seconds, "curve": {"episode": ends, **means}}


def train(
    source: Any,
    output: str | Path | None = None,
    *,
    learner: str | None = None,
    episodes: int | None = None,
    total_steps: int | None = None,
    teacher: bool | None = None,
    seed: int | None = None,
    agent: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    force: bool = False,
    progress: Progress | None = None,
) -> Training:
    """Train a policy on a scenario. Options default to what the scenario says. `total_steps` is for neural
    learners."""
    scenario = load_scenario(Run(source).scenario if is_recording(source) else source, overrides)
    if not has_part("learning", scenario.world):
        raise InputError(f"{scenario.name}: its world has no learners.")
    if teacher is not None and not hasattr(scenario.settings, "lane_teacher"):
        raise InputError(f"{scenario.name}: its world has no teacher.")
    given = {"seed": seed, "agent.name": agent, "lane_teacher.enabled": teacher}
    scenario = load_scenario(scenario, {key: value for key, value in given.items() if value is not None})
    world = part("learning", scenario.world)
    named, planned, params = world.plan(scenario)
    if learner is None and named == "dqn":
        named = (
            "double_dqn" if params.get("double_dqn") else "dueling_dqn" if params.get("dueling") else named
        )
    learner = (learner or named).lower().replace("-", "_")
    if learner in LACKING:
        raise InputError(f"Stable-Baselines3 has no {learner}. The nearest is --learner {LACKING[learner]}.")
    if learner not in (known := (*world.TABULAR, *world.NEURAL)):
        raise InputError(f"{scenario.name}: cannot be learnt by {learner!r}. {suggest(learner, known)}")
    suffix = ".npy" if learner in ("q_learning", "sarsa") else ".npz"
    if output is not None:
        if Path(output).suffix.lower() != suffix:
            raise InputError(f"{output}: what {learner} learns goes in a {suffix} file.")
        check_output(Path(output), force)
    if total_steps is not None and not (
        learner in world.NEURAL and isinstance(total_steps, Integral) and total_steps > 0
    ):
        raise InputError("total_steps: should be a whole number above 0, and is only for neural learners.")
    episodes = planned if episodes is None and total_steps is None else episodes
    episodes = None if episodes is None else check_count(episodes)
    report = progress or (lambda done, total: None)

    started = time.perf_counter()
    if learner in world.TABULAR:
        weights, returns, steps = world.tabular(scenario, learner, episodes, report)
    else:
        env, own = world.environment(scenario, learner)
        most = total_steps or (
            episodes * scenario.settings.horizon if episodes else own.get("total_steps", neural.DEFAULT_STEPS)
        )
        weights, returns, steps = neural.neural(
            neural.build(env, learner, own, scenario.settings.seed), learner, episodes, int(most), report
        )
        weights.arrays["agent"] = np.array(scenario.settings.subject)
    spent = time.perf_counter() - started
    weights = replace(weights, name=Path(output).name if output else learner)
    if output is not None:
        with finished(Path(output), force) as scratch:
            weights.save(scratch)
    return Training(scenario.name, learner, weights, returns, steps, spent)
