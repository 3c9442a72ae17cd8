import json
from functools import cache

import numpy as np
import pytest
from helpers import street, thing

import beliefscope
from beliefscope import InputError
from beliefscope.agents.duckietown import BUNDLED_TABLE
from beliefscope.episodes import many
from beliefscope.fuzzing.arena import Arena, arena_for
from beliefscope.fuzzing.proof import sign_test
from beliefscope.fuzzing.records import Survey
from beliefscope.sim.gridworld.world import World
from beliefscope.sim.scenario import load_scenario

TRUTH = {"policy_input": "truth", "particles": 50}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """The bundled table, made to ignore that a stop is close."""
    folder, table = tmp_path_factory.mktemp("planted"), np.load(BUNDLED_TABLE)
    table[:, :, :, :, 3] = table[:, :, :, :, 0]
    np.save(folder / "deaf.npy", table)
    options = {"pool": 30, "steps": 90, "hold": 4, "quantitative": False, **TRUTH}

    def fuzz(name, **more):
        return beliefscope.fuzz("stop-and-duck", folder / name, policy=folder / "deaf.npy", **options | more)

    return fuzz("first"), fuzz


def test_a_planted_policy_fault_is_found_confirmed_and_recorded(planted):
    bug = next(bug for bug in planted[0].examples if bug.failure == "runs a stop")
    assert (bug.kind, bug.cause, bug.label) == ("qualitative", "policy", "confirmed")
    own, witness = map(beliefscope.load, planted[0].paths(bug))
    events = [[name for step, name in run.events if bug.step < step <= bug.until] for run in (own, witness)]
    assert "stop_violation" in events[0] and not {"stop_violation", "offroad"} & set(events[1])
    assert beliefscope.differences(own, witness)[0].step == bug.parts_at + 1
    gained = witness.columns["reward"][bug.step + 1 : bug.until + 1].sum()
    assert gained == pytest.approx(bug.witness_return)


def test_the_same_seed_gives_the_same_files_on_any_number_of_cores(planted, monkeypatch):
    monkeypatch.setattr(many, "WORTH_SHARING", 0)
    first, again = planted[0].folder, planted[1]("again").folder
    for name in "pool.json", "bugs.json":
        assert (first / name).read_bytes() == (again / name).read_bytes()


@pytest.mark.parametrize("oracle", ["improve", "undo", "rival", "planner"])
def test_another_oracle_retests_the_pool(planted, oracle, tmp_path, monkeypatch):
    monkeypatch.setattr("beliefscope.fuzzing.campaign._record", lambda *given: ())
    first = planted[0]
    if oracle == "planner":  # a smaller budget, for speed
        first = planted[1]("small", pool=4, overrides={"planner.budget": 2000})
    if oracle == "undo":  # it needs walks that do well, which the usual bias avoids
        first = planted[1]("aimless", pool=60, bias="uniform")
    found = beliefscope.fuzz(
        first.folder,
        tmp_path,
        policy=first.folder.parent / "deaf.npy",
        oracles=[oracle],
        tolerance=0.01 if oracle == "undo" else None,
    )
    assert found.pool.entries == first.pool.entries
    assert {bug.oracle for bug in found.bugs} == {oracle}


def test_the_compiled_arena_plays_what_the_step_loop_does():
    scenario = load_scenario("stop-and-duck", {"seed": 4})
    fast, plain = arena_for(scenario, "table", "truth"), Arena(scenario, "table", "truth")
    assert fast.compiled
    for first, luck in ((), None), ((6, 6, 0), None), ((), 9), ((2,) * 30, 9):
        ours, theirs = (each.play(each.reach([1] * 5), first, 200, luck) for each in (fast, plain))
        assert (ours.failure, ours.actions, ours.at) == (theirs.failure, theirs.actions, theirs.at)
        assert ours.total == pytest.approx(theirs.total)


def test_a_snapshot_holds_the_filter_and_the_policys_memory():
    arena = Arena(load_scenario("stop-and-duck", {"filter.particles": 200}), "teacher", "belief")
    run = beliefscope.run("stop-and-duck", particles=200, steps=40)
    snapshot = arena.reach(run.actions[1:16])
    arena.play(snapshot, [6, 0, 0], 25)
    assert arena.play(snapshot, (), 39).actions == tuple(run.actions[16:40])


