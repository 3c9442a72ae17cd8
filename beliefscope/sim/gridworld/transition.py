"""One step: up to a few ticks, in each of which agents move, capture and are paid."""

import numpy as np

from beliefscope.jit import entry, kernel
from beliefscope.sim.gridworld.model import TERMINATED, TRUNCATED
from beliefscope.sim.gridworld.plugins import BASE, SURVIVAL
from beliefscope.sim.gridworld.vectors import encode
from beliefscope.sim.records import Record


@kernel
def shift(rules: Record, obstacle_at: np.ndarray, x: int, y: int, action: int) -> tuple[int, int]:
    """Where one tick of an action leads, other agents aside."""
    to_x = min(rules["size"] - 1, max(0, x + rules["moves"][action, 0]))
    to_y = min(rules["size"] - 1, max(0, y + rules["moves"][action, 1]))
    blocked = rules["blocking"] & (obstacle_at[to_y, to_x] >= 0)
    return x if blocked else to_x, y if blocked else to_y


@kernel
def ticks_moving(rules: Record, speed: int, stamina: int, action: int) -> int:
    """For how many of a step's ticks an action is repeated."""
    if rules["ticks_per_step"] == 1:
        return 1
    stays = rules["moves"][action, 0] == 0 and rules["moves"][action, 1] == 0
    return 0 if stays else min(max(speed, 1), max(stamina, 0))


@kernel
def _taken(roster: np.ndarray, agents: np.ndarray, me: int, x: int, y: int) -> bool:
    """Whether another free agent of the same side is on a cell."""
    for k in range(len(agents)):
        here = agents[k]["x"] == x and agents[k]["y"] == y and not agents[k]["captured"]
        if here and k != me and roster[k]["is_prey"] == roster[me]["is_prey"]:
            return True
    return False


@kernel
def _move(
    rules: Record,
    roster: np.ndarray,
    agents: np.ndarray,
    obstacle_at: np.ndarray,
    actions: np.ndarray,
    tick: int,
) -> None:
    for k in range(len(agents)):
        agent = agents[k]
        agent["scored"] = False
        if not agent["captured"] and tick < ticks_moving(
            rules, roster[k]["speed"], agent["stamina"], actions[k]
        ):
            x, y = shift(rules, obstacle_at, agent["x"], agent["y"], actions[k])
            if rules["sharing"] or not _taken(roster, agents, k, x, y):
                agent["x"], agent["y"] = x, y


@kernel
def _capture(rules: Record, clock: Record, agents: np.ndarray) -> None:
    for k in range(rules["predators"], len(agents)):
        prey = agents[k]
        for p in range(0 if prey["captured"] else rules["predators"]):
            if (agents[p]["x"] == prey["x"]) & (agents[p]["y"] == prey["y"]):
                agents[p]["scored"] = prey["scored"] = prey["captured"] = True
        clock["captures"] += prey["scored"]


@kernel
def _term(rules: Record, agents: np.ndarray, obstacle_at: np.ndarray, k: int, kind: int) -> float:
    """One reward for one agent, before its weight."""
    agent, is_prey = agents[k], k >= rules["predators"]
    if kind == BASE:
        own = -100 * agent["scored"] if is_prey else 100 * agent["scored"] - 5
        return own - 200 * (obstacle_at[agent["y"], agent["x"]] >= 0)
    if kind == SURVIVAL:
        return is_prey
    if is_prey or rules["predators"] == len(agents):
        return 0
    nearest = 2 * rules["size"]
    for prey in range(rules["predators"], len(agents)):  # captured ones too, as in the reference
        nearest = min(nearest, abs(agents[prey]["x"] - agent["x"]) + abs(agents[prey]["y"] - agent["y"]))
    return -nearest


@kernel
def _pay(
    rules: Record, agents: np.ndarray, obstacle_at: np.ndarray, rewards: np.ndarray, terms: np.ndarray
) -> None:
    for k in range(len(agents)):
        total = 0.0
        for n in range(rules["terms"]):
            amount = rules["term_weights"][n] * _term(rules, agents, obstacle_at, k, rules["term_kinds"][n])
            total += amount
            if len(terms):
                terms[k, rules["term_kinds"][n]] += amount
        rewards[k] += total


@kernel
def transition(
    rules: Record, roster: np.ndarray, state: Record, actions: np.ndarray, rewards: np.ndarray, notes: Record
) -> None:
    """Take one (clock, agents, obstacle_at) through a step, in place.

    `notes` is (path, terms). Unless empty, they receive each tick's (x, y, captured) and each reward term.
    """
    (clock, agents, obstacle_at), (path, terms) = state, notes
    for k in range(len(agents)):
        rewards[k] = 0.0
    for tick in range(rules["ticks_per_step"]):
        _move(rules, roster, agents, obstacle_at, actions, tick)
        _capture(rules, clock, agents)
        _pay(rules, agents, obstacle_at, rewards, terms)
        clock["ticks"], clock["ran"] = clock["ticks"] + 1, tick + 1
        for k in range(path.shape[1]):
            path[tick, k, 0] = agents[k]["x"]
            path[tick, k, 1] = agents[k]["y"]
            path[tick, k, 2] = agents[k]["captured"]
        clock["ending"] = TERMINATED * (clock["captures"] >= rules["threshold"])
        clock["ending"] += TRUNCATED * (clock["ticks"] >= rules["max_ticks"])
        if clock["ending"]:
            break
    for k in range(len(agents) if rules["ticks_per_step"] > 1 else 0):
        spent = ticks_moving(rules, roster[k]["speed"], agents[k]["stamina"], actions[k])
        agents[k]["stamina"] = max(0, agents[k]["stamina"] - spent)


@kernel
def _step_all(
    model: Record,
    states: Record,
    actions: np.ndarray,
    rewards: np.ndarray,
    vectors: np.ndarray,
    notes: Record,
) -> None:
    (rules, roster), (clocks, agents, obstacles, obstacle_at) = model, states
    for i in range(len(clocks)):
        board = obstacles[clocks[i]["board"]], obstacle_at[clocks[i]["board"]]
        if len(actions):
            transition(rules[0], roster, (clocks[i], agents[i], board[1]), actions[i], rewards[i], notes)
        if len(vectors):
            encode(rules[0], roster, agents[i], board, vectors[i])


@entry
def step_all(
    rules: np.ndarray,
    roster: np.ndarray,
    clocks: np.ndarray,
    agents: np.ndarray,
    obstacles: np.ndarray,
    obstacle_at: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    vectors: np.ndarray,
    path: np.ndarray,
    terms: np.ndarray,
) -> int:
    """Step each state in place unless `actions` is empty, then encode it unless `vectors` is.

    Returns the first state's ending, or -1, with nothing changed, for an action out of range. The Model
    and States come as bare arrays: a tuple costs more to pass than a small grid does to step.
    """
    vectors.reshape(-1)[:] = 0
    lowest, highest = 0, 0
    for action in actions.flat:
        lowest, highest = min(lowest, action), max(highest, action)
    if lowest < 0 or highest >= rules[0]["actions"]:
        return -1
    _step_all(
        (rules, roster), (clocks, agents, obstacles, obstacle_at), actions, rewards, vectors, (path, terms)
    )
    return clocks[0]["ending"] if len(clocks) else 0
