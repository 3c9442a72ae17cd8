import numpy as np
import pytest
from helpers import street, thing

import beliefscope
from beliefscope import InputError
from beliefscope.agents.planners.search import KNOBS, MEMBER, NODE, OVER, Tree, search
from beliefscope.jit import entry, kernel
from beliefscope.sim.random import uniform

SMALL = {"planner.budget": 2000}
LISTEN, LEFT, RIGHT = range(3)


# The tiger problem, with one listen that is right 95% of the time. A state is the tiger's door.
@kernel
def copy(pool, to, source):
    pool[to] = pool[source]


@kernel
def step(model, pool, i, action, key):
    model[0] += 1
    return (-1.0, 0) if action[0] == LISTEN else (-100.0 if action[0] == pool[i] else 10.0, OVER)


@kernel
def guide(model, pool, i, key, action):
    action[0] = LISTEN


@kernel
def propose(model, pool, i, n, key, action):
    action[0] = n


@kernel
def sense(model, pool, i, key, seen):
    seen[0] = pool[i] if uniform(key, 0) < 0.95 else 3 - pool[i]


@kernel
def fit(model, pool, i, seen):
    return np.log(0.95 if seen[0] == pool[i] else 0.05)


@kernel
def place(model, pool, i):
    return 0.0, 0.0


@entry
def solve(model, pool, tree, knobs):
    search(copy, step, guide, propose, sense, fit, place, model, pool, tree, knobs[0], 1)


def tiger(doors, observed, budget=200_000):
    pool, calls = np.zeros(budget + 200, int), np.zeros(1, int)
    pool[1 : 1 + len(doors)] = doors
    knobs = np.array([(budget, 2, len(doors), 3, observed, 1, 60, 1e9, 0, 2 * observed, 0.4)], KNOBS)
    arrays = np.zeros(2 * budget, NODE), np.zeros(len(pool), MEMBER), np.zeros((2 * budget, 1))
    tree = Tree(*arrays, np.zeros((2, 2)), np.zeros((1, 4, 2)), np.array([1, 1 + len(doors), 0, 0, 0]))
    solve(calls, pool, tree, knobs)
    assert calls[0] == tree.counts[2] <= budget
    choices = tree.nodes[1 : tree.counts[0]]
    choices = choices[choices["parent"] == 0]
    return choices[choices["visits"].argmax()]


def test_with_the_state_known_it_opens_the_safe_door():
    best = tiger([LEFT], observed=False)
    assert (best["action"][0], best["value"]) == (RIGHT, 10)


def test_from_a_belief_it_pays_to_listen_and_does_not_peek():
    """Listening and then opening is worth -1 + 0.95 * 10 - 0.05 * 100. Peeking would be worth 9."""
    best = tiger([LEFT, RIGHT] * 50, observed=True)
    assert best["action"][0] == LISTEN
    assert -8 < best["value"] <= 3.5


def test_from_a_sure_belief_it_acts_at_once():
    assert tiger([RIGHT] * 100, observed=True)["action"][0] == LEFT


@pytest.mark.parametrize("policy", ["mcts", "mcts-dpw"])
def test_it_avoids_what_its_default_policy_hits(policy, tmp_path):
    scenario = street(
        tmp_path, thing("truck", 5.0, 0.7, height=0.25), environment={"user_tile_start": [4, 0]}
    )
    options = {"seed": 3, "steps": 40, "policy_input": "truth", "particles": 50}
    assert "collision" in beliefscope.run(scenario, policy="teacher", **options)[-1].row.reason
    assert beliefscope.run(scenario, policy=policy, **options)[-1].row.reason == "timeout"


@pytest.mark.parametrize(
    ("scenario", "policy"),
    [*(("blind-corner", name) for name in ("mcts", "mcts-dpw", "pomcpow")), ("predator-prey", "pomcpow")],
)
def test_a_decision_records_its_cost_and_reasons_and_recording_changes_nothing(scenario, policy):
    options = {"seed": 4, "steps": 5, "overrides": SMALL}
    run = beliefscope.run(scenario, policy=policy, **options)
    facts = beliefscope.evaluate(scenario, policy, episodes=1, **options).describe()
    decisions = [run.decision(k) for k in range(run.decisions)]
    assert facts["mean_return"] == run[-1].row.total_reward
    assert facts["cost"]["mean_model_calls"] == pytest.approx(np.mean([each.calls for each in decisions]))
    for k, each in enumerate(decisions):
        (chosen,) = (option for option in each.reasons.options if option.chosen)
        assert 0 < each.calls <= 2000 and each.seconds > 0 and each.reasons.rollouts
        assert not any(each.reasons.failed)  # running out of time is no loss
        assert chosen.visits == max(option.visits for option in each.reasons.options)
        assert policy == "mcts-dpw" or chosen.name == run[k + 1].row.action_name
    assert np.nanmin(run.columns["simulations"]) > 50


def test_the_belief_planner_is_refused_the_truth():
    with pytest.raises(InputError, match="cannot be fed from the truth"):
        beliefscope.run(policy="pomcpow", policy_input="truth")


def test_the_views_show_the_decision(tmp_path):
    table = beliefscope.run(policy="table", steps=5, seed=1, particles=100)
    reasons, taken = table.decision(3).reasons, table[4].row.action_name
    assert reasons.slice.actions[reasons.slice.here[0]][reasons.slice.here[1]] == taken
    assert reasons.slice.values[reasons.slice.here[0]][reasons.slice.here[1]] == max(
        option.value for option in reasons.options
    )
    beliefscope.export(table, tmp_path / "table.svg", step=3, views=["values", "policy", "search"])
    text = (tmp_path / "table.svg").read_text("utf-8")
    assert all(f"{name}: {value}" in text for name, value in reasons.slice.fixed.items())
    assert "No search was made here" in text

    planned = beliefscope.run(policy="mcts", steps=3, particles=100, overrides=SMALL)
    beliefscope.export(planned, tmp_path / "search.svg", step=1, views=["search", "values"])
    text = (tmp_path / "search.svg").read_text("utf-8")
    assert all(f">{option.visits:,}<" in text for option in planned.decision(1).reasons.options)
