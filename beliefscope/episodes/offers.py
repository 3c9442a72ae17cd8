"""What a scenario's model offers, found by exercising it along an episode that its own policy drives."""

from dataclasses import replace
from typing import Any

from beliefscope.agents.policy import load_policy
from beliefscope.errors import InputError
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part

STEPS, DRAWS = 250, 24  # decisions at most; other seeds that each is tried with


def offers(scenario: Scenario) -> dict[str, Any]:
    from beliefscope.episodes.loop import simulate  # it loads Numba

    settings, agents = scenario.settings, part("agents", scenario.world)
    scenario = scenario.changed(settings.time_limit(min(STEPS, settings.horizon)))
    world = part("sim", scenario.world, "world").World(scenario)
    records = list(simulate(scenario, load_policy(scenario, None, None)))
    state, cast, random = world.start(settings.seed), agents.Cast(scenario, world), 0
    names: list[str] = []
    while _accepts(world, len(names)):
        names.append(world.outcome(state, len(names)).action_name)
    for record in records[1:]:
        actions = cast.everyones(state, record.row.action)
        others = (replace(state, seed=seed) for seed in range(DRAWS * hasattr(state, "seed")))
        random += any(world.truth(world.step(other, actions)) != record.truth for other in others)
        state = world.step(state, actions)
    return {
        "exercised": f"{len(records) - 1} decisions, each under {DRAWS} other seeds",
        "discrete_actions": names,
        "continuous_actions": dict(
            zip(("low", "high"), (_limit(world, state, sign) for sign in (-1, 1)), strict=True)
        )
        if _accepts(world, (0.1, 0.1))
        else None,
        "random_transitions": random / (len(records) - 1),
        "observability": agents.observability(records),
    }


def _accepts(world: Any, action: Any) -> bool:
    try:
        world.command(action)
    except InputError:
        return False
    return True


def _limit(world: Any, state: Any, sign: int) -> list[float]:
    return [round(value, 6) for value in world.outcome(state, (sign * 1e9, sign * 1e9)).action]
