"""The step loop: state, observation, belief, action."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from beliefscope.agents.decision import Decision, decision_of
from beliefscope.agents.policy import Percept, Policy, overruled
from beliefscope.agents.supervision.records import Ruling
from beliefscope.agents.supervision.supervisor import Supervisor
from beliefscope.belief.measures import measure
from beliefscope.episodes.steps import KEPT_PARTICLES, Record, Row
from beliefscope.errors import InputError
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part


class Life:
    """A scenario's seeded episode, under way. A deep copy of it is a snapshot, with everyone's memory.

    `record` is its latest step. If it is recorded, `keep` is the most particles that a step holds. If not,
    nothing is worked out that neither the world nor the policy needs.
    """

    def __init__(self, scenario: Scenario, policy: Policy, keep: float | None = None) -> None:
        recorded = self._recorded = keep is not None
        self._scenario, self._policy = scenario, policy
        self._keep = keep or (1 if policy.ours else KEPT_PARTICLES)  # a user's policy may read the particles
        seed, self.world = scenario.settings.seed, part("sim", scenario.world, "world").World(scenario)
        self.state = self.world.start(seed)
        self._cast = part("agents", scenario.world).Cast(scenario, self.world)
        supervised = getattr(scenario.settings, "supervisor", None)
        self._supervisor = Supervisor(scenario, policy) if supervised else None
        filtered = (
            recorded
            or supervised
            or policy.input == "belief"
            or (policy.input == "truth" and not policy.ours)
        )
        observation = self.world.observe(self.state)
        self._tracker: Any = filtered and part("belief", scenario.world).Tracker(scenario, seed, observation)
        self.record = self._look(0, 0.0, observation, Decision(None), None)

    @property
    def ended(self) -> bool:
        return self.record.row.terminated or self.record.row.truncated

    def advance(self, forced: Any = None) -> None:
        """Take one decision. If an action is forced on it or is in its script, the policy only watches."""
        now, policy, world, state = self.record, self._policy, self.world, self.state
        step, team = now.row.step, policy.watch(state) if policy.watch else {}
        percept = self._cast.percept(self._percept())
        forced = policy.script[step] if forced is None and step < len(policy.script) else forced
        propose = (
            partial(policy.act, percept)
            if forced is None
            else partial(overruled, policy, world, percept, forced)
        )
        choice, ruling = (
            self._supervisor.decide(step, now.observation, now.belief, self._tracker, propose)
            if self._supervisor
            else (propose(), None)
        )
        decision = decision_of(choice)
        try:
            command = world.command(decision.action)
        except InputError as error:
            raise InputError(f"The policy {policy.name}, at decision {step + 1}: {error}") from None
        actions = self._cast.everyones(state, decision.action)
        self.state = world.step(
            state, [team.get(k, each) for k, each in enumerate(actions)] if team else actions
        )
        observation = world.observe(self.state)
        if self._tracker:
            self._tracker.update(command, observation)
        self.record = self._look(step + 1, now.row.total_reward, observation, decision, ruling)

    def reseed(self, seed: int) -> None:
        """Other luck from here on, for the world, the sensors and every policy."""
        self.state = replace(self.state, seed=seed) if hasattr(self.state, "seed") else self.state
        self._cast.reseed(seed)

    def believed(self, count: int) -> Any:
        """That many whole states from the belief."""
        return self._tracker.states(count)

    def _percept(self) -> Percept:
        now, fed, state = self.record, self._policy.input, self.state
        belief = now.belief
        # Keeping more particles in a recording must not change what a policy sees.
        if belief and self._keep > KEPT_PARTICLES and not self._policy.ours:
            belief = self._tracker.sampled(belief, KEPT_PARTICLES)
        allowed: dict[str, Any] = {"belief": None, "truth": None, "explain": self._recorded}
        if fed == "truth":
            allowed |= {"belief": belief, "truth": now.truth, "states": lambda count: state.bodies.copy()}
        elif fed == "belief":
            allowed |= {"belief": belief, "states": self.believed}
        return Percept(now.row.step, self._cast.rng, now.observation, **allowed)

    def _look(
        self, step: int, before: float, observation: Any, decision: Decision, ruling: Ruling | None
    ) -> Record:
        truth, outcome = self.world.truth(self.state), self.world.outcome(self.state, decision.action)
        tracker, scalars = self._tracker, dict(vars(outcome))
        belief = tracker.belief(self._keep) if tracker else None
        if self._recorded:
            scalars["values"] = (
                outcome.values | measure(belief, truth) | {"surprise": tracker.surprise / math.log(2)}
            )
            scalars["events"] += tracker.events
        time = round(step * self._scenario.settings.period, 9)
        row = Row(**scalars, step=step, time=time, total_reward=before + outcome.reward)
        return Record(row, truth, observation, belief, decision.reasons, decision.cost, ruling)


def simulate(scenario: Scenario, policy: Policy, keep: float | None = None) -> Iterator[Record]:
    """Each step, from the start."""
    life = Life(scenario, policy, keep)
    yield life.record
    while not life.ended:
        life.advance()
        yield life.record
