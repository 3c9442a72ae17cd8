"""The measures, against closed forms and an exact Kalman filter; then our own filters, against them."""

import json
import math
import subprocess
import sys
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import belief_of
from test_views import STYLE, assert_scene_legible

import beliefscope
from beliefscope.belief.cloud import SHARES
from beliefscope.belief.gaussians import mixture
from beliefscope.belief.grid import GridBelief, GridSummary
from beliefscope.belief.measures import covered, measure, with_modes
from beliefscope.episodes import intervals, many
from beliefscope.episodes.calibration import Calibration, score
from beliefscope.episodes.steps import Record, Row
from beliefscope.render.reports.calibration import calibration_figure
from beliefscope.render.style import style_for

COVARIANCE = np.array([[0.04, 0.018, 0.0], [0.018, 0.02, 0.004], [0.0, 0.004, 0.01]])


def at(x, y, heading=None):
    return SimpleNamespace(position=(x, y), pose=SimpleNamespace(x=x, y=y, heading=heading))


def gaussian(mean, covariance):
    return mixture(np.array([mean], float), np.array([covariance]), np.ones(1))


def sampled(mean, covariance):
    poses = np.random.default_rng(0).multivariate_normal(mean, covariance, 200_000).T.copy()
    poses[2] = (poses[2] + math.pi) % math.tau - math.pi
    return belief_of(poses, np.full(200_000, 1 / 200_000), 0.05)


@pytest.mark.parametrize(
    ("make", "bits"), [(gaussian, 0.01), (sampled, 0.25)]
)  # smoothing widens a cloud by 8%
@pytest.mark.parametrize(("squared", "inside"), [(1.2, (1, 1)), (1.6, (0, 1)), (4.3, (0, 1)), (4.9, (0, 0))])
def test_each_measure_of_a_gaussian_has_its_closed_form(make, bits, squared, inside):
    """The regions end where the squared Mahalanobis distance is 1.386 and 4.605. The heading straddles pi."""
    mean, plane = np.array([2, -1, 3.1]), COVARIANCE[:2, :2]
    error = np.append(np.linalg.cholesky(plane) @ (0.6, -0.8) * math.sqrt(squared), 0.15)
    x, y, heading = mean + error
    found = measure(make(mean, COVARIANCE), at(x, y, heading - math.tau))
    volume = math.tau * np.linalg.det(plane) ** 0.5
    assert (found["inside50"], found["inside90"], found["modes"], found["lost"]) == (*inside, 1, 0)
    assert found["nees"] == pytest.approx(error @ np.linalg.solve(COVARIANCE, error), rel=0.02)
    assert found["log_score"] == pytest.approx(math.log2(math.exp(-squared / 2) / volume), abs=1.3 * bits)
    assert found["entropy"] == pytest.approx(math.log2(volume * math.e), abs=bits / 4)
    assert found["heading_error"] == pytest.approx(0.15, abs=0.01)


def test_a_mixture_has_its_modes_and_no_nees_and_between_them_the_truth_is_lost():
    means = np.array([[0, 0], [0.05, 0], [3, 0.0]])
    belief = mixture(means, np.array([0.01 * np.eye(2)] * 3), np.array([0.3, 0.4, 0.3]))
    assert [mode.mass for mode in belief.summary.modes] == pytest.approx([0.7, 0.3])
    found = [measure(belief, at(x, 0)) for x in (3, 1.5)]
    assert [(f["nees"], f["inside90"], f["lost"]) for f in found] == [(None, 1, 0), (None, 0, 1)]
    assert found[0]["log_score"] == pytest.approx(math.log2(0.3 / (math.tau * 0.01)), abs=0.01)


