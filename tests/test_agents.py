import math
from collections import Counter
from functools import partial

import numpy as np
import pytest

import beliefscope
from beliefscope import InputError
from beliefscope.agents.policy import load_policy
from beliefscope.episodes import many
from beliefscope.episodes.findings import find
from beliefscope.episodes.loop import simulate
from beliefscope.sim.scenario import load_scenario


def rows(name, seed, **changes):
    scenario = load_scenario(name, {"seed": seed, **changes})
    return [record.row for record in simulate(scenario, load_policy(scenario, None, None), keep=1)][1:]


def test_the_belief_fed_teacher_succeeds_and_its_filter_is_healthy():
    """These seeds played no part in tuning."""
    successes, yields, events, faults, inside = 0, 0, Counter(), 0, []
    for episode in many.each(partial(rows, "stop-and-duck"), range(60_000, 60_100)):
        columns = {
            name: np.array([row.scalars()[name] for row in episode], float) for name in episode[0].scalars()
        }
        found = find(columns, [(row.step - 1, name) for row in episode for name in row.events], {})
        faults += any(finding.fault for finding in found)
        inside.append((columns["inside50"].mean(), columns["inside90"].mean()))
        progress = 0.2 * sum(max(0, row.values["speed"] * math.cos(row.values["phi"])) for row in episode)
        braking = np.mean([row.action == 6 for row in episode])
        successes += (
            len(episode) == 250 and episode[-1].reason == "timeout" and progress >= 5 and braking <= 0.25
        )
        yields += any(row.action == 6 and row.values["ducks_crossing"] for row in episode)
        events.update(name for row in episode for name in row.events)
    assert (
        faults <= 10
        and 0.45 <= np.mean(inside, axis=0)[0] <= 0.56
        and 0.87 <= np.mean(inside, axis=0)[1] <= 0.94
    )
    assert successes >= 95 and yields >= 80
    assert events["passed_stop"] >= 100
    assert events["full_stop"] / (events["full_stop"] + events["stop_violation"]) >= 0.98


@pytest.mark.parametrize(
    "changes",
    [
        {"agent.input": "truth"},
        {"agent.input": "observation"},
        {"algorithm": "sac"},
        {
            "environment.spawn_route_direction": "counterclockwise",
            "environment.spawn_position_bounds_xz": None,
        },
    ],
    ids=str,
)
def test_the_teacher_laps_on_any_input_action_space_and_lane(changes):
    episode = rows("stop-and-duck", 1, **changes, **{"filter.particles": 2000})
    assert episode[-1].reason == "timeout"
    assert np.ptp(np.unwrap([row.values["heading"] for row in episode])) > math.tau


def test_the_blind_corners_duck_is_unseen_until_it_walks():
    run = beliefscope.run("blind-corner", seed=3, steps=70, overrides={"sensors.false_alarms": 0})
    sightings = [
        step.row.step
        for step in run
        if any(d.kind == "duck" for d in step.observation.observation.detections)
    ]
    assert sightings and sightings[0] >= run.columns["ducks_crossing"].argmax() > 0


def test_random_actions_follow_the_seed():
    def actions(seed):
        return [
            row.action
            for row in rows("stop-and-duck", seed, **{"agent.policy": "random", "filter.particles": 9})
        ]

    assert actions(1) == actions(1) != actions(2)


@pytest.mark.parametrize(
    ("fed", "has_belief", "has_truth"),
    [("truth", True, True), ("belief", True, False), ("observation", False, False)],
)
def test_a_policy_is_given_only_what_its_declared_input_allows(fed, has_belief, has_truth):
    given = []

    def policy(percept):
        given.append(percept)
        return "fast_straight"

    policy.input = fed
    run = beliefscope.run(steps=3, policy=policy, particles=200)
    assert (given[2].belief is not None, given[2].truth is not None) == (has_belief, has_truth)
    assert np.array_equal(given[2].features, run[2].latent.truth.projection.features) == has_truth
    assert (run.header.policy_input, run[3].row.action) == (fed, 1)


def test_a_scenario_cannot_name_code(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()\nact = print")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="not built in"):
        beliefscope.run(overrides={"agent.policy": "planted:act"})
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (lambda percept: 1 / 0, r"ZeroDivisionError.*test_agents\.py, line"),
        (lambda percept: 9, "at decision 1: 9 is not an action"),
        ("no_such_module:act", "No module named 'no_such_module'"),
        ("math:sqr", "Did you mean 'sqrt'"),
        ("techer", "Did you mean 'teacher'"),
    ],
)
def test_a_broken_policy_gets_one_message(policy, message):
    with pytest.raises(InputError, match=message):
        beliefscope.run(policy=policy, particles=10)
