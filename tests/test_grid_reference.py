"""The gridworld against episodes recorded from PPAGE 0.9.2."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import THEIRS, needs_their_files, read_json

import beliefscope
from beliefscope.envs import parallel_env
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.scenario import load_scenario

TRACES = sorted((Path(__file__).parent / "traces" / "gridworld").glob("*.json.gz"))
each_trace = pytest.mark.parametrize("path", TRACES, ids=lambda path: path.name.split(".")[0])


def write_folder(folder, trace):
    for name, content in trace["config"].items():
        (folder / name).write_text(yaml.safe_dump(content))
    return folder


def same_vectors(found, expected):
    return np.array_equal(list(found), np.array(expected, np.float32))


def test_no_trace_is_missing():
    assert len(TRACES) == 16


@each_trace
def test_trace_follows_exactly_from_the_seed(path, tmp_path):
    trace = read_json(path)
    env, names = parallel_env(write_folder(tmp_path, trace)), trace["agents"]
    assert env.possible_agents == names
    for episode in trace["episodes"]:
        seen, _ = env.reset(seed=episode["reset_seed"])
        assert env.snapshot().positions.tolist() == episode["positions"]
        assert env.snapshot().obstacles.tolist() == episode["obstacles"]
        assert same_vectors(seen.values(), episode["obs"])
        for step in episode["steps"]:
            seen, rewards, terminated, truncated, _ = env.step(dict(zip(names, step["actions"], strict=True)))
            now = env.snapshot()
            assert (now.positions.tolist(), now.captured.tolist()) == (step["positions"], step["captured"])
            assert (now.stamina.tolist(), now.ticks) == (step["stamina"], step["ticks"])
            assert list(rewards.values()) == step["rewards"]
            assert {*terminated.values()} == {step["terminated"]} and {*truncated.values()} == {
                step["truncated"]
            }
            assert same_vectors(seen.values(), step["obs"])


@each_trace
def test_one_file_steps_alike_singly_and_in_a_batch_and_decodes_to_the_truth(path, tmp_path):
    trace = read_json(path)
    (tmp_path / "one.yaml").write_text(
        yaml.safe_dump({k: v for f in trace["config"].values() for k, v in f.items()})
    )
    scenario, episode = load_scenario(tmp_path / "one.yaml"), trace["episodes"][0]
    world, sight = World(scenario), scenario.settings.sensors
    seed = trace["seed"] if episode["reset_seed"] is None else episode["reset_seed"]
    state, batch = world.start(seed), world.start_batch([seed + 1, seed])
    for step in episode["steps"]:
        state = world.step(state, step["actions"])
        stepped = world.step_batch(batch, np.array([step["actions"]] * 2))
        batch, cells = stepped.states, world.truth(state).cells
        assert state.rewards.tolist() == stepped.rewards[1].tolist() == step["rewards"]
        assert state.terms.sum(axis=1) == pytest.approx(step["rewards"])
        assert (stepped.terminated[1], stepped.truncated[1]) == (step["terminated"], step["truncated"])
        assert same_vectors(stepped.vectors[1], step["obs"])
        for seen in world.observe_all(state, world.names[::5]):
            assert all(sight.fits(seen.cell, other)[cells[other.name][::-1]] for other in seen.others)
            in_view = sight.in_view(seen.cell)
            assert list(seen.obstacles) == [
                (x, y) for x, y in episode["obstacles"] if sight.obstacles and in_view[y, x]
            ]


@needs_their_files
@pytest.mark.parametrize("name", ["default", "demo_diagonal", "dqn_1v1"])
def test_published_folders_run_and_say_once_what_has_no_effect(name, caplog):
    run = beliefscope.run(THEIRS.parent / "gridworld" / "configs" / name, steps=30, seed=1)
    assert run.complete and run.scenario.name == name
    assert len([message for message in caplog.messages if "no effect" in message]) == 1
