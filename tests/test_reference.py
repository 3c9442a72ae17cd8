"""The simulator against episodes and maps recorded from DuckieMDP on gym-duckietown."""

import math

import gymnasium
import numpy as np
import pytest
from helpers import THEIRS, TRACES, needs_their_files, read_json, write_scenario
from numba import njit

from beliefscope.sim.duckietown.collision import valid_pose
from beliefscope.sim.duckietown.lanes import lane_pose
from beliefscope.sim.duckietown.maps import load_map
from beliefscope.sim.duckietown.model import build_model
from beliefscope.sim.duckietown.scenario import Settings
from beliefscope.sim.duckietown.world import World
from beliefscope.sim.scenario import load_scenario

each_trace = pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name.split(".")[0])


def near(expected):
    return pytest.approx(expected, abs=1e-5)


def assert_state(truth, expected):
    assert [truth.pose.x, truth.pose.z, truth.pose.heading] == near(expected["pose"])
    assert len(truth.movers) == len(expected["ducks"])
    for duck, (x, z, active, shown) in zip(truth.movers, expected["ducks"], strict=True):
        assert [duck.x, duck.z] == near([x, z])
        assert (duck.active, duck.shown) == (active, shown)
    assert truth.projection.raw.model_dump() == near(expected["raw"])
    assert list(truth.projection.index) == expected["index"]
    assert list(truth.projection.features) == near(expected["features"])


def test_no_trace_is_missing():
    assert len(TRACES) == 19


@each_trace
def test_trace_follows_from_the_seed(path, tmp_path):
    trace = read_json(path)
    world = World(load_scenario(write_scenario(tmp_path, trace["map"], **trace["scenario"])))
    state = world.start(trace["seed"])
    assert_state(world.truth(state), trace["start"])
    assert list(world.truth(state).pose.model_dump().values()) == trace["start"]["pose"]
    for step in trace["steps"]:
        state = world.step(state, step["action"])
        outcome = world.outcome(state, step["action"])
        assert_state(world.truth(state), step)
        assert {**outcome.reward_terms, "total": outcome.reward} == near(step["reward"])
        assert (list(outcome.events), outcome.reason) == (step["events"], step["reason"])


@each_trace
def test_trace_through_gymnasium(path, tmp_path):
    trace = read_json(path)
    scenario = write_scenario(tmp_path, trace["map"], **trace["scenario"])
    env = gymnasium.make("beliefscope.envs:Duckietown-v0", scenario=scenario, actions=trace["action_space"])
    features, info = env.reset(seed=trace["seed"])
    assert features.tolist() == near(trace["start"]["features"])
    assert list(info["pose"]) == trace["start"]["pose"]
    for step in trace["steps"]:
        features, reward, terminated, truncated, info = env.step(step["action"])
        assert features.tolist() == near(step["features"])
        assert list(info["pose"]) == near(step["pose"])
        assert info["reward_terms"] == near(step["reward"])
        assert reward == near(step["reward"]["total"])
        assert (list(info["index"]), info["events"]) == (step["index"], step["events"])
        assert info["reason"] == step["reason"]
        assert truncated == (step["reason"] == "timeout")
        assert terminated == (step["reason"] not in ("timeout", "in_progress"))


@njit
def probe(model, x, z, heading):
    fx, fz = math.cos(heading), -math.sin(heading)
    _, dist, angle, _, _ = lane_pose(model, x, z, fx, fz)
    return dist, angle, valid_pose(model, model.movers, x, z, fx, fz, 1.0)


@needs_their_files
def test_published_maps_match_the_reference():
    expected = read_json(THEIRS / "maps" / "expected.json.gz")
    assert len(expected) == 36
    for name, answers in expected.items():
        town = load_map(THEIRS / "maps" / f"{name}.yaml")
        assert [thing.kind for thing in town.objects] == [entry["kind"] for entry in answers["objects"]], name
        for thing, entry in zip(town.objects, answers["objects"], strict=True):
            assert [thing.x, thing.z] == near(entry["pose"][:2]), name
            assert math.remainder(thing.heading - entry["pose"][2], math.tau) == near(0), name
            assert thing.corners == near(np.array(entry["corners"])), name
        model = build_model(Settings(), town)
        for entry in answers["probes"]:
            assert probe(model, *entry["pose"]) == near((entry["d"], entry["phi"], entry["valid"])), name


@needs_their_files
def test_published_experiments_load_and_start():
    paths = sorted((THEIRS / "experiments").glob("*/*.yaml"))
    assert len(paths) == 8
    for path in paths:
        scenario = load_scenario(path)
        world = World(scenario)
        assert world.outcome(world.step(world.start(1), 4), 4).reason == "in_progress"
        assert (scenario.settings.agent.input, scenario.settings.actions.wheel_slip) == ("truth", 0)


@needs_their_files
@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("lane_sarsa_teacher", 33.791983),
        ("lane_q_learning_no_teacher", 18.217725),
        ("full_task_q_learning_no_teacher", -64.200025),
    ],
)
def test_published_q_tables_earn_their_published_returns(name, published):
    folder = THEIRS / "experiments" / name
    table = np.load(folder / "q_table_best.npy")
    env = gymnasium.make("beliefscope.envs:Duckietown-v0", scenario=folder / "config.yaml")
    settings = env.unwrapped.scenario.settings
    allowed, seeds = getattr(settings, settings.algorithm)["allowed_actions"], settings.evaluation.seeds
    total = 0.0
    for k in range(settings.evaluation.episodes):
        _, info = env.reset(seed=seeds[k % len(seeds)] + k)
        while info["reason"] == "in_progress":
            _, reward, _, _, info = env.step(allowed[table[info["index"]][allowed].argmax()])
            total += reward
    assert total / settings.evaluation.episodes == near(published)
