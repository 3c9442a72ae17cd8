"""Snapshots of one seeded episode, and playing on from them."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from beliefscope.agents.policy import Percept, Policy, load_policy
from beliefscope.belief.measures import measure
from beliefscope.episodes.loop import Life
from beliefscope.errors import InputError
from beliefscope.fuzzing.records import Action, Point
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part


class Snapshot(NamedTuple):
    actions: tuple[Action, ...]  # from the start
    state: Any
    ended: bool
    life: Any = None  # everyone's memory, where there is any

    @property
    def error(self) -> float:
        """The belief's, in position."""
        record = self.life and self.life.record
        return (
            (measure(record.belief, record.truth).get("position_error") or 0)
            if record and record.belief
            else 0
        )


class Result(NamedTuple):
    """Of playing on. It stops at the first failure, since returns count only between runs that have none."""

    failure: str
    total: float
    distance: float
    at: Point
    actions: tuple[Action, ...]


def policy_for(scenario: Scenario, chosen: Any, fed: str, flawless: bool) -> Policy:
    """Feeding the truth is not enough for a user's policy, which may read the observation or the belief
    itself. If it is `flawless`, the one has no noise and the other lies wholly on the truth."""
    policy = load_policy(scenario, chosen, fed)
    if policy.ours or not flawless:
        return policy
    senses = part("fuzzing", scenario.world).flawless(scenario)
    return replace(policy, act=partial(_through, senses, policy.act))  # a snapshot would not copy a closure


def _through(senses: Callable[[Percept], Percept], act: Callable[[Percept], Any], percept: Percept) -> Any:
    return act(senses(percept))


class Arena:
    compiled = False

    def __init__(self, scenario: Scenario, policy: Any, fed: str, flawless: bool = False) -> None:
        self.scenario, self.policy, self.fed, self.calls = scenario, policy, fed, 0
        self._flawless = flawless
        self.rules = part("fuzzing", scenario.world)
        self.choices = range(self.rules.action_count(scenario))

    def reach(self, actions: Sequence[Action]) -> Snapshot:
        life = Life(self.scenario, policy_for(self.scenario, self.policy, self.fed, self._flawless))
        return self._on(life, (), actions)

    def step(self, snapshot: Snapshot, action: Action) -> Snapshot:
        self.calls += 1
        return self._on(_copied(snapshot.life), snapshot.actions, [action])

    def play(
        self, snapshot: Snapshot, first: Sequence[Action], until: int, luck: int | None = None
    ) -> Result:
        """These actions and then the policy, up to a step; with `luck`, on that seed's noise."""
        life, failure, total, distance = _copied(snapshot.life), "", 0.0, 0.0
        taken: list[Any] = []
        if luck is not None:
            life.reseed(luck)
        while not (failure or life.ended or life.record.row.step >= until):
            life.advance(first[len(taken)] if len(taken) < len(first) else None)
            row = life.record.row
            taken.append(row.action)
            total, distance = total + row.reward, distance + self.rules.travelled(life.state)
            failure = self.rules.failure(self.scenario, life.record)
        self.calls += len(taken)
        return Result(failure, total, distance, self.rules.place(self.scenario, life.state), tuple(taken))

    def supposed(self, snapshot: Snapshot, count: int) -> Iterator[Snapshot]:
        """The snapshot with its hidden state drawn from the belief, that many times."""
        drawn = snapshot.life.believed(count)
        # Resampled particles come in order, and a test may stop before the last.
        for k in np.random.default_rng(0).permutation(count):
            life = _copied(snapshot.life)
            life.state = self.rules.suppose(life.world, life.state, drawn, k)
            yield snapshot._replace(state=life.state, life=life)

    def _on(self, life: Life, before: tuple[Action, ...], actions: Sequence[Action]) -> Snapshot:
        taken: list[Any] = []
        for action in actions:
            life.advance(action)
            taken.append(life.record.row.action)
        return Snapshot((*before, *taken), life.state, life.ended, life)


def _copied(life: Life) -> Life:
    try:
        return copy.deepcopy(life, {id(each): each for each in (life.record, life.state)})
    except TypeError as error:
        raise InputError(f"The policy's memory cannot be copied, which fuzzing needs: {error}") from None


def arena_for(scenario: Scenario, policy: Any, fed: str, flawless: bool = False) -> Arena:
    faster: Arena | None = part("fuzzing", scenario.world).faster(scenario, policy, fed)
    return faster or Arena(scenario, policy, fed, flawless)
