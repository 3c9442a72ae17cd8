"""One question gets one answer, whichever command is asked."""

import threading

import pytest

import beliefscope
from beliefscope import Decision, InputError, Option, Reasons, branch, differences

SMALL = {"steps": 12, "particles": 100}


class Ramp:
    """It remembers, and it reads the whole cloud."""

    input = "belief"

    def __init__(self):
        self.calls = 0

    def __call__(self, percept):
        self.calls += 1
        spread = percept.belief.particles["position"].std(axis=0).max()
        return 0.03 * self.calls / (1 + 20 * spread), 6 * percept.raw.phi + 15 * percept.raw.d


def returns(*given, **options):
    return [each.returns.tolist() for each in beliefscope.evaluate(*given, **options).results]


def test_evaluate_scores_the_episodes_that_run_records_for_a_class_or_an_object():
    wanted = [beliefscope.run(policy=Ramp, seed=seed, **SMALL).last.total_reward for seed in (3, 4)]
    assert returns("stop-and-duck", [Ramp, Ramp()], seed=3, episodes=2, **SMALL) == [wanted, wanted]


def test_an_object_branches_into_its_own_run_and_one_that_cannot_be_copied_is_refused():
    run = beliefscope.run(policy=(ramp := Ramp()), **SMALL)
    assert differences(run, branch(run, 5, policy=ramp)) == []
    ramp.lock = threading.Lock()
    with pytest.raises(InputError, match="Ramp cannot be copied"):
        beliefscope.run(policy=ramp, **SMALL)


@pytest.mark.parametrize("source", ["stop-and-duck", "landmarks"])
def test_keeping_all_particles_does_not_change_what_a_policy_sees(source):
    seen = []

    def look(percept):
        seen.append(percept.belief.particles.tobytes())
        return 0.1, 0.0

    for whole in False, True:
        run = beliefscope.run(source, policy=look, steps=2, particles=10_001, all_particles=whole)
    assert seen[:2] == seen[2:] and len(run[1].belief.belief.particles) == 10_001


def test_a_policy_is_fed_alike_by_name_and_as_an_object(short):
    fed_truth = beliefscope.run(short.path, policy_input="truth")
    for policy in Ramp, "test_agreement:Ramp":
        assert branch(fed_truth, 2, policy=policy).header.policy_input == "belief"
        assert beliefscope.run(fed_truth.path, policy=policy).header.policy_input == "belief"


@pytest.mark.parametrize("change", [{"agent.input": "observation"}, {"agent.policy": "random"}])
def test_a_setting_changes_a_recording_as_it_does_its_scenario(short, change):
    again = beliefscope.run(short.path, overrides=change)
    assert differences(again, beliefscope.run(short.scenario, overrides=change)) == []
    assert differences(again, short)


@pytest.mark.parametrize(
    ("source", "policy", "sweep"),
    [
        ("stop-and-duck", Ramp, {"agent.input": ["truth", "belief"]}),
        ("stop-and-duck", "teacher", {"agent.policy": ["hasty", "random"]}),
        ("predator-prey", None, {"env.seed": [1, 2]}),
    ],
)
def test_a_sweep_that_would_change_nothing_is_refused(source, policy, sweep):
    with pytest.raises(InputError, match="cannot vary"):
        beliefscope.evaluate(source, policy, sweep=sweep)


def test_a_seed_is_the_same_as_an_option_and_as_a_setting():
    overrides = {"seed": 7, "evaluation.seeds": [100, 200]}
    assert beliefscope.evaluate("stop-and-duck", episodes=2, overrides=overrides, **SMALL).seeds == [7, 8]


def test_calibrating_a_branch_on_other_seeds_follows_its_policy(short):
    sources = short.path, (braked := branch(short, 1, ["brake"] * 5)).path
    first, second = (beliefscope.calibrate(each, episodes=2).describe() for each in sources)
    assert first["position_rmse"] == second["position_rmse"] and differences(short, braked)


