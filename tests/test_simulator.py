"""Rules that the reference traces sample thinly or not at all, against answers worked out by hand."""

import math

import numpy as np
import pytest
from helpers import RING, drive, street, thing, write_scenario
from hypothesis import given, settings
from hypothesis import strategies as st

from beliefscope import InputError
from beliefscope.sim.duckietown.maps import bundled_maps
from beliefscope.sim.duckietown.model import States
from beliefscope.sim.duckietown.world import World
from beliefscope.sim.scenario import load_scenario

BRAKE, FAST = 6, 1


def snapshot(bodies):
    return [array[name].tolist() for array in bodies for name in array.dtype.names]


def after(world, pose, action=BRAKE):
    return world.outcome(world.step(world.state_at(*pose), action), action)


@pytest.fixture(scope="module")
def world():
    return World(load_scenario("stop-and-duck"))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32 - 1), actions=st.lists(st.integers(0, 6), min_size=1, max_size=30))
def test_stepping_never_changes_the_original_or_a_sibling(world, seed, actions):
    original = world.start(seed)
    sibling, copy = original.copy(), original.copy()
    before = snapshot(original.bodies)
    for action in actions:
        world.step_in_place(copy, action)
    last = drive(world, original, actions)[-1]
    assert snapshot(original.bodies) == snapshot(sibling.bodies) == before
    assert snapshot(last.bodies) == snapshot(copy.bodies) != before


@pytest.mark.parametrize("continuous", [False, True])
def test_a_batch_steps_like_single_states(continuous):
    changes = {
        "actions.wheel_slip": 0,
        "duck_controller.p_cross": 1,
        "duck_controller.trigger_max_ego_distance": 3,
    }
    world = World(load_scenario("stop-and-duck", changes))
    singles, rng = [world.state_at(1.4, 0.17, math.pi + 0.02 * k) for k in range(8)], np.random.default_rng(0)
    batch = States(*map(np.concatenate, zip(*(state.bodies for state in singles), strict=True)))
    for _ in range(12):
        actions = rng.uniform(-2, 2, (8, 2)) if continuous else rng.integers(7, size=8)
        before, kept = batch, snapshot(batch)
        batch, outcomes = world.step_batch(batch, actions, key=5)
        singles = [world.step(state, action) for state, action in zip(singles, actions, strict=True)]
        assert snapshot(before) == kept
        for k, state in enumerate(singles):
            assert snapshot(array[k : k + 1] for array in (*batch, outcomes)) == snapshot(
                [*state.bodies, state.outcome]
            )
    assert batch.movers["crossings"].all()


def test_keyed_duck_draws_cross_at_the_stated_rate(tmp_path):
    world = World(
        street(tmp_path, thing("duckie", 2, 1.1, 90, height=0.08), duck_controller={"p_cross": 0.3})
    )
    states, _ = world.step_batch(
        world.state_at(1.2, 0.7, 0).bodies.repeat(20_000), np.full(20_000, BRAKE), key=1
    )
    assert states.movers["active"].mean() == pytest.approx(0.3, abs=0.01)


def test_motors_settle_at_their_closed_form_speeds(tmp_path):
    world = World(street(tmp_path))
    robot = drive(world, world.state_at(1, 0.7, 0), [(0.2, 1.0)] * 40)[-1].bodies.robots[0]
    assert (robot["u"], robot["w"]) == pytest.approx((3 * 0.2 / 5, 15 * 0.102 / 4), rel=1e-6)


def test_the_tightest_turn_follows_a_circle(tmp_path):
    world = World(street(tmp_path, actions={"v_fast": 1.0, "w0": 20.0}))
    centres = []
    for state in drive(world, world.state_at(1, 0.7, 0), [(0.3, 20.0)] * 80)[-10:]:
        robot = state.bodies.robots[0]
        radius = robot["u"] / robot["w"]
        centres.append(
            (
                robot["x"] - radius * math.sin(robot["heading"]),
                robot["z"] - radius * math.cos(robot["heading"]),
            )
        )
    assert np.ptp(centres, axis=0).max() < 1e-12


def test_slip_has_the_stated_spread(tmp_path):
    world = World(street(tmp_path, actions={"wheel_slip": 0.05}))
    states, _ = world.step_batch(
        world.state_at(1, 0.7, 0).bodies.repeat(20_000), np.full(20_000, FAST), key=2
    )
    speeds = states.robots["u"]
    assert speeds.std() / speeds.mean() == pytest.approx(0.05 / math.sqrt(2), rel=0.03)


def test_a_collision_is_judged_by_the_body_set_back_twice_and_named_by_the_real_one(tmp_path):
    world = World(street(tmp_path, thing("cone", 2.1, 0.7, scale=0.01)))  # it spans x from 2.0 to 2.2
    assert after(world, (2 - 0.042 - 1e-6, 0.7, 0)).reason == "in_progress"
    assert after(world, (2 - 0.042 + 1e-6, 0.7, 0)).reason == "other_collision"
    assert after(world, (2.2 + 0.13, 0.7, 0)).reason == "offroad"  # only the shifted body touches
    assert after(world, (2.2 + 0.14, 0.7, 0)).reason == "in_progress"


