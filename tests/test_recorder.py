"""Logging a robot of one's own."""

import base64
import io
import json
import math
import runpy
import signal
import subprocess
import sys
import time
from pathlib import Path

import av
import imageio.v3
import numpy as np
import pytest
from mcap.reader import make_reader
from test_views import STYLE, assert_scene_legible

import beliefscope
from beliefscope import InputError, Recorder
from beliefscope.belief.cloud import SHARES
from beliefscope.belief.measures import covered
from beliefscope.episodes.logs.beliefs import summarised
from beliefscope.episodes.logs.site import read_occupancy
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.sim.planar.records import FREE, OCCUPIED, UNKNOWN, Pose, Truth

EXAMPLES = Path(__file__).parents[1] / "examples"
FAULTS = {"nan_weights": [1, math.nan], "negative_weights": [1, -0.1], "zero_weights": [0, 0]}


def ros_map(folder, **more):
    """Three cells wide and two high. The top left is a wall, and the bottom right is unknown."""
    imageio.v3.imwrite(folder / "map.pgm", np.array([[0, 254, 254], [254, 254, 205]], np.uint8))
    about = {
        "image": "map.pgm",
        "resolution": 2,
        "origin": [-1, -1, 0],
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    (folder / "map.yaml").write_text(json.dumps(about | more))
    return folder / "map.yaml"


@pytest.fixture(scope="module")
def logged(tmp_path_factory):
    """The truth at 20 Hz, going up and to the right. Beliefs of each kind come between its samples, and
    late."""
    folder, rng, epoch = tmp_path_factory.mktemp("log"), np.random.default_rng(0), 1.7e9
    beliefs = [{"particles": rng.normal((0.125, 0.25, 1), 0.05, (300, 3)), "weights": rng.random(300)}]
    beliefs += [
        {"particles": rng.normal((0.375, 0.75), 0.05, (77, 2))},
        {"mean": [[0.6], [1.2]], "covariance": 0.01 * np.eye(2)},
    ]
    beliefs += [{"particles": np.zeros((2, 2)), "weights": weights} for weights in FAULTS.values()]
    beliefs += [
        {"grid": [[0, 1], [0, 3]], "extent": (0, 2, 2, 4)},
        {"mean": [0, 0], "covariance": [[1, 2], [2, 1]]},
    ]
    with Recorder(
        folder / "a.mcap",
        name="<i>rover",
        landmarks=[[4, 0]],
        polylines=[[0, 0], [4, 2]],
        occupancy=ros_map(folder),
    ) as recorder:
        for n in range(41):
            recorder.log(
                epoch + n / 20,
                pose=(n / 20, n / 10, math.atan2(2, 1)),
                scalars={"=Volts": 12 - n / 10} if n > 9 else None,
            )
            if n and n % 5 == 0:
                recorder.log(epoch + n / 20 - 0.125, **beliefs[n // 5 - 1])
        recorder.log(
            epoch + 1, range_bearing=[[2, math.pi / 2], [math.inf, 0]], points=[[3, 0]], events="bumped"
        )
    return recorder.run, beliefs


def test_streams_at_different_rates_are_put_in_order_and_scored_at_the_beliefs_own_time(logged):
    run, beliefs = logged
    assert (
        len(run) == 49
        and run.complete
        and run.duration == pytest.approx(2)
        and (np.diff(run.times) > 0).all()
    )
    first, held = (run[run.step_at(time)] for time in (0.125, 0.3))
    assert (
        first.latent.truth.position == pytest.approx((0.125, 0.25), abs=1e-6)
        and first.row.values["inside50"] == 1
    )
    assert held.belief.age == pytest.approx(0.175, abs=1e-6) and held.scored.truth == first.latent.truth
    assert held.belief.belief.summary == first.belief.belief.summary and "inside50" not in held.row.values
    kept = first.belief.belief.particles
    assert np.array_equal(np.column_stack([kept["position"], kept["heading"]]), beliefs[0]["particles"])
    assert kept["weight"] == pytest.approx(beliefs[0]["weights"] / beliefs[0]["weights"].sum(), rel=1e-12)
    assert [run[run.step_at(t)].belief.belief.estimates.form for t in (0.4, 0.7, 1.7)] == [
        "particles",
        "Gaussian",
        "grid",
    ]
    assert np.isnan(run.columns["=Volts"][:10]).all() and run.columns["=Volts"][-1] == 8
    assert (run.step_at(1), "bumped") in run.events and run[-1].observation.observation.sightings == (
        (2, math.pi / 2),
    )


def test_an_invalid_belief_is_flagged_at_its_step_and_never_drawn(logged):
    run = logged[0]
    times = {0.875: "nan_weights", 1.125: "negative_weights", 1.375: "zero_weights", 1.875: "bad_covariance"}
    assert [finding.start for finding in run.findings if finding.kind == "invalid"] == [
        run.step_at(t) for t in times
    ]
    for at, name in times.items():
        assert run[run.step_at(at)].row.events == (name,)
        for scene in frame(run, at, STYLE), frame(run, at + 0.1, STYLE):
            assert not scene.find("density") and "Invalid belief" in scene.find("blank")[-2].text
    with pytest.raises(InputError, match="negative"):
        beliefscope.draw(run[run.step_at(1.2)].belief)


def test_the_frame_is_not_mirrored(logged):
    run, theme = logged[0], STYLE.theme
    scene = frame(run, 1.7, STYLE)
    truth, seen, belief = (
        next(on for on in scene.layers if on.name == "map" and on.box.x > x) for x in (0, 640, 1280)
    )
    pixels = picture(scene, STYLE).astype(int)

    def centre(layer, color):
        x, y, w, h = map(int, layer.box)
        rows, columns = np.nonzero(
            abs(pixels[y : y + h, x : x + w] - np.multiply(color[:3], 255)).max(axis=2) < 12
        )
        return np.array([columns.mean(), rows.mean()])

    right, down = (centre(truth, theme.truth) - centre(truth, theme.duck)) / truth.camera.sx
    assert right < -2 and down < -2  # the robot is left of the landmark, and above it
    arrow = scene.find("robot")[0].points
    assert math.atan2(*(arrow[2] - arrow[0])[::-1]) == pytest.approx(-math.atan2(2, 1))
    assert scene.find("sightings")[0].points[0] == pytest.approx((-2, 0)) and scene.find("points")[0].points[
        0
    ] == pytest.approx((0, -3))
    blue = pixels[..., 2] - pixels[..., 0]
    high, low, empty = (
        blue[tuple(int(v) for v in belief.camera(x, -y)[::-1])]
        for x, y in ((1.2, 3.8), (1.2, 2.2), (0.5, 3.8))
    )
    assert high > low > empty + 20 and seen
    wall, floor = (pixels[tuple(int(v) for v in truth.camera(-0.7, -y)[::-1])].sum() for y in (2.5, -0.5))
    assert wall > floor + 150


def test_a_ros_map_is_read_as_the_map_server_reads_it(tmp_path):
    assert read_occupancy(ros_map(tmp_path)).cells.tolist() == [[FREE, FREE, UNKNOWN], [OCCUPIED, FREE, FREE]]
    turned = read_occupancy(
        ros_map(tmp_path, negate=1, origin=[0, 0, math.pi / 2], image="/on/the/robot/map.pgm")
    )
    assert turned.cells[1].tolist() == [FREE, OCCUPIED, OCCUPIED] and turned.corners[-1] == pytest.approx(
        (-4, 6)
    )
    with pytest.raises(InputError, match="image: cannot read"):
        read_occupancy(ros_map(tmp_path, image="gone.png"))


def test_every_step_draws_and_every_export_works(logged, tmp_path):
    run = logged[0]
    for moment in run.times[::3]:
        assert_scene_legible(frame(run, moment, STYLE, Layout(follow=moment > 1)), STYLE)
    for kind in ("mp4", "svg", "pdf"):
        assert (
            beliefscope.export([run, run], tmp_path / f"a.{kind}", size="640x360", overlay=True)
            .stat()
            .st_size
            > 5000
        )
    header, *rows = beliefscope.export(run, tmp_path / "a.csv").read_text().splitlines()
    assert len(rows) == 49 and rows[-1].split(",")[header.split(",").index("'=Volts")] == "8.0"
    for again in (lambda: beliefscope.run(run.path), lambda: beliefscope.branch(run, 1)):
        with pytest.raises(InputError, match="cannot be simulated again"):
            again()


def test_the_plain_mcap_library_reads_the_scalars(logged, short):
    for run, name in (logged[0], "x"), (short, "position_error"):
        with run.path.open("rb") as stream:
            messages = list(make_reader(stream).iter_messages(topics=["/step"]))
        assert [json.loads(message.data)["values"][name] for _, _, message in messages] == run.columns[
            name
        ].tolist()
        assert [message.log_time / 1e9 for _, _, message in messages] == pytest.approx(run.times)
        assert (
            messages[0][0].encoding == "jsonschema"
            and "values" in json.loads(messages[0][0].data)["properties"]
        )


def test_a_notebook_shows_a_run_as_video_and_a_frame_as_an_image(logged):
    run = logged[0]
    with av.open(io.BytesIO(base64.b64decode(run._repr_html_().split("base64,")[1].split('"')[0]))) as video:
        assert video.streams.video[0].frames == 41
    image = beliefscope.draw(run[-1].latent)
    assert np.array_equal(imageio.v3.imread(image._repr_png_()), image) and type(image.mean()) is np.float64


def test_far_from_the_origin_and_with_no_truth(tmp_path):
    cloud, pictures = np.random.default_rng(1).normal(0, 0.02, (500, 3)), []
    for name, origin in ("near", (0, 0, 0)), ("utm", (5e5, 5e6, 0)):
        with Recorder(tmp_path / f"{name}.mcap") as recorder:
            recorder.log(0, particles=cloud + origin)
        pictures.append(beliefscope.draw(recorder.run[0].belief)[100:560, 150:])
    assert np.mean(abs(pictures[0].astype(int) - pictures[1]).max(axis=2) > 60) < 0.003
    assert "unavailable" in recorder.run.describe()["calibration"] and not frame(recorder.run, 0, STYLE).find(
        "blank"
    )
    with pytest.raises(InputError, match="calibration is unavailable"):
        beliefscope.calibrate(recorder.run)


@pytest.mark.parametrize("count", [100, 2000])
def test_a_calibrated_cloud_of_any_size_is_scored_as_one(count):
    rng, inside, single = np.random.default_rng(0), [], []
    for _ in range(150):
        belief = summarised({"particles": rng.normal(0, (30, 10), (count, 2)), "weights": np.ones(count)})
        inside.append(
            np.mean(
                belief.density(rng.normal(0, (30, 10), (50, 2)))[:, None]
                >= (belief.summary.level50, belief.summary.level90),
                axis=0,
            )
        )
        single.append(len(belief.summary.modes) == 1)
    assert np.mean(inside, axis=0) == pytest.approx((0.5, 0.9), abs=0.04) and np.mean(single) > 0.95


@pytest.mark.parametrize("cells", [7, 300])
def test_a_calibrated_grid_of_any_size_is_scored_as_one(cells):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:cells, :cells] / cells
    mass = np.exp(-((x - 0.3) ** 2 + (y - 0.6) ** 2) / 0.03) + 0.5 * np.exp(
        -((x - 0.8) ** 2 + (y - 0.1) ** 2) / 0.01
    )
    belief = summarised({"weights": mass, "extent": np.array([0, 10, 0, 5.0])})
    rows, columns = np.divmod(rng.choice(mass.size, 2500, p=mass.ravel() / mass.sum()), cells)
    points = (np.transpose([columns, rows]) + rng.random((2500, 2))) / cells * (10, 5)
    scores = [covered(belief, Truth(pose=Pose(x=x, y=y, heading=None))) for x, y in points]
    assert np.mean(scores, axis=0) == pytest.approx(SHARES, abs=0.04)


def test_mistakes_are_named_at_the_call_and_nothing_is_lost(tmp_path):
    with pytest.raises(ZeroDivisionError), Recorder(tmp_path / "a.mcap") as recorder:
        recorder.log(10, pose=(1, 2))
        for options, message in [
            ({"particles": np.zeros((3, 50))}, r"shape is \(3, 50\). Transpose"),
            ({"particles": np.zeros((5, 2)), "weights": [1]}, "1 of them for 5 particles"),
            ({"mean": [0, 0]}, "go together"),
            ({"mean": [0, 0], "covariance": np.eye(4)}, "2 by 2"),
            ({"pose": "here"}, "pose: should be an array of numbers"),
            ({"scalars": {"x": 1}}, "its own 'x'"),
        ]:
            with pytest.raises(InputError, match=message):
                recorder.log(11, **options)
        with pytest.raises(InputError, match="before 10"):
            recorder.log(1, pose=(0, 0))
        recorder.log(12, pose=(3, 4))
        _ = 1 / 0
    assert recorder.run.columns["x"].tolist() == [1, 3] and not recorder.run.complete
    with pytest.raises(InputError, match="already exists"):
        Recorder(tmp_path / "a.mcap")
    with pytest.raises(InputError, match="nothing was logged"), Recorder(tmp_path / "a.mcap", force=True):
        pass
    assert len(beliefscope.load(tmp_path / "a.mcap")) == 2


def test_a_program_that_is_killed_leaves_all_that_it_logged(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    script = """
import os, sys, beliefscope
recorder = beliefscope.Recorder("a.mcap")
for n in range(50):
    recorder.log(n / 100, pose=(n, 0))
assert "numba" not in sys.modules
os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == -signal.SIGKILL
    deadline = time.monotonic() + 60
    while list((tmp_path / "tmp").iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    run = beliefscope.load(tmp_path / "a.mcap")
    assert run.columns["x"].tolist() == list(range(50)) and not run.complete


def test_the_filterpy_example_is_calibrated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = runpy.run_path(str(EXAMPLES / "kalman.py"))
    run, kf = names["recorder"].run, names["kf"]
    error = names["state"][:2] - kf.x[:2, 0]
    assert run.last.values["nees"] == pytest.approx(error @ np.linalg.solve(kf.P[:2, :2], error))
    assert beliefscope.calibrate(run).coverage["90"] > 0.8 and run.findings == []


def test_the_pfilter_example_finds_two_mirrored_modes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = runpy.run_path(str(EXAMPLES / "pfilter_beacons.py"))["recorder"].run
    (ax, ay), (bx, by) = (mode.position for mode in run[10].belief.belief.summary.modes)
    assert (ax, ay) == pytest.approx((bx, -by), abs=0.3) and "split" in {
        finding.kind for finding in run.findings
    }
