"""The step loop: state, observation, belief, action."""

import itertools
import math
from collections.abc import Iterator

from beliefscope.agents.policy import Percept, Policy
from beliefscope.episodes.steps import Record, Row
from beliefscope.errors import InputError
from beliefscope.sim.random import Stream, generator
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part


def simulate(scenario: Scenario, policy: Policy, keep: float) -> Iterator[Record]:
    """Each step of the scenario's seeded episode, from the start, with at most `keep` particles each."""
    seed, world = scenario.settings.seed, part("sim", scenario.world, "world").World(scenario)
    state, action, total = world.start(seed), None, 0.0
    observation = world.observe(state)
    tracker = part("belief", scenario.world).Tracker(scenario, seed, observation)
    face_value = part("sim", scenario.world, "face_value").FaceValue(world)
    rng, axes = generator(seed, Stream.POLICY), part("sim", scenario.world, "records").Pose.model_fields

    for step in itertools.count():
        truth, outcome, belief = world.truth(state), world.outcome(state, action), tracker.belief(keep)
        total, summary = total + outcome.reward, belief.summary
        mode = summary.modes[0]
        believed = {f"belief_{axis}": v for axis, v in zip(axes, (*mode.position, mode.heading), strict=True)}
        row = Row(
            **{**vars(outcome), "values": outcome.values | believed},
            step=step,
            time=round(step * scenario.settings.period, 9),
            total_reward=total,
            position_error=math.dist(truth.position, mode.position),
            radius90=summary.radius90,
            effective_size=summary.effective_size,
            modes=len(summary.modes),
        )
        yield Record(row, truth, observation, belief)
        if outcome.terminated or outcome.truncated:
            return

        if policy.input == "truth":
            percept = Percept(step, truth.projection, rng, observation, belief, truth)
        elif policy.input == "belief":
            percept = Percept(step, belief.estimates.projection, rng, observation, belief)
        else:
            percept = Percept(step, face_value(observation), rng, observation)
        action = policy.act(percept)
        try:
            command = world.command(action)
        except InputError as error:
            raise InputError(f"The policy {policy.name}, at decision {step + 1}: {error}") from None
        state = world.step(state, action)
        observation = world.observe(state)
        tracker.update(command, observation)
