"""Growing the pool: states along the policy's own episodes, then random walks from those."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from beliefscope.fuzzing.arena import Arena, Snapshot
from beliefscope.fuzzing.records import Action, Entry, Plan

EVERY = 5  # steps between the states that are taken from an episode
TRIES = 10  # walks for each place in the pool, before novelty counts as used up
KEPT = 200  # snapshots with a belief in them, which are large. The rest are simulated again


class Grower:
    def __init__(self, arenas: Sequence[Arena], plan: Plan, rng: np.random.Generator) -> None:
        self._arenas, self._plan, self._rng = arenas, plan, rng
        self._states: list[tuple[Arena, Snapshot]] = []
        self._seen: set[Any] = set()
        self._calls = 0

    def grow(self, episodes: Sequence[Sequence[Action]]) -> Iterator[Entry | None]:
        """None for each try that adds nothing. `episodes` holds the policy's own actions in each arena."""
        share = max(1, self._plan.pool // 2 // len(episodes))
        for arena, actions in zip(self._arenas, episodes, strict=True):
            snapshot = arena.reach(())
            parent = None
            every = max(min(EVERY, len(actions) // 10), -(-len(actions) // share), 1)
            for step, action in enumerate(actions):
                if step % every == 0 and (entry := self._admit(arena, parent, snapshot)):
                    parent = len(self._states) - 1
                    yield entry
                snapshot = arena.step(snapshot, action)
        for _ in range(TRIES * self._plan.pool):
            arena, snapshot = self._states[parent := int(self._rng.integers(len(self._states)))]
            walked: Snapshot | None = snapshot if snapshot.state else arena.reach(snapshot.actions)
            for _ in range(self._rng.integers(1, self._plan.walk + 1)):
                walked = walked and self._successor(arena, walked)
            yield walked and self._admit(arena, parent, walked)

    def _successor(self, arena: Arena, snapshot: Snapshot) -> Snapshot | None:
        shuffled = (arena.step(snapshot, action) for action in self._rng.permutation(arena.choices).tolist())
        living = (each for each in shuffled if not each.ended)
        if self._plan.bias == "uniform" or not (options := list(living)):
            return next(living, None)
        if self._plan.bias == "error":
            weights = np.array([each.error for each in options])
        else:
            results = [
                arena.play(each, (), len(each.actions) + (self._plan.horizon or 0)) for each in options
            ]
            failed, returns = np.array([(bool(r.failure), r.total) for r in results]).T
            weights = failed if failed.any() else returns.max() - returns
        weights = weights + 1e-9
        return options[self._rng.choice(len(options), p=weights / weights.sum())]

    def _admit(self, arena: Arena, parent: int | None, snapshot: Snapshot) -> Entry | None:
        scenario, rules = arena.scenario, arena.rules
        facts = enumerate((*rules.facts(scenario, snapshot.state), min(5, snapshot.error // rules.ERROR_BIN)))
        combinations = set(itertools.combinations(facts, self._plan.novelty))
        whole = scenario.settings.seed, snapshot.actions
        if whole in self._seen or (self._plan.novelty and combinations <= self._seen):
            return None
        self._seen |= {whole, *combinations}
        small = arena.compiled or len(self._states) < KEPT
        self._states.append((arena, snapshot if small else Snapshot(snapshot.actions, None, False)))
        before, self._calls = self._calls, sum(each.calls for each in self._arenas)
        walk = snapshot.actions[0 if parent is None else len(self._states[parent][1].actions) :]
        at = rules.place(scenario, snapshot.state)
        return Entry(seed=whole[0], parent=parent, walk=walk, at=at, calls=self._calls - before)