@pytest.mark.parametrize(
    ("kind", "sections", "reason"),
    [
        ("duckie", {}, "duck_collision"),
        ("duckie", {"duck_controller": {"make_dynamic": False}}, "duck_collision"),
        ("duckie", {"duck_controller": {"spawn_on_ego_proximity": True}}, "other_collision"),
        ("duckie", {"environment": {"max_steps": 6}}, "duck_collision"),
        ("sign_stop", {}, "other_collision"),
        ("trafficlight", {}, "in_progress"),
    ],
)
def test_what_driving_into_an_object_is_called(tmp_path, kind, sections, reason):
    outcome = after(World(street(tmp_path, thing(kind, 2, 0.7, height=0.08), **sections)), (2, 0.7, 0))
    assert (outcome.reason, outcome.terminated, outcome.truncated) == (reason, reason != "in_progress", False)


def test_a_timeout_outranks_leaving_the_road_and_only_truncates(tmp_path):
    outcome = after(World(street(tmp_path, environment={"max_steps": 6})), (2, 1.5, 0))
    assert (outcome.reason, outcome.terminated, outcome.truncated) == ("timeout", False, True)


@pytest.mark.parametrize(("z", "heading", "signs"), [(0.99, -0.6, (1, 1)), (0.01, 1.2, (-1, -1))])
def test_off_the_road_the_lane_pose_keeps_its_last_signs(tmp_path, z, heading, signs):
    world = World(street(tmp_path))
    raw = world.truth(drive(world, world.state_at(2, z, heading), [FAST] * 5)[-1]).projection.raw
    assert (raw.d, raw.phi, raw.tile) == (0.25 * signs[0], math.pi / 2 * signs[1], 0)


def test_only_a_sign_that_faces_the_lane_and_is_beside_it_counts(tmp_path):
    signs = (
        thing("sign_stop", 2, 1.05, 0),
        thing("sign_stop", 2.2, 1.2, 180),
        thing("sign_stop", 2.5, 1.05, 180),
    )
    world = World(street(tmp_path, *signs))
    assert world.truth(world.state_at(1, 0.7, 0)).projection.raw.d_stop == pytest.approx(1.3)


@pytest.mark.parametrize(("x", "heading"), [(0.1755, -90), (0.4095, 90)], ids=["outer", "inner"])
def test_a_duckiebot_laps_in_its_lane_at_a_tenth_of_a_metre_per_second(tmp_path, x, heading):
    pose = {"~SE2Transform": {"p": [x, 0.88], "theta_deg": heading}}
    town = {
        "tile_size": 0.585,
        "tiles": RING,
        "objects": [{"kind": "duckiebot", "static": False, "pose": pose}],
    }
    world = World(load_scenario(write_scenario(tmp_path, town)))
    bots = [world.truth(state).movers[0] for state in drive(world, world.state_at(5, 5, 0), [BRAKE] * 600)]
    track = np.array([(bot.x, bot.z) for bot in bots])
    assert np.hypot(*np.diff(track, axis=0).T) == pytest.approx(0.02, rel=0.01)
    assert abs(np.ptp(np.unwrap([bot.heading for bot in bots]))) > 2 * math.tau
    assert max(abs(world.state_at(bot.x, bot.z, bot.heading).outcome["d"][0]) for bot in bots) < 0.09


def test_a_duckiebot_runs_into_a_parked_robot(tmp_path):
    world = World(street(tmp_path, thing("duckiebot", 1, 0.7, static=False)))
    reasons = [
        world.outcome(state, BRAKE).reason for state in drive(world, world.state_at(2, 0.7, 0), [BRAKE] * 45)
    ]
    assert reasons.index("other_collision") == pytest.approx((1 - 0.114 - 0.1005) / 0.02, abs=1)


def test_a_start_pose_replaces_sampling(tmp_path):
    town = {
        "tile_size": 1.0,
        "tiles": [["straight/E"] * 3],
        "start_tile": [1, 0],
        "start_pose": [[0.25, 0, 0.7], 0.1],
    }
    world = World(load_scenario(write_scenario(tmp_path, town)))
    assert tuple(world.truth(world.start(7)).pose.model_dump().values()) == (1.25, 0.7, 0.1)


def test_running_out_of_spawn_attempts_names_the_limits(tmp_path):
    world = World(street(tmp_path, environment={"spawn_max_abs_d": 0.0, "spawn_attempts": 3}))
    with pytest.raises(InputError, match=r"3 attempts.*spawn_max_abs_d=0\.0"):
        world.start(0)


@pytest.mark.parametrize("name", bundled_maps())
def test_bundled_maps_have_no_object_in_a_lane_and_no_dead_end(name):
    changes = {"environment.map_name": name, "duck_controller.require_duck": False}
    scenario = load_scenario("stop-and-duck", changes)
    world, town = World(scenario), scenario.map
    for i, j in town.drivable():
        for lane in world.model.lanes[slice(*world.model.tiles[j, i])]:
            end = np.array([i + 0.5, j + 0.5]) + 1.01 * lane["curve"].sum(axis=0) / town.tile_size
            assert tuple(end.astype(int)) in town.drivable()
    assert not [t for t in town.objects if not t.drives and (t.x // 0.585, t.z // 0.585) in town.drivable()]


@pytest.mark.parametrize("action", [7, -1, 1.5, "bake", None, (math.nan, 0), (1, 2, 3), [[1, 2]]])
def test_nonsense_actions_are_refused(world, action):
    with pytest.raises(InputError, match="action"):
        world.step(world.start(0), action)