def test_a_planted_sensor_fault_is_blamed_on_perception(tmp_path):
    blind = {"sensors.miss": 1, "sensors.false_alarms": 0}
    options = {"policy_input": "observation", "steps": 70, "particles": 50, "overrides": blind}
    found = beliefscope.fuzz("stop-and-duck", tmp_path, pool=2, horizon=70, depth=1, **options)
    assert {(bug.failure, bug.cause, bug.witness_input) for bug in found.bugs} == {
        ("runs a stop", "perception", "truth")
    }


def test_a_policy_that_reads_the_sensors_itself_is_given_noise_free_ones(tmp_path):
    def steer(percept):
        lane = percept.observation.lane
        return 0.2, (6 * lane.heading + 15 * lane.offset if lane else 0.5)

    scenario = street(tmp_path, environment={"user_tile_start": [4, 0]}, sensors={"lane_dropout": 1})
    options = {"policy_input": "observation", "steps": 25, "particles": 50, "depth": 1, "seed": 1}
    found = beliefscope.fuzz(scenario, tmp_path / "out", policy=steer, pool=1, **options)
    assert [(bug.failure, bug.cause) for bug in found.bugs] == [("leaves the road", "perception")]
    witness = beliefscope.load(found.paths(found.bugs[0])[1])
    assert witness.columns["reward"].sum() == pytest.approx(found.bugs[0].witness_return)


def test_a_policy_that_reads_the_belief_itself_is_given_one_on_the_truth(tmp_path):
    def steer(percept):
        """It keeps to the lane only while the whole cloud agrees."""
        sure = np.ptp(percept.belief.particles["position"], axis=0).max() < 1e-6
        return 0.2, (6 * percept.raw.phi + 15 * percept.raw.d if sure else 0.5)

    scenario = street(tmp_path, environment={"user_tile_start": [4, 0]})
    options = {"policy_input": "belief", "steps": 25, "particles": 50, "depth": 1, "seed": 1}
    found = beliefscope.fuzz(scenario, tmp_path / "out", policy=steer, pool=1, **options)
    assert [(bug.failure, bug.cause) for bug in found.bugs] == [("leaves the road", "perception")]


@pytest.mark.parametrize("source", ["stop-and-duck", "pack-hunt"])
def test_a_flawless_percept_believes_the_truth(source):
    seen, scenario = [], load_scenario(source, {"filter.particles": 100})
    arena = Arena(scenario, lambda percept: seen.append(percept) or 1, "truth", flawless=True)
    arena.play(arena.reach(()), (), 5)
    assert len(seen) == 5
    for percept in seen:
        belief, truth = percept.belief, percept.truth
        if source == "pack-hunt":
            cells = {agent.name: agent.cell for agent in truth.agents}
            assert all(grid[cells[name][::-1]] == 1 == grid.sum() for name, grid in belief.grids.items())
        else:
            assert belief.summary.modes[0].position == pytest.approx(truth.position)
            assert belief.estimates.ducks[0].places[0].x == truth.movers[0].x
            assert percept.observation.lane.offset == pytest.approx(truth.projection.raw.d)


@pytest.mark.parametrize(
    ("source", "options", "blame"),
    [
        ("stop-and-duck", {"particles": 1, "steps": 40}, "filter"),
        ("lost-duckiebot", {"particles": 300, "steps": 60, "overrides": {"sensors.miss": 1}}, "sensors"),
    ],
)
def test_a_starved_filter_is_told_from_blind_sensors(tmp_path, source, options, blame):
    found = beliefscope.fuzz(source, tmp_path, pool=1, depth=1, seed=1, **options)
    assert [(bug.cause, bug.blame) for bug in found.bugs] == [("perception", blame)]


@pytest.mark.parametrize(("radius", "knowable"), [(99, True), (0, False)])
def test_a_bug_is_knowable_only_if_the_belief_held_enough(tmp_path, radius, knowable):
    """A hunter that stays put, and a prey that cannot move. Walking to it wins, whether or not it is seen."""
    rules = {"env.size": 16, "env.obstacle_percentage": 0, "agents.preys.stamina": 0, "agents.preys.speed": 2}
    options = {"policy": lambda percept: "stay", "policy_input": "belief", "steps": 14, "seed": 3}
    rules["observations.params.radius"] = radius
    found = beliefscope.fuzz("predator-prey", tmp_path, pool=1, oracles=["rival"], overrides=rules, **options)
    assert [(bug.label, bug.knowable) for bug in found.bugs] == [("confirmed", knowable)]


