import math

import numpy as np
import pytest
from helpers import belief_of

RNG = np.random.default_rng


def cloud(points, weights=None, headings=0.0):
    weights = np.ones(len(points)) if weights is None else weights
    poses = np.vstack([np.transpose(points), np.broadcast_to(headings, len(points))]).astype(float, order="C")
    return belief_of(poses, weights / weights.sum(), 0.05)


def grid(low, high, count=400):
    xs, ys = np.linspace(low, high, count).T
    return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2), (xs[1] - xs[0]) * (ys[1] - ys[0])


@pytest.mark.parametrize("scale", [0.003, 0.03])
def test_a_gaussians_regions_have_their_closed_form_area_and_coverage(scale):
    covariance = scale**2 * np.array([[4, 1.8], [1.8, 1]])
    points, fresh = RNG(0).multivariate_normal((1, 2), covariance, (2, 20_000))
    belief = cloud(points)
    nodes, cell = grid(np.subtract((1, 2), 9 * scale), np.add((1, 2), 9 * scale))
    assert belief.density(nodes).sum() * cell == pytest.approx(1, abs=0.01)
    for share, level in ((0.5, belief.summary.level50), (0.9, belief.summary.level90)):
        area = -2 * math.pi * math.log(1 - share) * math.sqrt(np.linalg.det(covariance))
        assert (belief.density(nodes) >= level).sum() * cell == pytest.approx(area, rel=0.04)
        assert belief.area(level) == pytest.approx(area, rel=0.04)
        assert np.mean(belief.density(fresh) >= level) == pytest.approx(share, abs=0.012)


def test_the_90_percent_radius_of_a_round_gaussian():
    belief = cloud(RNG(1).normal(0, 0.02, (20_000, 2)))
    assert belief.summary.radius90 == pytest.approx(0.02 * math.sqrt(2 * math.log(10)), rel=0.02)


@pytest.mark.parametrize("heavy", [(0.01, 0.0), (0.6, 0.3)], ids=["inside the cloud", "a mode of its own"])
def test_one_heavy_particle_equals_five_hundred_light_copies(heavy):
    rest = RNG(2).normal(0, 0.03, (500, 2))
    one = cloud(np.vstack([[heavy], rest]), np.r_[0.5, np.full(500, 0.001)])
    many = cloud(np.vstack([[heavy] * 500, rest]), np.full(1000, 0.001))
    nodes = np.vstack(
        [grid((-0.15, -0.15), (0.15, 0.15), 150)[0], heavy + grid((-0.002,) * 2, (0.002,) * 2, 30)[0]]
    )
    assert one.density(nodes) == pytest.approx(many.density(nodes), rel=1e-6, abs=1e-6)
    for level in ("level50", "level90"):
        assert getattr(one.summary, level) == pytest.approx(getattr(many.summary, level), rel=1e-6)
    assert one.summary.radius90 == pytest.approx(many.summary.radius90)


def test_modes_are_found_with_their_mass_and_headings_wrap():
    rng, centres = RNG(3), np.repeat([(0, 0), (1, 0), (0, 2)], [500, 3000, 1500], axis=0)
    headings = (rng.normal(math.pi, 0.1, 5000) + math.pi) % math.tau - math.pi
    modes = cloud(centres + rng.normal(0, 0.02, (5000, 2)), headings=headings).summary.modes
    assert [mode.mass for mode in modes] == pytest.approx([0.6, 0.3, 0.1])
    assert np.array([mode.position for mode in modes]) == pytest.approx(
        np.array([(1, 0), (0, 2), (0, 0)]), abs=0.003
    )
    assert [abs(mode.heading) for mode in modes] == pytest.approx([math.pi] * 3, abs=0.02)


def test_a_rings_estimate_and_region_stay_on_the_ring():
    angles, radii = RNG(4).uniform(0, math.tau, 5000), RNG(5).normal(0.7, 0.02, 5000)
    belief = cloud(radii[:, None] * np.c_[np.cos(angles), np.sin(angles)])
    assert math.hypot(*belief.summary.modes[0].position) == pytest.approx(0.7, abs=0.03)
    nodes, _ = grid((-1, -1), (1, 1))
    assert abs(np.hypot(*nodes[belief.density(nodes) >= belief.summary.level90].T) - 0.7).max() < 0.07


@pytest.mark.parametrize("points", [[(1, 1)], [(0, 0), (0.01, 0)], RNG(6).uniform(0, 100, (3000, 2))])
def test_degenerate_clouds_still_have_a_pose_that_a_particle_is_near(points):
    belief = cloud(np.array(points))
    assert np.hypot(*(np.array(points) - belief.summary.modes[0].position).T).min() < 0.2
    assert np.isfinite(belief.patches["values"]).all()