def kalman(seed, shrink, steps=120):
    """A random walk in the plane, seen with noise, under its exact filter."""
    rng = np.random.default_rng(seed)
    motion = np.array([[0.02, 0.01], [0.01, 0.03]])
    sensor = np.diag([0.1, 0.04])
    mean, covariance = np.zeros(2), np.eye(2)
    truth = rng.multivariate_normal(mean, covariance)
    for step in range(steps):
        truth, covariance = rng.multivariate_normal(truth, motion), covariance + motion
        gain = covariance @ np.linalg.inv(covariance + sensor)
        mean = mean + gain @ (rng.multivariate_normal(truth, sensor) - mean)
        covariance = covariance - gain @ covariance
        belief = gaussian(mean, shrink * covariance)
        row = Row.model_construct(
            step=step,
            time=step,
            events=(),
            reward=0,
            total_reward=0,
            reward_terms={},
            values=measure(belief, at(*truth)),
        )
        yield Record(row, at(*truth), None, belief)


@pytest.mark.parametrize(
    ("shrink", "verdict"), [(1, "calibrated"), (0.25, "overconfident"), (4, "underconfident")]
)
def test_the_exact_kalman_belief_passes_and_no_other_does(shrink, verdict):
    result = Calibration("walk", [score("", seed, kalman(seed, shrink)) for seed in range(16)])
    assert result.verdict == verdict
    assert result.curve[0] == pytest.approx(1 - (1 - np.array(SHARES)) ** shrink, abs=0.035)
    assert result.describe()["median_nees"] == pytest.approx(2 * math.log(2) / shrink, rel=0.1)
    flagged = [each.findings for each in result.episodes]
    assert flagged.count(("overconfident",)) >= 14 if shrink < 1 else flagged == [()] * 16


def test_bands_count_episodes_and_not_steps():
    """Each episode is all hits or all misses, so its length adds no information."""
    hits = np.array([1, 1, 1, 0, 1, 0, 1, 1.0])
    for length in (1, 1000):
        mean, half = intervals.pooled(hits * length, np.full(8, length))
        assert (mean, half) == pytest.approx((0.75, 2.3646 * hits.std(ddof=1) / math.sqrt(8)), rel=1e-3)
    assert [intervals.t95(n) for n in (8, 30, 199)] == pytest.approx([2.306, 2.042, 1.972], abs=2e-3)


def test_whole_cells_are_allowed_for_exactly():
    """Averaged over where the belief says that the truth is, every region must score its share."""
    heat = np.zeros((6, 6), np.float32)
    heat[0, :3], heat[4:, 5] = (0.4, 0.15, 0.15), (0.22, 0.08)
    summary = GridSummary(size=6, names=("prey_1",), about=("prey_1",), particles=None)
    belief = with_modes(GridBelief(summary, heat.ravel(), heat.ravel() * 0, None))
    truths = {(x, y): SimpleNamespace(cells={"prey_1": (x, y)}) for x, y in np.ndindex(6, 6)}
    assert sum(heat[y, x] * covered(belief, truth) for (x, y), truth in truths.items()) == pytest.approx(
        SHARES
    )
    assert [(mode.position, round(mode.mass, 6)) for mode in belief.summary.modes] == [
        ((0, 0), 0.7),
        ((5, 4), 0.3),
    ]
    found = [measure(belief, truths[cell]) for cell in ((5, 4), (5, 5), (3, 3))]
    assert [(f["inside50"], f["inside90"], f["lost"]) for f in found] == [(1, 1, 0), (0, 0, 0), (0, 0, 1)]
    assert found[0]["log_score"] == pytest.approx(math.log2(0.22))


def test_the_regions_that_are_scored_are_the_ones_that_are_drawn(lost):
    """The shader draws each contour where the interpolated texture meets its level."""
    from beliefscope.render.cloud import density_marks

    for step in lost:
        inside = np.zeros(2, bool)
        for field in density_marks(step.belief.belief, STYLE.theme):
            column, row = (step.latent.truth.position - field.origin) @ np.linalg.inv(field.axes)
            along = [np.interp(column, np.arange(96), line, 0, 0) for line in field.values.astype(float)]
            inside |= np.interp(row, np.arange(96), along, 0, 0) >= np.array(field.levels)
        assert inside.tolist() == [step.row.values["inside50"], step.row.values["inside90"]]


