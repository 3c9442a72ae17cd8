"""Branching and comparing, from Python and the command line."""

import subprocess
import sys

import av
import imageio.v3
import numpy as np
import pytest
from test_views import SIZES, assert_legible

import beliefscope
from beliefscope import InputError, branch, differences
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import DEFAULT_VIEWS, Layout
from beliefscope.render.style import style_for


def whole(run):
    """Every step, by another route than the checksums that `differences` reads."""
    return [
        (
            s.row,
            s.latent.truth,
            s.observation.observation,
            s.belief.belief.summary,
            s.belief.belief.particles.tobytes(),
        )
        for s in run
    ]


@pytest.fixture(scope="module")
def braked(village):
    return branch(village, 30, ["brake"] * 5)


@pytest.mark.parametrize("step", [0, 47, 139])
def test_repeating_the_actions_or_the_policy_gives_the_run_again(village, step):
    repeated = branch(village, step, village.actions[step + 1 :], policy="random")
    assert whole(repeated) == whole(village) == whole(branch(village, step))


def test_continuous_actions_and_a_random_policy_are_repeated_too():
    run = beliefscope.run(policy="random", steps=12, particles=100, overrides={"algorithm": "sac"})
    assert whole(branch(run, 5, run.actions[6:9])) == whole(run)


def test_a_branch_shares_the_past_and_then_goes_its_own_way(village, braked):
    assert whole(braked)[:31] == whole(village)[:31] and braked.actions[31:36] == [6] * 5
    assert braked[36].latent.truth.speed < 0.05 < village[36].latent.truth.speed
    assert (
        differences(village, braked) == [(31, "action")] and braked.describe()["origin"] == "branch after 30"
    )
    assert whole(branch(braked, 33, ["brake"] * 2)) == whole(braked) == whole(beliefscope.run(braked.path))


def test_a_policy_that_is_not_built_in_is_needed_only_if_it_must_act():
    run = beliefscope.run(policy=lambda percept: 4, steps=5, particles=50)
    assert differences(run, branch(run, 2, [4, 4, 4])) == []
    for actions in [], [4]:
        with pytest.raises(InputError, match="not built in"):
            branch(run, 2, actions)


def test_bad_branches_are_refused_and_the_original_is_never_written(short):
    before = short.path.read_bytes()
    for arguments, options, message in [
        ((6,), {}, "steps 0 to 5"),
        ((1.5,), {}, "steps 0 to 5"),
        ((2, "brake"), {}, "should be a list"),
        ((2, ["brak"]), {}, "Did you mean 'brake'"),
        ((2,), {"output": short.path, "force": True}, "another name"),
    ]:
        with pytest.raises(InputError, match=message):
            branch(short, *arguments, **options)
    assert short.path.read_bytes() == before


def test_a_record_that_the_simulator_does_not_reproduce_is_not_branched(short):
    forged = beliefscope.load(short.path)
    forged.scenario = short.scenario.changed({"actions.v_fast": 0.3, "actions.v_slow": 0.1})
    with pytest.raises(InputError, match="comes out differently"):
        branch(forged, 4)


def test_the_first_difference_is_named_by_its_place_in_the_chain(short):
    def changed(**options):
        return differences(short, beliefscope.run(short.path, **options))

    assert changed() == [] and changed(seed=2)[0] == (0, "truth")
    assert changed(overrides={"sensors.range_noise": 0.05, "sensors.odometry_turn_noise": 0.03})[0] == (
        0,
        "observation",
    )
    assert changed(particles=499, policy=lambda percept: [*short.actions[1:4], 6, 6, 6][percept.step]) == [
        (0, "belief"),
        (4, "action"),
    ]
    assert changed(overrides={"reward.step_cost": 1}) == [(1, "reward")] and changed(steps=9) == [
        (6, "outcome")
    ]


def test_side_by_side_and_overlaid_both_runs_are_drawn_and_the_parting_is_marked(village, braked):
    style = style_for((1920, 1080), "dark")
    apart, together = (
        frame([village, braked], 7.2, style, Layout(overlay=overlay)) for overlay in (False, True)
    )
    for scene, cameras in (apart, 2), (together, 1):
        drawn = [(on, m) for on in scene.layers for m in on.marks if m.name == "true pose" and on.box.h > 230]
        assert len({on.camera for on, _ in drawn}) == cameras
        for (_, mark), run in zip(drawn, (village, braked), strict=True):
            assert np.linalg.norm(mark.points.mean(axis=0) - run[36].latent.truth.position) == pytest.approx(
                0.024
            )
        assert [mark.points[0, 0, 0] for mark in scene.find("difference")] == pytest.approx([6.2] * 3)


@pytest.mark.parametrize("size", SIZES[2:], ids=str)
def test_a_comparison_is_legible(village, braked, size):
    assert_legible([([village, braked], 7.2), ([village, braked], 28)], size, DEFAULT_VIEWS)


def test_the_command_exports_the_same_comparison(short, village, lost, tmp_path):
    short.save(tmp_path / "a.mcap")
    village.save(tmp_path / "b.mcap")
    runs = [beliefscope.load(tmp_path / name) for name in ("a.mcap", "b.mcap")]
    command = [sys.executable, "-m", "beliefscope", "export", "a.mcap", "b.mcap", "--size", "960x540", "-o"]
    subprocess.run([*command, "both.png", "--step", "20", "--overlay"], cwd=tmp_path, check=True)
    style = style_for((960, 540), "dark")
    assert np.array_equal(
        imageio.v3.imread(tmp_path / "both.png"), picture(frame(runs, 4, style, Layout(overlay=True)), style)
    )
    with av.open(beliefscope.export(runs, tmp_path / "both.mp4", size="640x360", start=4, end=9)) as file:
        assert file.streams.video[0].frames == 31
    for others, name, options, message in [
        (runs, "x.csv", {}, "one run"),
        ([short, lost], "x.png", {"overlay": True}, "different maps"),
        ([short] * 7, "x.png", {}, "1 to 6"),
        (runs, "x.mp4", {"start": 9, "end": 4}, "before the start"),
        (runs, "x.png", {"charts": "sped"}, "Did you mean 'speed'"),
    ]:
        with pytest.raises(InputError, match=message):
            beliefscope.export(others, tmp_path / name, **options)
    assert not list(tmp_path.glob("x*"))
