"""Q-learning and SARSA on the driving task."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from beliefscope.agents.tables.core import best_value, greedy, learn
from beliefscope.agents.tables.duckietown import allowed_actions
from beliefscope.agents.weights import Weights
from beliefscope.envs.duckietown import DuckietownEnv
from beliefscope.episodes.steps import Progress
from beliefscope.files import Section, validate
from beliefscope.jit import entry, kernel
from beliefscope.sim.duckietown import names
from beliefscope.sim.duckietown.model import OUTCOME, ROBOT
from beliefscope.sim.duckietown.teaching import rule_of_thumb
from beliefscope.sim.duckietown.transition import transition
from beliefscope.sim.duckietown.world import NO_PATH, NO_TAPE, World
from beliefscope.sim.random import Stream, fold, stream_key, uniform
from beliefscope.sim.records import Record
from beliefscope.sim.scenario import MAX_SEED, Chance, Scenario

TABULAR, NEURAL = ("q_learning", "sarsa"), ("dqn", "a2c", "sac", "td3")
STARTS, CHUNK = 256, 500  # seeded starts that training goes round; episodes between reports
Count = Annotated[int, Field(ge=0)]


class Learner(Section):
    tolerant = True
    ignored = ("allowed_actions",)
    gamma: Chance = 0.97
    alpha_lr: Chance = 0.02
    anneal: Chance = 0.8  # the last share of episodes, over which the rate falls to 0 and the table settles
    epsilon_start: Chance = 0.3
    epsilon_end: Chance = 0.05
    epsilon_decay_steps: Count = 1_000_000


class Teacher(Section):
    """Its share of the actions is whole at first, then falls to `min_probability`."""

    tolerant = True
    ignored = ("d_gain", "error_threshold", "brake_for_stop", "stop_brake_distance", "brake_for_duck")
    enabled: bool = False
    full_control_episodes: Count
    decay_episodes: Count
    min_probability: Chance = 0.0


PLAN = np.dtype(
    [(name, "f8") for name in (*Learner.model_fields, *Teacher.model_fields, "sarsa", "episodes", "steps")]
)


def plan(scenario: Scenario) -> tuple[str, int | None, dict[str, Any]]:
    """The learner that the scenario names, its episodes, and a neural learner's settings."""
    settings = scenario.settings
    return settings.algorithm or TABULAR[0], settings.training.get("episodes"), {}


def environment(scenario: Scenario, learner: str) -> tuple[Any, dict[str, Any]]:
    """For a neural learner: the environment, and the scenario's settings for it."""
    actions = "continuous" if learner in ("sac", "td3") else "discrete"
    own = getattr(scenario.settings, learner, {})
    return DuckietownEnv(scenario, actions), own


@entry
def _row(values: np.ndarray, out: Record) -> np.ndarray:
    i = out["index"]
    return values[i[0], i[1], i[2], i[3], i[4], i[5], i[6]]


@kernel
def _choose(
    plan: Record,
    rules: Record,
    robot: Record,
    out: Record,
    row: np.ndarray,
    allowed: np.ndarray,
    taught: float,
    key: int,
) -> int:
    progress = min(1.0, plan["steps"] / max(1.0, plan["epsilon_decay_steps"]))
    if uniform(key, 0) < taught:
        advice = rule_of_thumb(rules, robot, out)[2]
        for action in allowed:
            if action == advice:
                return advice
    if uniform(key, 1) < plan["epsilon_start"] + progress * (plan["epsilon_end"] - plan["epsilon_start"]):
        return int(allowed[int(uniform(key, 2) * len(allowed))])
    return greedy(row, allowed)


@entry
def _train(
    world: Any,
    starts: Any,
    state: Any,
    values: Any,
    plans: Any,
    key: int,
    first: int,
    returns: Any,
    lengths: Any,
) -> None:
    (model, commands, allowed, no_tape, no_path), (robots, movers, outcomes), plan = world, state, plans[0]
    robot, out = robots[0], outcomes[0]
    for n in range(len(returns)):
        episode, start = first + n, (first + n) % len(starts[0])
        robots[0], movers[:], outcomes[0] = starts[0][start], model.movers, starts[1][start]
        weaned = (episode - plan["full_control_episodes"]) / max(1e-9, plan["decay_episodes"])
        taught = plan["enabled"] * max(plan["min_probability"], min(1.0, 1 - weaned))
        luck = fold(key, episode)
        left = 1 - episode / plan["episodes"]
        rate = plan["alpha_lr"] * (left / plan["anneal"] if left < plan["anneal"] else 1.0)
        action = _choose(plan, model.rules[0], robot, out, _row(values, out), allowed, taught, luck)
        ended = False
        while not ended:
            row, luck = _row(values, out), fold(luck, 3)
            transition(model, robot, movers, commands[action], (no_tape, fold(luck, 4)), no_path, out)
            after, reward = _row(values, out), out["reward"][-1]
            following = _choose(plan, model.rules[0], robot, out, after, allowed, taught, luck)
            value = after[following] if plan["sarsa"] else best_value(after, allowed)
            # Running out of time is not the state's doing, so its value still counts.
            learn(row, action, reward, value * (out["events"] & names.TERMINAL == 0), rate, plan["gamma"])
            action, ended = following, out["events"] & (names.TERMINAL | names.TIMEOUT) != 0
            returns[n], lengths[n], plan["steps"] = returns[n] + reward, lengths[n] + 1, plan["steps"] + 1


def tabular(
    scenario: Scenario, learner: str, episodes: int | None, progress: Progress
) -> tuple[Weights, dict[str, np.ndarray], int]:
    """The weights, each episode's return, and the count of steps."""
    settings, world, episodes = scenario.settings, World(scenario), episodes or 30_000
    own = validate(Learner, getattr(settings, learner), f"{scenario.name}: {learner}")
    schedule = {"full_control_episodes": episodes // 60, "decay_episodes": episodes // 6}
    teacher = validate(Teacher, schedule | settings.lane_teacher, f"{scenario.name}: lane_teacher")
    plans = np.array([(*vars(own).values(), *vars(teacher).values(), learner == "sarsa", episodes, 0)], PLAN)
    begun = [world.start((settings.seed + k) % (MAX_SEED + 1)) for k in range(min(STARTS, episodes))]
    starts = (
        np.concatenate([each.bodies.robots for each in begun], dtype=ROBOT),
        np.concatenate([each.outcome for each in begun], dtype=OUTCOME),
    )
    state = starts[0][:1].copy(), world.model.movers.copy(), starts[1][:1].copy()
    allowed = allowed_actions(scenario, learner)
    bound = world.model, world.commands, np.array(allowed), NO_TAPE, NO_PATH
    values = np.zeros(names.TABLE_SHAPE, np.float32)
    returns = np.zeros(episodes)
    lengths = np.zeros(episodes, int)
    for first in range(0, episodes, CHUNK):
        chunk = slice(first, first + CHUNK)
        _train(
            bound,
            starts,
            state,
            values,
            plans,
            stream_key(settings.seed, Stream.POLICY),
            first,
            returns[chunk],
            lengths[chunk],
        )
        progress(min(episodes, first + CHUNK), episodes)
    # Left at 0, an action that was never tried could win where the table is played without that limit.
    values[..., np.setdiff1d(range(len(names.ACTIONS)), allowed)] = values.min(axis=-1, keepdims=True) - 1
    return Weights("", "table", {"values": values}), {"return": returns}, int(lengths.sum())
