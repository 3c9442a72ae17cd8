"""Monte Carlo tree search with progressive widening, over states or, as POMCPOW, over weighted particles.

Nodes alternate: a *position* has *choices*, and a choice has the positions that it has led to. A world keeps
its states in a pool, and gives the search these kernels:

    copy(pool, to, source)
    step(model, pool, i, action, key) -> reward, ended   one model call, in place; 0, TIME_UP or OVER
    guide(model, pool, i, key, action)                   the default policy
    propose(model, pool, i, n, key, action)              a position's nth choice
    sense(model, pool, i, key, seen); fit(model, pool, i, seen) -> log likelihood
    place(model, pool, i) -> x, y
"""

import math
from typing import Any, NamedTuple

import numpy as np

from beliefscope.jit import driver, kernel
from beliefscope.sim.random import fold, uniform
from beliefscope.sim.records import Record

TIME_UP, OVER = 1, 2
KNOBS = np.dtype(
    [(name, "i8") for name in ("budget", "depth", "roots", "actions", "observed")]
    + [
        (name, "f8")
        for name in ("discount", "exploration", "action_k", "action_alpha", "outcome_k", "outcome_alpha")
    ]
)
NODE = np.dtype(
    [
        *((name, "i4") for name in ("parent", "child", "sibling", "children", "visits", "member")),
        ("value", "f8"),  # of a choice: the mean return
        ("action", "f8", (3,)),
    ]
)
# By pool slot. A position's states are linked from its `member` through `next`.
MEMBER = np.dtype(
    [("next", "i4"), ("ended", "i4"), ("reward", "f8"), ("fit", "f8"), ("x", "f8"), ("y", "f8")]
)


class Tree(NamedTuple):
    nodes: np.ndarray  # NODE; 0 is the root, so 0 also means none
    members: np.ndarray  # MEMBER
    seen: np.ndarray  # for each position, its observation
    trail: np.ndarray  # (depth, 2): the choices and rewards on the way down
    # (kept, depth + 2, 2): the last few. Row 0 is the length, and the last reward if it was OVER.
    rollouts: np.ndarray
    counts: np.ndarray  # nodes, pool slots, calls, simulations, deepest


@kernel
def _add(tree: Tree, parent: int) -> int:
    number, above = tree.counts[0], tree.nodes[parent]
    node = tree.nodes[number]
    node["parent"], node["sibling"], node["value"] = parent, above["child"], 0.0
    node["child"] = node["children"] = node["visits"] = node["member"] = 0
    above["child"], above["children"] = number, above["children"] + 1
    tree.counts[0] += 1
    return int(number)


@kernel
def _widens(node: Record, k: float, alpha: float) -> bool:
    return bool(node["children"] < max(1.0, k * node["visits"] ** alpha))


@kernel
def _most_promising(tree: Tree, position: int, exploration: float) -> int:
    """By the upper confidence bound."""
    choice, best, top = tree.nodes[position]["child"], 0, -math.inf
    scale = exploration * math.sqrt(math.log(tree.nodes[position]["visits"] + 1))
    while choice:
        node = tree.nodes[choice]
        bound = node["value"] + scale / math.sqrt(node["visits"])
        if bound > top:
            best, top = choice, bound
        choice = node["sibling"]
    return best


@kernel
def _any_outcome(tree: Tree, choice: int, draw: float) -> int:
    """Each was drawn from the model once, so they are equally likely."""
    position = tree.nodes[choice]["child"]
    for _ in range(int(draw * tree.nodes[choice]["children"])):
        position = tree.nodes[position]["sibling"]
    return int(position)


@kernel
def _any_member(tree: Tree, position: int, draw: float) -> int:
    """One of a position's latest states, by weight. Going through them all would take quadratic time."""
    slot, chosen, total, top = tree.nodes[position]["member"], 0, 0.0, -math.inf
    for _ in range(32):
        if slot:
            fit = tree.members[slot]["fit"] - 1e6 * tree.members[slot]["ended"]  # those have had their turn
            total, top = total * math.exp(min(0.0, top - fit)), max(top, fit)
            weight = math.exp(fit - top)
            total += weight
            share = weight / total
            chosen, draw = (slot, draw / share) if draw < share else (chosen, (draw - share) / (1 - share))
            slot = tree.members[slot]["next"]
    return int(chosen)


