import runpy
from pathlib import Path

import numpy as np
import pytest
import yaml
from pettingzoo.test import parallel_api_test, parallel_seed_test

import beliefscope
from beliefscope import InputError, envs
from beliefscope.sim.scenario import BUNDLED, load_scenario


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("builder", ["local_only", "default", "absolute", "relative", "local_radius"])
def test_pettingzoo_accepts_it(builder):
    def make():
        return envs.parallel_env("pack-hunt", {"observations.type": builder, "env.size": 8})

    parallel_api_test(make(), num_cycles=500)
    parallel_seed_test(make)
    env = make()
    assert all(env.observation_space(name).contains(seen) for name, seen in env.reset()[0].items())


def test_a_missing_action_stays_and_a_bad_one_changes_nothing():
    env = envs.parallel_env()
    env.reset()
    before = env.snapshot()
    for bad in ({"prey_1": 5}, {"prey_1": -1}, {"prey_1": 1.5}, {"prey_1": 2**70}, {"pray_1": 1}):
        with pytest.raises(InputError):
            env.step({"predator_1": 1, **bad})
    env.step({})
    assert np.array_equal(env.snapshot().positions, before.positions) and env.snapshot().ticks == 1


def test_own_parts_that_copy_built_in_ones_give_the_same_episode():
    envs.register_observation("where", lambda state, me, scale: scale * state.positions[me])
    envs.register_reward("alive", lambda state: [name.startswith("prey") for name in state.names])
    envs.register_actions("plus", [(1, 0), (0, 1), (-1, 0), (0, -1), (0, 0)])

    def play(observations, reward, actions):
        changes = {"observations.type": observations, "actions.type": actions, "agents.preys.speed": 3}
        changes |= {"rewards.shaping": [{"name": reward, "weight": 0.5}], "env.size": 6}
        env, rng, log = envs.parallel_env("pack-hunt", changes | params), np.random.default_rng(0), []
        env.reset(seed=2)
        while env.agents:
            seen, rewards, *_ = env.step({name: rng.integers(5) for name in env.agents})
            log.append(([vector.tolist() for vector in seen.values()], rewards))
        return log

    params = {}
    built_in = play("local_only", "survival", "discrete_5")
    params = {"observations.params": None, "observations.params.scale": 1}
    assert play("where", "alive", "plus") == built_in and len(built_in) > 3
    with pytest.raises(InputError, match="only in parallel_env"):
        beliefscope.run("pack-hunt", overrides={"actions.type": "plus"})


@pytest.mark.parametrize(
    ("observation", "reward", "message"),
    [
        (lambda state, me: None, lambda state: [0, 0], "observation 'mine'.*not None"),
        (lambda state, me: [0] * (1 + state.ticks), lambda state: [0, 0], r"shape \(1,\)"),
        (lambda state, me, depth: [0], lambda state: [0, 0], "observations.params.*depth"),
        (lambda state, me: [0], lambda state: None, "reward 'mine'"),
        (lambda state, me: [0], lambda state: [1, 2, 3], r"shape \(2,\)"),
    ],
)
def test_a_faulty_part_of_ones_own_is_named(observation, reward, message):
    envs.register_observation("mine", observation)
    envs.register_reward("mine", reward)
    with pytest.raises(InputError, match=message):
        env = envs.parallel_env(
            overrides={"observations.type": "mine", "rewards.shaping": [{"name": "mine"}]}
        )
        env.reset()
        env.step({})


def test_the_example_learns():
    lengths = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "own_parts.py"))["lengths"]
    assert np.mean(lengths[-100:]) < 0.5 * np.mean(lengths[:20])


def test_it_renders_the_board_that_it_dealt():
    env = envs.parallel_env(render_mode="rgb_array")
    env.reset(seed=4)
    assert np.array_equal(
        env.render(), beliefscope.draw(beliefscope.run("predator-prey", seed=4, steps=1)[0].latent)
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"env.sise": 3}, "Did you mean 'size'"),
        ({"observations.params.radios": 3}, "Did you mean 'radius'"),
        ({"observations.type": "local_radios"}, "Did you mean 'local_radius'"),
        ({"rewards.shaping": [{"name": "survive"}]}, "Did you mean 'survival'"),
        ({"env.size": 1}, "from 1 to 1, not 2"),
        ({"env.size": 10**6}, "less than or equal to 1000"),
        ({"agents.predators.speed": 0, "agents.preys.speed": 0}, "speed of 1 or more"),
        ({"agent.name": "prey_2"}, "Did you mean 'prey_1'"),
    ],
)
def test_bad_settings_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        load_scenario("predator-prey", changes)


def test_keys_that_ppage_ignores_change_nothing_and_are_reported_once(caplog):
    idle = {
        "observations.per_agent": {"prey": {"radius": 9}},
        "rewards.normalization.enabled": True,
        "env.notes": "x",
    }
    runs = [beliefscope.run("predator-prey", steps=9, seed=1, overrides=changes) for changes in ({}, idle)]
    assert runs[0].path.read_bytes() == runs[1].path.read_bytes()
    assert [caplog.text.count(key) for key in ("per_agent", "normalization", "'notes'")] == [1, 1, 1]


def test_a_folder_names_the_file_that_it_lacks(tmp_path):
    for section in ("env", "agents", "observations", "actions"):
        content = yaml.safe_load((BUNDLED / "predator-prey.yaml").read_text())[section]
        (tmp_path / f"{section}.yaml").write_text(yaml.safe_dump({section: content}))
    with pytest.raises(InputError, match=r"has no rewards\.yaml"):
        load_scenario(tmp_path)


def test_each_adapter_refuses_the_other_worlds_scenario():
    with pytest.raises(InputError, match="is a duckietown scenario"):
        envs.parallel_env("stop-and-duck")
