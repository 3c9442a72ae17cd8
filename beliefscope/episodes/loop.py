"""The step loop: state, observation, belief, action."""

import itertools
import math
from collections.abc import Iterator

from beliefscope.agents.policy import Percept, Policy
from beliefscope.belief.measures import measure
from beliefscope.episodes.steps import Record, Row
from beliefscope.errors import InputError
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part


def simulate(scenario: Scenario, policy: Policy, keep: float) -> Iterator[Record]:
    """Each step of the scenario's seeded episode, from the start, with at most `keep` particles each."""
    seed, world = scenario.settings.seed, part("sim", scenario.world, "world").World(scenario)
    state, action, total = world.start(seed), None, 0.0
    observation = world.observe(state)
    tracker = part("belief", scenario.world).Tracker(scenario, seed, observation)
    cast = part("agents", scenario.world).Cast(scenario, world)

    for step in itertools.count():
        truth, outcome, belief = world.truth(state), world.outcome(state, action), tracker.belief(keep)
        total += outcome.reward
        values = outcome.values | measure(belief, truth) | {"surprise": tracker.surprise / math.log(2)}
        scalars = {**vars(outcome), "values": values, "events": outcome.events + tracker.events}
        row = Row(**scalars, step=step, time=round(step * scenario.settings.period, 9), total_reward=total)
        yield Record(row, truth, observation, belief)
        if outcome.terminated or outcome.truncated:
            return

        allowed = {"observation": (None, None), "belief": (belief, None), "truth": (belief, truth)}
        action = policy.act(cast.percept(Percept(step, cast.rng, observation, *allowed[policy.input])))
        try:
            command = world.command(action)
        except InputError as error:
            raise InputError(f"The policy {policy.name}, at decision {step + 1}: {error}") from None
        state = world.step(state, cast.everyones(state, action))
        observation = world.observe(state)
        tracker.update(command, observation)
