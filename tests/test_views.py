import itertools
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import belief_of, street, thing, write_scenario

import beliefscope
from beliefscope.episodes.contexts import LatentContext
from beliefscope.episodes.recording import Run
from beliefscope.render.charts import series
from beliefscope.render.cloud import density_marks
from beliefscope.render.duckietown.truth import field_of_view
from beliefscope.render.export import picture
from beliefscope.render.frames import frame, view_of
from beliefscope.render.layout import DEFAULT_VIEWS, Layout, layout_of
from beliefscope.render.scene import Box, Text
from beliefscope.render.style import THEMES, style_for
from beliefscope.sim.duckietown.world import World

STYLE = style_for((1920, 1080), "dark")


def scene_of(context, view=None):
    return view_of(context, view)(context, Box(0, 0, 620, 760), STYLE)


def latent_of(world, state):
    return LatentContext("duckietown", world.town, world.settings.sensors, world.truth(state), {})


def inside(polygon, point):
    a, b = np.asarray(polygon) - point, np.roll(polygon, 1, axis=0) - point
    return abs(np.arctan2(a[:, 0] * b[:, 1] - a[:, 1] * b[:, 0], (a * b).sum(axis=1)).sum()) > math.pi


def test_the_true_pose_over_the_belief_is_that_of_the_same_decision(village):
    scene = frame(village, 8.1, STYLE)
    outline, moving = scene.find("true pose")[0].points, scene.find("footprint")[0].points
    assert np.array_equal(outline, scene_of(village[40].latent).find("footprint")[0].points)
    assert not np.array_equal(outline, moving)


@pytest.mark.parametrize("heading", [0, 0.7, -2.5])
def test_the_drawn_footprint_is_the_collision_box(tmp_path, heading):
    """A speck just inside each drawn corner is a collision, and one just outside is not."""
    world = World(street(tmp_path))
    corners = scene_of(latent_of(world, world.state_at(2, 0.5, heading))).find("footprint")[0].points
    for corner, share in itertools.product(corners, (0.999, 1.001)):
        speck = corners.mean(axis=0) + share * (corner - corners.mean(axis=0))
        world = World(
            street(tmp_path, thing("cone", *speck.tolist(), height=1e-5), environment={"max_steps": 6})
        )
        reason = world.outcome(world.step(world.state_at(2, 0.5, heading), 6), 6).reason
        assert reason == ("other_collision" if share < 1 else "timeout")


def test_the_drawn_stop_line_reproduces_d_stop(village, lost):
    distances = []
    for step in [*village, *lost]:
        truth, lines = step.latent.truth, scene_of(step.latent).find("stop line")
        raw = truth.projection.raw
        assert len(lines) == (raw.d_stop is not None)
        if lines:
            tangent = np.array(
                [math.cos(truth.pose.heading + raw.phi), -math.sin(truth.pose.heading + raw.phi)]
            )
            ahead = (np.array(lines[0].points) - truth.position) @ tangent
            assert ahead.clip(0) == pytest.approx([raw.d_stop] * 2, abs=1e-6)
            distances.append(raw.d_stop)
    assert min(distances) == 0 and max(distances) > 0.5


def test_the_drawn_field_of_view_is_where_the_detector_sees(tmp_path):
    rng, sensors = np.random.default_rng(0), {"miss": 0, "false_alarms": 0}
    blockers = thing("truck", 1.7, 0.45, 30, height=0.15), thing("duckiebot", 1.6, 0.9, static=False)
    verdicts = []
    for point in rng.uniform((1, -0.2), (2.4, 1.6), (120, 2)):
        world = World(street(tmp_path, *blockers, thing("sign_stop", *point.tolist()), sensors=sensors))
        state = world.state_at(1, 0.7, 0.1)
        verdicts.append(bool(world.observe(state).detections))
        assert inside(field_of_view(latent_of(world, state)), point) == verdicts[-1]
    assert 15 < sum(verdicts) < 105


