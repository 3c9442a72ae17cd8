"""Times ppage, in that package's own environment: python peer_ppage.py SIZE PREDATORS PREY [train]"""

import sys
import time

import numpy as np
from ppage.baselines.IQL.iql import IQL
from ppage.core.agent import Agent
from ppage.core.gridworld import GridWorldEnv
from ppage.registry.observation_registry import get_observation_builder
from ppage.registry.reward_registry import get_reward_function

size, predators, prey = map(int, sys.argv[1:4])
sides = ("predator", predators), ("prey", prey)
agents = [Agent(side, f"{side}_{n + 1}", f"{side}_{n + 1}") for side, count in sides for n in range(count)]
env = GridWorldEnv(agents, size=size, perc_num_obstacle=20, seed=0)
terms = get_reward_function("base"), get_reward_function("predator_distance", 0.5)


def reward(env):
    first, second = (term.compute(env) for term in terms)
    return {name: first[name] + second[name] for name in first}


# Its step returns dictionaries. Turning them into vectors is a further call, which is not timed.
env.observation_builder, env.reward_fn = get_observation_builder("local_radius", radius=3).build, reward
rng, spent, steps = np.random.default_rng(0), 0.0, 0
if "train" in sys.argv:
    env.max_steps, step, calls = 200, env.step, []
    env.step = lambda actions: calls.append(1) or step(actions)
    learner, start = IQL(env, {"episodes": 100, "seed": 0}), time.perf_counter()
    learner.train()
    spent, steps = time.perf_counter() - start, len(calls)
while spent < 2 and "train" not in sys.argv:
    env.reset()
    choices = [{agent.agent_name: int(rng.integers(5)) for agent in agents} for _ in range(100)]
    start = time.perf_counter()
    for actions in choices:
        env.step(actions)
    spent, steps = spent + time.perf_counter() - start, steps + 100
print(steps / spent)
