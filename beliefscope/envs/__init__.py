"""Adapters for learning libraries: `gymnasium.make("beliefscope.envs:Duckietown-v0")` and `parallel_env`."""

import gymnasium

from beliefscope.envs.gridworld import parallel_env
from beliefscope.sim.gridworld.plugins import register_actions, register_observation, register_reward

__all__ = ["parallel_env", "register_actions", "register_observation", "register_reward"]

gymnasium.register("Duckietown-v0", entry_point="beliefscope.envs.duckietown:DuckietownEnv")