def test_the_observation_view_puts_things_where_they_are_from_the_robot(tmp_path):
    exact = dict.fromkeys(
        ("lane_offset_noise", "lane_heading_noise", "lane_dropout", "miss", "false_alarms"), 0
    )
    exact |= {"range_noise": 1e-9, "bearing_noise": 1e-9}
    world = World(street(tmp_path, thing("sign_stop", 1.6, 0.4), sensors=exact))
    step = beliefscope.run(steps=1, particles=1)[0].observation
    seen = replace(
        step, sensors=world.settings.sensors, observation=world.observe(world.state_at(1, 0.75, 0.1))
    )
    # Map offsets to right, down.
    turn = np.array([[math.sin(0.1), -math.cos(0.1)], [math.cos(0.1), math.sin(0.1)]])
    scene = scene_of(seen)
    assert scene.find("detection")[0].points.mean(axis=0) == pytest.approx(np.array([0.6, -0.35]) @ turn)
    assert (scene.find("lane")[0].points @ turn.T)[:, 1] == pytest.approx([-0.05, -0.05])


def with_cloud(context, points, weights):
    poses = np.vstack([points.T, np.zeros(len(points))]).copy()
    return replace(context, belief=belief_of(poses, weights, 0.05, context.belief.estimates))


def test_weight_is_drawn_and_not_the_number_of_particles(short):
    rest, heavy = np.random.default_rng(0).normal((1, 0.2), 0.04, (500, 2)), [(1.03, 0.21)]
    one = with_cloud(short[0].belief, np.vstack([heavy, rest]), np.r_[0.5, np.full(500, 0.001)])
    many = with_cloud(short[0].belief, np.vstack([heavy * 500, rest]), np.full(1000, 0.001))
    for context in (one, many):  # the legend counts particles
        object.__setattr__(
            context.belief, "summary", context.belief.summary.model_copy(update={"particles": 1})
        )
    assert np.abs(beliefscope.draw(one).astype(int) - beliefscope.draw(many)).max() <= 1


def test_the_50_percent_outline_is_drawn_where_the_region_ends(short):
    points = np.random.default_rng(0).normal((1, 0.9), 0.15, (200_000, 2))
    scene = scene_of(with_cloud(short[0].belief, points, np.full(200_000, 5e-6)))
    layer = scene.layers[0]
    pixels = picture(
        replace(scene, still=(), layers=(replace(layer, marks=tuple(scene.find("density")[:1])),)), STYLE
    )
    rows, columns = np.nonzero(pixels[..., 0] > 200)
    x, y = layer.camera(1, 0.9)
    assert np.hypot(columns + 0.5 - x, rows + 0.5 - y) == pytest.approx(
        0.15 * 1.1774 * layer.camera.sx, abs=1.5
    )
    assert len(rows) > 100


def test_each_mode_is_labelled_with_its_probability(lost):
    context = lost[int((lost.columns["modes"] == 4).argmax())].belief
    masses = [f"{mode.mass:.0%}" for mode in context.belief.summary.modes]
    assert [label.text for label in scene_of(context).find("label")] == masses and len(masses) == 4


def texts(scene):
    return [
        mark.text for layer in scene.still + scene.layers for mark in layer.marks if isinstance(mark, Text)
    ]


def test_features_show_units_and_classes_and_say_where_they_come_from(village):
    privileged, estimated = (
        scene_of(context, "features") for context in (village[30].latent, village[30].belief)
    )
    assert "Features: privileged" in texts(privileged) and "Features: estimated" in texts(estimated)
    assert [
        texts(privileged).count(kind) for kind in ("sensor", "map", "memory", "tracked", "simulator")
    ] == [6, 3, 2, 2, 2]
    assert privileged.find("d_stop")[0].text == f"+{village[30].latent.truth.projection.raw.d_stop:.3f} m"


SIZES = [
    (640, 360),
    (854, 480),
    (1280, 720),
    (1920, 1080),
    (3840, 2160),
    (1080, 1080),
    (1080, 1920),
    (2560, 800),
]


@pytest.mark.parametrize(
    "views", [DEFAULT_VIEWS, ("truth", "belief", "features"), (*DEFAULT_VIEWS, "features")], ids=len
)
@pytest.mark.parametrize("size", SIZES, ids=str)
def test_no_text_overlaps_or_is_cut_off(lost, village, size, views):
    assert_legible(
        [(lost, 0), (lost, 2.4), (lost, 6.3), (village, 7), (village, 23), (village, 28)], size, views
    )