def test_surprise_on_the_grid_is_the_chance_of_what_was_seen():
    """A prey with no stamina stays where it was, so what was seen had the chance of the cells that fit it."""
    run = beliefscope.run(
        "predator-prey", seed=0, overrides={"agents.preys.stamina": 0, "agents.predators.speed": 2}
    )
    assert run.decisions > 3
    for before, after in pairwise(run):
        seen = after.observation.observation
        chance = before.belief.belief.heat[after.observation.sensors.fits(seen.cell, seen.others[0])].sum()
        assert after.row.values["surprise"] == pytest.approx(-math.log2(chance), abs=1e-5)


def test_the_grids_filter_is_calibrated():
    result = beliefscope.calibrate("predator-prey", episodes=200)
    assert 0.87 <= result.coverage["90"] <= 0.94 and 0.45 <= result.coverage["50"] <= 0.56


def test_the_command_gives_on_every_core_what_the_recordings_give(tmp_path, monkeypatch):
    options = {"steps": 10, "particles": 300}
    runs = [beliefscope.run(seed=seed, **options) for seed in range(4, 9)]
    monkeypatch.setattr(many, "WORTH_SHARING", 0)
    shared = beliefscope.calibrate("stop-and-duck", episodes=5, seed=4, **options).describe()
    command = "calibrate stop-and-duck --episodes 5 --seed 4 --steps 10 --particles 300 --json -o a.svg"
    printed = subprocess.run(
        [sys.executable, "-m", "beliefscope", *command.split()], cwd=tmp_path, capture_output=True, check=True
    )
    assert json.loads(printed.stdout) == json.loads(json.dumps(shared)) and (tmp_path / "a.svg").exists()
    for share in ("50", "90"):
        assert shared["coverage"][share] == pytest.approx(
            np.mean([run.columns[f"inside{share}"] for run in runs])
        )
    assert beliefscope.calibrate(runs).coverage == shared["coverage"]
    assert shared["position_rmse"] == pytest.approx(
        np.sqrt(np.mean([run.columns["position_error"] ** 2 for run in runs]))
    )


def test_the_figure_is_legible_for_one_episode_or_several(short, village, lost):
    style = style_for((1600, 900), "light", (1600, 900))
    for runs, bands in ([short], False), ([short, village, lost], True):
        scene = calibration_figure(beliefscope.calibrate(runs), style)
        assert_scene_legible(scene, style)
        assert bool(scene.find("band")) == bands


def test_bad_requests_are_named(short):
    for source, options, message in [
        ("stop-and-duck", {"episodes": 0}, "episodes"),
        ([short, "kidnapped"], {}, "one scenario"),
    ]:
        with pytest.raises(beliefscope.InputError, match=message):
            beliefscope.calibrate(source, **options)


@pytest.mark.parametrize(("narrow", "share", "offset"), [(0.01, 0.95, 0), (0.1, 0.7, 0), (0.05, 0.3, 1.5)])
def test_a_sharp_gaussian_within_a_wide_one_is_calibrated(narrow, share, offset):
    means, spreads, weights = (
        np.array([[offset, 0], [0, 0.0]]),
        np.array([narrow, 1]),
        np.array([share, 1 - share]),
    )
    belief = mixture(means, spreads[:, None, None] ** 2 * np.eye(2), weights)
    rng = np.random.default_rng(0)
    which = rng.choice(2, 100_000, p=weights)
    points = rng.normal(means[which], spreads[which, None])
    squared = np.square(points[:, None] - means).sum(axis=2)
    exact = (weights * np.exp(-squared / 2 / spreads**2) / (math.tau * spreads**2)).sum(axis=1)
    held = [
        np.mean(belief.density(points) >= level) for level in (belief.summary.level50, belief.summary.level90)
    ]
    assert held == pytest.approx([0.5, 0.9], abs=0.015)
    assert belief.summary.entropy == pytest.approx(-np.log2(exact).mean(), abs=0.05)
