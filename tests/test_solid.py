"""The views in perspective, against a pinhole camera worked out by hand."""

import math

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import street, thing
from test_views import STYLE, latent_of

import beliefscope
from beliefscope.render.duckietown import models
from beliefscope.render.duckietown.solid import DAYLIGHT, photograph
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.render.scene import Stage
from beliefscope.sim.duckietown.geometry import EXTENTS
from beliefscope.sim.duckietown.maps import Thing
from beliefscope.sim.duckietown.world import World

FOCAL = 240 / math.tan(math.radians(37.5))


def pixel(ahead, right, height):
    """The column and row of a point, given from the robot's pose."""
    forward, down, pitch = ahead - 0.066, 0.108 - height, math.radians(19.15)
    depth = forward * math.cos(pitch) + down * math.sin(pitch)
    return 320 + FOCAL * right / depth, 240 + FOCAL * (
        down * math.cos(pitch) - forward * math.sin(pitch)
    ) / depth


def seen(folder, *things, pose=(1, 0.7, 0)):
    world = World(street(folder, *things))
    return photograph(latent_of(world, world.state_at(*pose))).astype(int)


def where(image, color):
    return abs(image - np.multiply(color[:3], 255)).max(axis=2) < 2


def test_the_horizon_and_the_road_are_where_the_geometry_puts_them(tmp_path):
    image = seen(tmp_path)
    assert where(image, DAYLIGHT.page)[:, 320].sum() == pytest.approx(
        240 - FOCAL * math.tan(math.radians(19.15)), abs=1.5
    )
    for ahead in (0.35, 0.5, 0.9):  # the right edge line is 0.24 m from the lane's centre
        column, row = pixel(ahead, 0.24, 0)
        paint = np.flatnonzero(where(image, DAYLIGHT.paint)[int(row), 320:]) + 320.5
        assert paint.mean() == pytest.approx(column, abs=2.5)


@pytest.mark.parametrize("heading", [0, 1.0, -2.5])
def test_an_object_stands_on_the_correct_side_at_its_real_height(tmp_path, heading):
    x = 3 + 0.6 * math.cos(heading) - 0.1 * math.sin(heading)
    z = 0.5 - 0.6 * math.sin(heading) - 0.1 * math.cos(heading)
    pose = 3, 0.5, heading
    rows, columns = np.nonzero(
        (seen(tmp_path, thing("cone", x, z, height=0.15), pose=pose) != seen(tmp_path, pose=pose)).any(axis=2)
    )
    assert (columns[rows == rows.min()].mean(), rows.min()) == pytest.approx(pixel(0.6, -0.1, 0.15), abs=4)


def test_a_near_object_hides_a_far_one(tmp_path):
    house, duck = thing("house", 2, 0.7, height=0.3), thing("duckie", 2.6, 0.7, height=0.08)
    assert np.array_equal(seen(tmp_path, house, duck), seen(tmp_path, house))
    assert not np.array_equal(seen(tmp_path, duck), seen(tmp_path))


@pytest.mark.parametrize("kind", [*(kind for kind in EXTENTS if kind != "sign_*"), "sign_stop", "sign_yield"])
def test_each_model_fits_its_collision_box(kind):
    real = Thing(kind=kind, x=0, z=0, heading=0, scale=1)
    points, (x0, x1, z0, z1, height) = models.model(real, DAYLIGHT).corners[:, :3], real.extents
    scaled = (points - (x0, 0, z0)) / (x1 - x0, height, z1 - z0)
    assert scaled.min() > -0.02 and scaled.max() < 1.02 and np.ptp(scaled, axis=0)[1:].min() > 0.85


def test_gymnasium_observes_the_camera_view(short):
    env = gymnasium.make("beliefscope.envs:Duckietown-v0", observe="camera")
    check_env(env.unwrapped, skip_render_check=True)
    env.reset(seed=1)
    image = [env.step(action)[0] for action in short.actions[1:]][-1]
    assert image.shape == (480, 640, 3) and np.array_equal(image, photograph(short[6].latent))
    drawn = beliefscope.draw(short[6].latent, "camera", size=(688, 900))
    top = np.flatnonzero(where(drawn.astype(int), DAYLIGHT.page).any(axis=1))[0]
    assert abs(drawn[top : top + 480, 24:664] - image.astype(int)).mean() < 2


def test_the_chase_view_puts_the_belief_on_the_ground_under_the_robot(village):
    layout = Layout(("chase",))
    scene = frame(village, 12, STYLE, layout)
    stage = next(mark for layer in scene.layers for mark in layer.marks if isinstance(mark, Stage))
    bare = picture(frame(village, 12, STYLE, Layout(("chase",), hidden=frozenset({"density"}))), STYLE)
    rows, columns = np.nonzero(abs(picture(scene, STYLE).astype(int) - bare).max(axis=2) > 30)
    x, z = village[60].belief.belief.summary.modes[0].position
    right, up, _, depth = stage.eye @ (x, 0, z, 1)
    centre = np.add(stage.box.centre, (right / depth * stage.box.w / 2, -up / depth * stage.box.h / 2))
    assert (columns.mean(), rows.mean()) == pytest.approx(centre, abs=6)