def test_a_doomed_state_is_no_bug(tmp_path):
    """A wall of trucks closes the road. Standing still would avoid it, but gets nowhere."""
    wall = [thing("truck", x, z, 90, height=0.4) for x in (3.7, 5.3) for z in (0.1, 0.3, 0.5, 0.7, 0.9)]
    scenario = street(tmp_path, *wall, environment={"user_tile_start": [4, 0]})
    options = {"policy": "table", "seed": 2, "steps": 60, "quantitative": False, "bias": "uniform", **TRUTH}
    found = beliefscope.fuzz(scenario, tmp_path / "out", pool=5, **options)
    assert found.found.unexplained > 0 and found.bugs == () and "none found" in found.verdict


def test_an_optimal_policy_on_a_tiny_grid_has_no_bug_and_a_lazy_one_has(tmp_path):
    tiny = {"env.size": 4, "env.obstacle_percentage": 15, "agents.preys.stamina": 0, "agents.preys.speed": 2}
    scenario = load_scenario("predator-prey", tiny | {"env.termination.max_steps": 16, "seed": 1})
    world = World(scenario)
    prey, walls = world.truth(world.start(1)).agents[1].cell, set(scenario.map.obstacles)
    moves = world.model.rules["moves"][0].tolist()

    @cache
    def steps_to_prey(cell, left):
        if cell in walls or not (min(cell) >= 0 and max(cell) < 4) or left < 0:
            return 99
        return (
            0
            if cell == prey
            else 1 + min(steps_to_prey((cell[0] + x, cell[1] + y), left - 1) for x, y in moves)
        )

    def optimal(percept):
        x, y = percept.observation.cell
        return int(np.argmin([steps_to_prey((x + u, y + v), 12) for u, v in moves]))

    def lazy(percept):
        return optimal(percept) if percept.step % 2 else "stay"

    options = {"pool": 8, "quantitative": True, "policy_input": "observation"}
    best = beliefscope.fuzz(scenario, tmp_path / "a", policy=optimal, **options)
    assert best.found.tested > 3 and best.bugs == ()
    assert beliefscope.fuzz(scenario, tmp_path / "b", policy=lazy, **options).bugs


def test_twelve_wins_and_no_loss_confirm_in_a_pool_of_200():
    assert sign_test(12, 0) <= 0.05 / 200 < sign_test(11, 0)
    assert sign_test(3, 1) == 5 / 16


def test_an_interrupt_keeps_what_was_found(planted):
    def progress(done, total):
        if done == 30 + 10:
            raise KeyboardInterrupt

    kept = planted[1]("cut", progress=progress)
    assert (kept.found.tested, kept.found.stopped) == (10, "interrupted")
    states = sorted(bug.state for bug in planted[0].bugs if bug.state < 10)
    assert sorted(bug.state for bug in kept.bugs) == states != [] and kept.examples


def test_a_newer_or_damaged_folder_is_refused(planted, tmp_path):
    pool = json.loads((planted[0].folder / "pool.json").read_text())
    (tmp_path / "pool.json").write_text(json.dumps(pool | {"format": 2}))
    with pytest.raises(InputError, match="format 2"):
        Survey(tmp_path)
    (tmp_path / "pool.json").write_text(json.dumps(pool))
    with pytest.raises(InputError, match=r"bugs\.json: is missing"):
        Survey(tmp_path)


def test_the_window_opens_a_bug_from_the_map_at_the_step_where_its_runs_part(start, planted):
    survey = planted[0]
    user = start(str(survey.folder))
    canvas = user.window.canvas
    assert user.window.bugs.count() == 1 + len(survey.examples)
    user.click(canvas, canvas.from_layout(user.viewer.scene(canvas.look).find("group")[0].at))
    user.settle()
    assert [str(run.path) for run in user.viewer.runs] == survey.paths(survey.examples[0])
    assert user.playhead.step == survey.examples[0].parts_at
    user.click(
        user.window.bugs.viewport(), user.window.bugs.visualItemRect(user.window.bugs.item(0)).center()
    )
    assert user.viewer.overview is not None
