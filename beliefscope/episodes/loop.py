"""The step loop: state, observation, belief, action."""

import itertools
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from beliefscope.agents.decision import Decision, decision_of
from beliefscope.agents.policy import Percept, Policy
from beliefscope.agents.supervision.supervisor import Supervisor
from beliefscope.belief.measures import measure
from beliefscope.episodes.steps import Record, Row
from beliefscope.errors import InputError
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part


def simulate(scenario: Scenario, policy: Policy, keep: float, recorded: bool = True) -> Iterator[Record]:
    """Each step of the scenario's seeded episode, from the start, with at most `keep` particles each.

    Unless it is `recorded`, nothing is worked out that neither the world nor the policy needs.
    """
    seed, world = scenario.settings.seed, part("sim", scenario.world, "world").World(scenario)
    state, decision, total = world.start(seed), Decision(None), 0.0
    observation, cast = world.observe(state), part("agents", scenario.world).Cast(scenario, world)
    supervisor = Supervisor(scenario, policy) if getattr(scenario.settings, "supervisor", None) else None
    ruling = None
    filtered = (
        recorded or supervisor or policy.input == "belief" or (policy.input == "truth" and not policy.ours)
    )
    tracker: Any = filtered and part("belief", scenario.world).Tracker(scenario, seed, observation)

    for step in itertools.count():
        truth, outcome = world.truth(state), world.outcome(state, decision.action)
        belief, scalars, total = (
            tracker.belief(keep) if filtered else None,
            dict(vars(outcome)),
            total + outcome.reward,
        )
        if recorded:
            scalars["values"] = (
                outcome.values | measure(belief, truth) | {"surprise": tracker.surprise / math.log(2)}
            )
            scalars["events"] += tracker.events
        row = Row(**scalars, step=step, time=round(step * scenario.settings.period, 9), total_reward=total)
        yield Record(row, truth, observation, belief, decision.reasons, decision.cost, ruling)
        if outcome.terminated or outcome.truncated:
            return

        allowed: dict[str, Any] = {"belief": None, "truth": None, "explain": recorded}
        if policy.input == "truth":
            allowed |= {
                "belief": belief,
                "truth": truth,
                "states": lambda count, now=state: now.bodies.copy(),
            }
        elif policy.input == "belief":
            allowed |= {"belief": belief, "states": lambda count: tracker.states(count)}
        team = policy.watch(state) if policy.watch else {}
        propose = partial(policy.act, cast.percept(Percept(step, cast.rng, observation, **allowed)))
        choice, ruling = (
            supervisor.decide(step, observation, belief, tracker, propose)
            if supervisor
            else (propose(), None)
        )
        decision = decision_of(choice)
        try:
            command = world.command(decision.action)
        except InputError as error:
            raise InputError(f"The policy {policy.name}, at decision {step + 1}: {error}") from None
        actions = cast.everyones(state, decision.action)
        state = world.step(state, [team.get(k, each) for k, each in enumerate(actions)] if team else actions)
        observation = world.observe(state)
        if filtered:
            tracker.update(command, observation)
