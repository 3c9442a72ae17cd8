import json
import pickle

import numpy as np
import pytest
from helpers import THEIRS, needs_their_files

import beliefscope
from beliefscope import InputError
from beliefscope.episodes import many

EXPERIMENTS = THEIRS / "experiments"
QUICK = {"steps": 30, "particles": 200}


@needs_their_files
@pytest.mark.parametrize(
    ("name", "weights", "published"),
    [
        ("lane_sarsa_teacher", "q_table_best.npy", 33.791983),
        ("lane_q_learning_no_teacher", "q_table_best.npy", 18.217725),
        ("full_task_q_learning_no_teacher", "q_table_best.npy", -64.200025),
        ("sac", "sac_best.pt", 97.956357),
    ],
)
def test_published_returns_are_reproduced(name, weights, published):
    if weights.endswith(".pt"):
        pytest.importorskip("torch")
    facts = beliefscope.evaluate(EXPERIMENTS / name / "config.yaml", EXPERIMENTS / name / weights).describe()
    assert facts["mean_return"] == pytest.approx(published, abs=1e-3)
    assert sum(facts["termination_counts"].values()) == facts["episodes"]


def test_it_plays_the_episodes_that_run_records():
    found = beliefscope.evaluate("stop-and-duck", ["teacher", "random"], episodes=4, seed=7, **QUICK)
    teacher, random = (
        np.array(
            [beliefscope.run(seed=seed, policy=name, **QUICK)[-1].row.total_reward for seed in found.seeds]
        )
        for name in ("teacher", "random")
    )
    facts, gaps = found.describe(), random - teacher
    assert found.seeds == [7, 8, 9, 10]
    assert facts["results"][0]["returns"] == teacher.tolist()
    half = 3.182 * gaps.std(ddof=1) / 2
    assert facts["differences"][0]["interval"] == pytest.approx([gaps.mean() - half, gaps.mean() + half])
    assert facts["results"][0]["cost"]["mean_model_calls"] is None


def test_a_sweep_changes_the_setting_and_failures_are_kept(tmp_path):
    sweep, folder = {"actions.v_fast": [0.2, 0.4]}, tmp_path / "failed"
    found = beliefscope.evaluate(
        "stop-and-duck", lambda _: "fast_straight", episodes=2, sweep=sweep, failures=folder, **QUICK
    )
    assert [result.setting for result in found.results] == ["actions.v_fast=0.2", "actions.v_fast=0.4"]
    kept = sorted(beliefscope.load(path)[-1].row.total_reward for path in folder.iterdir())
    assert kept == sorted(np.concatenate([result.returns for result in found.results]))
    assert len(set(kept)) == 4
    with pytest.raises(InputError, match="already exists"):
        beliefscope.evaluate("stop-and-duck", failures=folder)


def test_the_grid_gives_lengths_and_each_agents_return():
    facts = beliefscope.evaluate("predator-prey", episodes=1, seed=2).describe()
    run = beliefscope.run("predator-prey", seed=2)
    assert facts["episode_length"] == run.decisions
    assert facts["return_predator_1"] == run[-1].row.total_reward
    assert facts["return_prey_1"] <= -100
    assert facts["return_interval"] is None


def test_the_bundled_table_succeeds_on_fresh_seeds():
    found = beliefscope.evaluate("stop-and-duck", "table", episodes=60, seed=80_000, policy_input="truth")
    assert found.results[0].measure("success") >= 0.95


def test_cores_and_a_cluster_give_the_same_results(monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")

    def study(**where):
        returns = beliefscope.evaluate("stop-and-duck", episodes=5, **QUICK, **where).results[0].returns
        calibration = beliefscope.calibrate("stop-and-duck", episodes=4, **QUICK, **where)
        fuzzing = {"policy": "table", "policy_input": "truth", "particles": 50, "pool": 3, "steps": 25}
        bugs = beliefscope.fuzz(
            "stop-and-duck", tmp_path, tolerance=0.01, force=True, **fuzzing, **where
        ).bugs
        assert bugs
        return returns.tolist(), json.dumps(calibration.describe()), bugs

    monkeypatch.setattr(many, "WORTH_SHARING", 1e9)
    alone = study()
    with distributed.LocalCluster(2, 1, host="127.0.0.1", dashboard_address=None) as cluster:
        assert study(cluster=cluster.scheduler_address) == alone
    monkeypatch.setattr(many, "WORTH_SHARING", 0)
    assert study() == alone


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("name", ["objects.npy", "objects.npz", "pickled.npy", "pickled.pt"])
def test_a_weights_file_cannot_run_code(name, tmp_path):
    path, trap = tmp_path / name, Trap(tmp_path / "sprung")
    if name.endswith(".pt"):
        pytest.importorskip("torch").save({"actor": trap}, path)
    elif name.startswith("pickled"):
        path.write_bytes(pickle.dumps(trap))
    else:
        (np.save if name.endswith("npy") else np.savez)(path, np.array([trap]))
    with pytest.raises(InputError, match=name):
        beliefscope.run(policy=str(path), steps=1)
    assert not trap.path.exists()


def test_weights_that_do_not_fit_are_refused(tmp_path):
    np.save(tmp_path / "small.npy", np.zeros((3, 7)))
    with pytest.raises(InputError, match=r"small.npy: .*\(3, 7\)"):
        beliefscope.run(policy=str(tmp_path / "small.npy"))
    with pytest.raises(InputError, match="not trained for this scenario"):
        beliefscope.run("predator-prey", policy=str(tmp_path / "small.npy"))
