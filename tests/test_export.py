import csv

import av
import imageio.v3 as iio
import numpy as np
import pytest
from PIL import Image, ImageSequence

import beliefscope
from beliefscope import InputError
from beliefscope.render.export import frames, picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.render.style import style_for
from beliefscope.render.video import whole_frames

SIZE = (960, 540)


def decode(path):
    with av.open(str(path)) as file:
        stream = file.streams.video[0]
        facts = (
            stream.codec_context.name,
            stream.codec_context.pix_fmt,
            (stream.codec_context.width, stream.codec_context.height),
        )
        return facts, [(picture.time, picture.to_ndarray(format="rgb24")) for picture in file.decode(stream)]


def still(run, time):
    style = style_for(SIZE, "dark")
    return picture(frame(run, time, style), style)


def test_redrawing_only_what_changed_gives_the_pixels_of_a_fresh_frame(lost):
    style, times = style_for(SIZE, "dark"), np.r_[np.arange(100, 140) / 30, 9, 0.5, 12]
    patched = [f[..., :3].copy() for f in whole_frames(SIZE, frames([lost], times, style, Layout()))]
    for time, pixels in zip(times, patched, strict=True):
        picture(frame(lost, 0, style, Layout(("charts",))), style)  # so that the next is drawn from nothing
        assert np.array_equal(pixels, still(lost, time))


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "h264"), ("webm", "vp9")])
def test_frame_k_of_a_video_is_the_still_of_that_moment(short, tmp_path, suffix, codec):
    facts, decoded = decode(beliefscope.export(short, tmp_path / f"a.{suffix}", size=SIZE))
    assert facts == (codec, "yuv420p", SIZE)
    assert [time for time, _ in decoded] == pytest.approx(np.arange(37) / 30, abs=1e-3)
    stills = [still(short, k / 30).astype(np.float32) for k in range(37)]
    for k in range(0, 37, 3):
        errors = [np.mean((decoded[k][1] - expected) ** 2) for expected in stills]
        assert np.argmin(errors) == k
        assert 10 * np.log10(255**2 / errors[k]) > 33  # dB


def test_video_keeps_colours(short, tmp_path):
    pixels = decode(beliefscope.export(short, tmp_path / "a.mp4", fps=1))[1][0][1]
    style = style_for((1920, 1080), "dark")
    for x, hue in ((38, style.theme.truth), (674, style.theme.observation), (1308, style.theme.belief)):
        assert pixels[110, x] == pytest.approx(255 * np.array(hue[:3]), abs=8)


def test_a_png_is_exactly_that_step(short, tmp_path):
    for step, time in ((2, 0.4), (None, 1.2), (-2, 1.0)):
        path = beliefscope.export(short, tmp_path / f"{step}.png", size=SIZE, step=step)
        assert np.array_equal(iio.imread(path), still(short, time))


def test_odd_sizes_are_padded_with_a_notice(short, tmp_path, caplog):
    facts, _ = decode(beliefscope.export(short, tmp_path / "a.mp4", size=(641, 361), fps=2))
    assert facts[2] == (642, 362) and "641x361 is padded to 642x362" in caplog.text
    for suffix in ("png", "gif"):
        with Image.open(beliefscope.export(short, tmp_path / f"a.{suffix}", size=(641, 361))) as image:
            assert image.size == (641, 361)


def test_speed_and_fps_set_the_number_of_frames(short, tmp_path):
    assert len(decode(beliefscope.export(short, tmp_path / "a.mp4", size=SIZE, fps=10, speed=2))[1]) == 7


@pytest.mark.parametrize(("fps", "speed"), [(None, 1), (30, 1), (7, 1), (50, 1), (24, 2), (0.5, 1)])
def test_a_gif_lasts_as_long_as_the_episode_and_ends_on_its_last_step(short, tmp_path, fps, speed):
    with Image.open(beliefscope.export(short, tmp_path / "a.gif", size=SIZE, fps=fps, speed=speed)) as image:
        durations = [picture.info["duration"] for picture in ImageSequence.Iterator(image)]
        image.seek(len(durations) - 1)
        last = np.array(image.convert("RGB"), int)
    assert sum(durations) == 1200 / speed and min(durations) >= 20
    assert np.abs(last - still(short, 1.2)).mean() < 0.5


def test_the_table_has_a_row_per_decision(village, tmp_path):
    with beliefscope.export(village, tmp_path / "a.csv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    assert [int(row["step"]) for row in rows] == list(range(1, 141))
    assert sum(float(row["reward"]) for row in rows) == pytest.approx(village.last.total_reward)
    assert float(rows[39]["x"]) == village[40].latent.truth.pose.x
    assert rows[0]["d_stop"] == "" and "full_stop" in {row["events"] for row in rows}


@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_an_interrupted_export_leaves_the_old_file_and_nothing_else(short, tmp_path, suffix):
    def interrupt(done, total):
        if done == 12:
            raise KeyboardInterrupt

    path = tmp_path / f"a.{suffix}"
    path.write_text("precious")
    with pytest.raises(InputError, match="already exists"):
        beliefscope.export(short, path)
    with pytest.raises(KeyboardInterrupt):
        beliefscope.export(short, path, size=SIZE, force=True, progress=interrupt)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(path.name, "precious")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.avi", {}, r"End the name in \.mp4"),
        ("a.png", {"step": 7}, "steps 0 to 6"),
        ("a.mp4", {"step": 1}, "moment of a still"),
        ("a.mp4", {"views": "truth,beleif"}, "Did you mean 'belief'"),
        ("a.mp4", {"size": (100_000, 100)}, "120 to 8192"),
        ("a.mp4", {"fps": 0}, "fps"),
        ("a.mp4", {"fps": "10"}, "fps"),
        ("a.png", {"step": 3.5}, "no step 3.5"),
        ("a.mp4", {"speed": float("nan")}, "speed"),
        ("a.mp4", {"theme": "lite"}, "Did you mean 'light'"),
        ("gone/a.mp4", {}, "does not exist"),
    ],
)
def test_bad_options_are_named(short, tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        beliefscope.export(short, tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
