"""Ways to look for something better. Each suggests actions to take first; the simulated run decides."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from beliefscope.fuzzing.arena import Arena, Result, Snapshot
from beliefscope.fuzzing.records import Action, Plan

PLACES = 8  # along the policy's run at which it is edited


class Case(NamedTuple):
    arena: Arena
    plan: Plan
    snapshot: Snapshot
    until: int
    own: Result
    walks: Sequence[Sequence[Action]]  # to the state's children in the pool


Suggestions = Iterator[Sequence[Action]]


def lookahead(case: Case) -> Suggestions:
    for actions in itertools.product(case.arena.choices, repeat=case.plan.depth):
        yield [action for action in actions for _ in range(case.plan.hold or 1)]


def improve(case: Case) -> Suggestions:
    """The policy's own actions with a stretch deleted, shifted later or replaced. All that follows is
    simulated again."""
    own, size = case.own.actions, case.plan.hold or 1
    for k in range(len(own) - 1, -1, -max(1, len(own) // PLACES)):
        yield own[:k] + own[k + size : k + 3 * size]
        yield own[:k] + own[k : k + 1] * size + own[k : k + 2 * size]
        yield from (own[:k] + (action,) * size for action in case.arena.choices)


def undo(case: Case) -> Suggestions:
    """Time does not reverse, so it is used forwards: a child that does well speaks against its parent."""
    yield from case.walks


def _driven(case: Case, policy: str) -> Suggestions:
    alone = case.arena.scenario.changed({"supervisor": False})
    other = Arena(alone, policy, "truth")
    actions = other.play(other.reach(case.snapshot.actions), (), case.until).actions
    case.arena.calls += other.calls
    yield actions


ORACLES: dict[str, Callable[[Case], Suggestions]] = {
    "lookahead": lookahead,
    "improve": improve,
    "undo": undo,
    "planner": lambda case: _driven(case, "mcts"),
    "rival": lambda case: _driven(case, case.arena.rules.rival(case.arena.scenario)),
}