@kernel
def _back_up(tree: Tree, depth: int, value: float, discount: float) -> None:
    for level in range(depth - 1, -1, -1):
        choice, value = tree.nodes[int(tree.trail[level, 0])], tree.trail[level, 1] + discount * value
        choice["visits"] += 1
        choice["value"] += (value - choice["value"]) / choice["visits"]
        tree.nodes[choice["parent"]]["visits"] += 1
    tree.counts[3], tree.counts[4] = tree.counts[3] + 1, max(tree.counts[4], depth)


@driver
def search(
    copy: Any, step: Any, guide: Any, propose: Any, sense: Any, fit: Any, place: Any,
    model: Any, pool: Any, tree: Any, knobs: Any, key: int,
) -> None:  # fmt: skip
    """The pool's slot 0 is scratch, and the next `roots` are the states to start from."""
    nodes, members, counts = tree.nodes, tree.members, tree.counts
    while counts[2] + knobs["depth"] <= knobs["budget"] and counts[3] < knobs["budget"]:
        luck = fold(key, counts[3])
        position, slot, depth, leaf = 0, 1 + int(uniform(luck, 0) * knobs["roots"]), 0, False
        while not leaf:
            own, here = fold(luck, 1 + depth), nodes[position]
            if here["children"] < knobs["actions"] and _widens(
                here, knobs["action_k"], knobs["action_alpha"]
            ):
                choice = _add(tree, position)
                propose(model, pool, slot, here["children"] - 1, fold(own, 0), nodes[choice]["action"])
            else:
                choice = _most_promising(tree, position, knobs["exploration"])
            leaf = _widens(nodes[choice], knobs["outcome_k"], knobs["outcome_alpha"])
            position = _add(tree, choice) if leaf else _any_outcome(tree, choice, uniform(own, 1))
            if leaf or knobs["observed"]:
                copy(pool, counts[1], slot)
                slot, new = counts[1], members[counts[1]]
                counts[1], counts[2] = counts[1] + 1, counts[2] + 1
                new["reward"], new["ended"] = step(model, pool, slot, nodes[choice]["action"], fold(own, 2))
                new["x"], new["y"] = place(model, pool, slot)
                new["next"], new["fit"], nodes[position]["member"] = nodes[position]["member"], 0.0, slot
            if leaf and knobs["observed"]:
                sense(model, pool, slot, fold(own, 3), tree.seen[position])
            if knobs["observed"]:
                members[slot]["fit"] = fit(model, pool, slot, tree.seen[position])
            if not (knobs["observed"] and members[slot]["ended"]):  # an ending is always noticed
                slot = _any_member(tree, position, uniform(own, 4))
            tree.trail[depth, 0], tree.trail[depth, 1] = choice, members[slot]["reward"]
            depth += 1
            leaf = leaf or members[slot]["ended"] != 0 or depth == knobs["depth"]

        path, action = tree.rollouts[counts[3] % len(tree.rollouts)], nodes[len(nodes) - 1]["action"]
        copy(pool, 0, slot)
        value, weight, length = 0.0, 1.0, 1
        reward, ended = members[slot]["reward"], members[slot]["ended"]
        path[1, 0], path[1, 1] = place(model, pool, 0)
        while not ended and depth + length <= knobs["depth"]:
            guide(model, pool, 0, fold(luck, -2 * length), action)
            reward, ended = step(model, pool, 0, action, fold(luck, -2 * length - 1))
            value, weight, length = value + weight * reward, weight * knobs["discount"], length + 1
            path[length, 0], path[length, 1] = place(model, pool, 0)
        path[0, 0], path[0, 1], counts[2] = length, reward * (ended == OVER), counts[2] + length - 1
        _back_up(tree, depth, value, knobs["discount"])