@pytest.fixture(scope="module")
def grids():
    crowd = {"env.size": 100, "agents.predators.count": 5, "agents.preys.count": 20}
    return beliefscope.run("predator-prey"), beliefscope.run("pack-hunt", steps=5, overrides=crowd)


@pytest.mark.parametrize("size", SIZES, ids=str)
def test_nor_is_any_on_the_grid(grids, size):
    assert_legible([(run, time) for run in grids for time in (0, 1)], size, DEFAULT_VIEWS)


def assert_legible(moments, size, views):
    style = style_for(size, "dark")
    for run, time in moments:
        assert_scene_legible(frame(run, time, style, Layout(views)), style)


def assert_scene_legible(scene, style):
    boxes = []
    for layer in scene.still + scene.layers:
        for mark in (mark for mark in layer.marks if isinstance(mark, Text) and mark.text):
            (x, y), width = layer.camera(*mark.at), style.width(mark.text, mark.size, mark.bold)
            box = Box(x - mark.align * width, y - 0.42 * mark.size, width, 0.9 * mark.size)
            assert box.overlap(layer.box.inset(-1, -1)) == pytest.approx(box), mark.text
            assert not [other for other, taken in boxes if box.overlap(taken)], mark.text
            assert "…" not in mark.text
            boxes.append((mark.text, box))


def test_any_text_is_drawn_as_text_and_kept_in_its_place(short):
    run = Run(short.path)
    run.scenario = replace(run.scenario, name="<b>$x_1$\x00\n鴨🦆" + "long " * 200)
    assert next(text for text in texts(frame(run, 0, STYLE)) if text.startswith("<b>$x_1$")).endswith("…")
    assert np.array_equal(*(picture(frame(r, 0, STYLE), STYLE)[:, 1440:] for r in (run, short)))


def test_on_a_large_map_the_truth_follows_the_robot_and_the_belief_does_not(tmp_path):
    town = {"tile_size": 0.585, "tiles": [["straight/E"] * 30] * 30}

    step = beliefscope.run(write_scenario(tmp_path, town), steps=2, particles=500)[1]
    truth, belief = scene_of(step.latent).layers[0], scene_of(step.belief).layers[0]
    assert truth.camera(*step.latent.truth.position) == pytest.approx(truth.box.centre)
    assert belief.camera.sees(belief.box).overlap(Box(0, 0, 17.55, 17.55)) == pytest.approx(
        (0, 0, 17.55, 17.55)
    )
    assert beliefscope.draw(step.belief).shape == (840, 720, 3)


def test_a_long_runs_chart_shows_its_mean_over_its_range_and_keeps_its_gaps():
    times, values = np.arange(90_001) / 5, (np.arange(90_001) % 4 == 0) * 1.0
    values[[31_007, 64_003]], values[45_001:54_001] = (9, -7), np.nan
    lines = series(SimpleNamespace(columns={"time": times}, decides=True), values, (1, 1, 1, 1), "")
    ranges, means = (lines.points[(lines.color[:, 3] == 1) == solid] for solid in (False, True))
    assert len(lines.points) < 700 and (ranges[..., 1].min(), ranges[..., 1].max()) == (-7, 9)
    assert np.median(means[..., 1]) == 0.25 and means[..., 0].max() == times[-1]
    assert not ((means[:, 0, 0] < 10_000) & (means[:, 1, 0] > 10_000)).any()


def test_a_stray_particle_does_not_dim_the_rest():
    poses = np.random.default_rng(0).normal(0, 0.1, (3, 200))
    poses[0, 0] = 50
    fields = density_marks(belief_of(poses, np.full(200, 1 / 200), 0.2), THEMES["dark"])
    assert len(fields) == 2 and fields[-1].gain == 1


def test_naming_a_chart_shows_it_and_the_nees_is_drawn_by_its_logarithm(short):
    scene = frame(short, 0, STYLE, layout_of("duckietown", "truth", "nees"))
    drawn = np.asarray(scene.find("nees")[0].points)[: short.decisions, 1, 1]
    assert 10**drawn == pytest.approx(short.columns["nees"][1:].clip(0.1))
