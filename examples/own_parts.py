"""Your own observation, reward and action space, named in YAML, with a wrapper and a learner of your own."""

from collections import defaultdict
from pathlib import Path

import numpy as np
from pettingzoo.utils import BaseParallelWrapper

from beliefscope import envs


def compass(state, me):
    """Which way the other agent is."""
    return np.sign(state.positions[1 - me] - state.positions[me])


def captures(state):
    return [state.captured[1], -1 * state.captured[1]]


envs.register_observation("compass", compass)
envs.register_reward("captures", captures)
envs.register_actions("king", [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)])


class RestlessPrey(BaseParallelWrapper):
    """Plays the prey at random, so that only the predator needs an action."""

    def step(self, actions):
        return self.env.step({**actions, "prey_1": rng.integers(9)})


rng = np.random.default_rng(0)
env = RestlessPrey(envs.parallel_env(Path(__file__).with_suffix(".yaml")))
values, lengths = defaultdict(lambda: np.zeros(9)), []  # Q-learning
for _ in range(400):
    row, steps = values[tuple(env.reset()[0]["predator_1"])], 0
    while env.agents:
        action = rng.integers(9) if rng.random() < 0.1 or not row.any() else row.argmax()
        seen, rewards, ended, _, _ = env.step({"predator_1": action})
        following = values[tuple(seen["predator_1"])]
        row[action] += 0.05 * (
            rewards["predator_1"] + 0.8 * following.max() * (not ended["predator_1"]) - row[action]
        )
        row, steps = following, steps + 1
    lengths.append(steps)
print(f"Steps to a capture: {np.mean(lengths[:20]):.0f} at first, {np.mean(lengths[-100:]):.0f} in the end")