@pytest.mark.parametrize("action", ["brake", 6, (0.1, 0.2)])
def test_a_branch_keeps_the_reasons_however_the_action_was_spelt(action):
    def explained(percept):
        return Decision(action, Reasons(options=(Option(name="only", value=1),)))

    run = beliefscope.run(policy=explained, steps=3, particles=50)
    assert branch(run, 2, policy=explained)[1].reasons == run[1].reasons is not None


def test_a_policy_with_no_memory_is_reevaluated_to_what_it_proposed_through_dropouts():
    def steer(percept):
        return "slow_left" if percept.raw.d > 0 else "slow_right" if percept.raw.d < 0 else "brake"

    overrides = {"sensors.lane_dropout": 0.5, "supervisor.deadline": 60}
    run = beliefscope.run(policy=steer, policy_input="observation", overrides=overrides, **SMALL)
    proposed = [ruling.proposal.action for ruling in beliefscope.history(run)]
    assert [beliefscope.reevaluate(run, k, steer).proposal.action for k in range(12)] == proposed


def test_a_bugs_recordings_keep_the_vetoes_that_came_before_it(tmp_path, monkeypatch):
    monkeypatch.setattr("beliefscope.fuzzing.proof.PAIRS", 2)  # its label does not matter here
    overrides = {"supervisor.speed_limit": 0.15, "supervisor.samples": 20}
    options = {"particles": 50, "steps": 30, "seed": 1, "overrides": overrides}
    plan = {"pool": 4, "horizon": 10, "depth": 1, "tolerance": 0.01}
    found = beliefscope.fuzz("stop-and-duck", tmp_path, **plan, **options)
    run, bug = beliefscope.run(**options), max(found.examples, key=lambda bug: bug.step)
    assert {0, 1, 2} <= set(run.vetoes) and bug.step >= 3
    for recorded in map(beliefscope.load, found.paths(bug)):
        assert beliefscope.history(recorded)[:3] == beliefscope.history(run)[:3]


def test_a_function_with_a_built_in_name_is_not_taken_for_ours():
    def teacher(percept):
        return "brake"

    run = beliefscope.run(policy=teacher, steps=3, particles=50)
    with pytest.raises(InputError, match="not built in"):
        branch(run, 1)


def test_a_longer_rerun_of_a_supervised_branch_keeps_its_vetoes():
    run = beliefscope.run(overrides={"supervisor.speed_limit": 0.15, "supervisor.samples": 20}, **SMALL)
    longer = beliefscope.run((braked := branch(run, 8, ["brake"])).path, steps=14)
    assert run.vetoes and beliefscope.history(longer)[:12] == beliefscope.history(braked)


def test_a_branch_that_is_rerun_with_another_input_follows_its_policy(short):
    braked = branch(short, 1, ["brake"])
    assert differences(*(beliefscope.run(each.path, policy_input="truth") for each in (short, braked))) == []


def test_ppages_seed_changes_a_recording_as_it_does_its_scenario():
    run = beliefscope.run("predator-prey", steps=2, seed=3)
    again = beliefscope.run(run.path, overrides={"env.seed": 9})
    assert differences(again, beliefscope.run("predator-prey", steps=2, seed=9)) == []


def test_a_table_never_plays_what_it_was_not_allowed_to_learn():
    overrides = {"sarsa.allowed_actions": [0, 1, 2]}
    trained = beliefscope.train("stop-and-duck", learner="sarsa", episodes=300, overrides=overrides)
    assert set(trained.weights.arrays["values"].argmax(axis=-1).ravel()) <= {0, 1, 2}


def test_a_fast_stream_of_scalars_leaves_the_beliefs_scored(tmp_path):
    with beliefscope.Recorder(tmp_path / "a.mcap") as recorder:
        recorder.log(0, pose=(0, 0))
        for k in range(1, 600):
            recorder.log(k / 600, scalars={"imu": k})
        recorder.log(0.5, mean=(0.5, 0.25), covariance=[[1, 0], [0, 1]])
        recorder.log(1, pose=(1, 0))
    assert recorder.run[300].row.values["position_error"] == pytest.approx(0.25)
