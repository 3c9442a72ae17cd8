from collections import defaultdict

import numpy as np
import pytest

import beliefscope
from beliefscope import InputError
from beliefscope.agents.tables.core import state_key
from beliefscope.envs import parallel_env

TINY = {"env.size": 4, "env.obstacle_percentage": 10, "agents.predators.count": 2, "env.seed": 5}
TINY |= {"env.termination.max_steps": 12}


def plain_q_learning(teams, episodes, epsilon, decay, least):
    """PPAGE's rules, with dictionaries over the PettingZoo adapter. It gives each episode's returns."""
    env, rng, returns = parallel_env("predator-prey", TINY), np.random.default_rng(5), []
    names = env.possible_agents
    tables = [defaultdict(lambda team=team: np.zeros([5] * len(team))) for team in teams]
    env.reset()

    def rows(seen):
        return [
            table[tuple(seen[names[k]].tobytes() for k in team)]
            for table, team in zip(tables, teams, strict=True)
        ]

    for _ in range(episodes):
        now, total = rows(env.reset()[0]), np.zeros(len(names))
        while env.agents:
            actions = []
            for row, team in zip(now, teams, strict=True):
                for n in range(len(team)):
                    own = [sum(each.flat) / each.size for each in np.moveaxis(row, n, 0)[..., None]]
                    actions.append(int(rng.integers(5) if rng.random() < epsilon else np.argmax(own)))
            seen, rewards, ended, _, _ = env.step(dict(zip(names, actions, strict=True)))
            after = rows(seen)
            for row, following, team in zip(now, after, teams, strict=True):
                joint = tuple(actions[k] for k in team)
                target = sum(rewards[names[k]] for k in team) + 0.99 * following.max() * (not ended[names[0]])
                row[joint] += 0.1 * (target - row[joint])
            now, total = after, total + [rewards[name] for name in names]
        returns.append(total)
        epsilon = max(least, epsilon * decay)
    return np.array(returns), sum(map(len, tables))


@pytest.mark.parametrize(
    ("learner", "teams", "schedule"),
    [
        ("iql", [[0], [1], [2]], (0.1, 1, 0.01)),
        ("cql", [[0, 1, 2]], (1, 0.995, 0.05)),
        ("mixed", [[0, 1], [2]], (1, 0.995, 0.05)),
    ],
)
def test_grid_learners_follow_the_reference_rules_draw_for_draw(learner, teams, schedule):
    trained = beliefscope.train("predator-prey", learner=learner, episodes=400, overrides=TINY)
    returns, rows = plain_q_learning(teams, 400, *schedule)
    np.testing.assert_allclose(np.transpose([*trained.returns.values()]), returns)
    assert len(trained.weights.arrays["keys"]) == rows


def test_observations_that_differ_only_in_where_things_are_get_their_own_keys():
    vectors = np.unique(np.random.default_rng(0).random((30_000, 186)) < 0.03, axis=0).astype(np.float32)
    teams = np.zeros(1, np.int64)
    assert len({state_key(each[None], teams, 0) for each in vectors.view(np.int32)}) == len(vectors)


def test_a_trained_grid_table_loads_and_hunts(tmp_path):
    board = {"env.size": 4, "env.obstacle_percentage": 0, "env.termination.max_steps": 30}
    beliefscope.train("predator-prey", tmp_path / "q.npz", learner="iql", episodes=20_000, overrides=board)
    found = beliefscope.evaluate(
        "predator-prey", ["random", tmp_path / "q.npz"], episodes=40, overrides=board
    )
    assert found.differences[0]["interval"][0] > 0


@pytest.mark.parametrize(("learner", "teacher"), [("q_learning", False), ("sarsa", True)])
def test_a_driving_table_learns_and_loads(learner, teacher, tmp_path):
    trained = beliefscope.train("stop-and-duck", tmp_path / "q.npy", learner=learner, teacher=teacher)
    found = beliefscope.evaluate(
        "stop-and-duck", tmp_path / "q.npy", episodes=10, seed=900, policy_input="truth"
    )
    assert found.results[0].measure("success") >= 0.7
    assert trained.episodes == 30_000


def test_one_update_is_the_rate_times_the_reward():
    settings = {"environment.max_steps": 6, "q_learning": {"alpha_lr": 0.5, "epsilon_start": 0}}
    trained = beliefscope.train("stop-and-duck", episodes=1, teacher=False, overrides=settings)
    values = trained.weights.arrays["values"]
    assert trained.steps == np.count_nonzero(values) == np.count_nonzero(values[..., 0]) == 1
    assert values.sum() == pytest.approx(0.5 * trained.returns["return"][0])


@pytest.mark.parametrize(("learner", "nearest"), [("a3c", "a2c"), ("dueling-dqn", "dqn"), ("sarsa", "iql")])
def test_a_missing_learner_is_refused_by_name(learner, nearest):
    with pytest.raises(InputError, match=f"{learner.replace('-', '_')}.*{nearest}"):
        beliefscope.train("predator-prey", learner=learner)


@pytest.mark.parametrize(
    ("scenario", "learner"),
    [*(("stop-and-duck", name) for name in ("dqn", "a2c", "sac", "td3")), ("predator-prey", "dqn")],
)
def test_a_saved_network_acts_as_the_library_does(scenario, learner, tmp_path, monkeypatch):
    pytest.importorskip("stable_baselines3")
    from beliefscope.learning import neural

    models, build = [], neural.build
    monkeypatch.setattr(neural, "build", lambda *given: models.append(build(*given)) or models[-1])
    beliefscope.train(scenario, tmp_path / "net.npz", learner=learner, total_steps=200)
    fed = "observation" if scenario == "predator-prey" else "truth"
    options = {"steps": 8, "particles": 50, "policy_input": fed}
    ours = beliefscope.run(scenario, policy=str(tmp_path / "net.npz"), **options)
    theirs = beliefscope.run(
        scenario, policy=lambda p: models[0].predict(p.features, deterministic=True)[0].tolist(), **options
    )
    np.testing.assert_allclose(ours.actions[1:], theirs.actions[1:], atol=1e-4)
