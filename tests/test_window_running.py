"""Opening, driving, branching, comparing and exporting, in the real window on a private X server."""

import ctypes
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import av
import imageio.v3
import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from user import LEFT, NO_KEYS, Key, needs_xvfb

import beliefscope
from beliefscope.render.export import picture
from beliefscope.render.frames import frame
from beliefscope.render.layout import Layout
from beliefscope.render.style import style_for

pytestmark = needs_xvfb


def drop(user, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    rest = Qt.DropAction.CopyAction | Qt.DropAction.MoveAction, data, LEFT, NO_KEYS
    for event in QDragEnterEvent(QPoint(9, 99), *rest), QDropEvent(QPointF(9, 99), *rest):
        QApplication.sendEvent(user.window, event)
        assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
    user.qtbot.wait(30)
    user.settle()


def test_files_open_from_the_dialog_a_drop_and_the_recent_list(start, short, lost, tmp_path):
    short.save(tmp_path / "a&b é.mcap")
    lost.save(tmp_path / "lost.mcap")
    user = start()
    user.will_answer(tmp_path / "lost.mcap")
    user.press("Ctrl+O")
    user.settle()
    assert user.window.windowTitle() == "lost.mcap – beliefscope" and user.playhead.playing
    drop(user, tmp_path / "a&b é.mcap")
    assert [run.decisions for run in user.viewer.runs] == [6]
    user.choose("File", "Open Recent", "lost.mcap")
    user.settle()
    assert [run.decisions for run in user.viewer.runs] == [60]


def test_a_bad_file_is_named_in_plain_text_and_the_run_stays(start, short, tmp_path):
    user = start(short)
    (tmp_path / "bad.yaml").write_text("<b>enviroment</b>: {}")
    drop(user, tmp_path / "bad.yaml")
    error = user.window.error
    assert "<b>enviroment</b>" in error.text() and error.textFormat() == Qt.TextFormat.PlainText
    user.click(user.window.dismiss)
    assert not user.window.banner.isVisible()
    user.expect_picture(short, 0)


def test_the_scenario_panel_reruns_and_keeps_the_moment(start):
    user = start("stop-and-duck", steps=8, particles=200)
    fields = user.window.scenario.fields
    user.press("Right", "Right")
    user.type(fields["seed"], 7)
    user.type(fields["particles"], 300)
    user.type(fields["sensors.lane_offset_noise"], 0.05)
    user.select(fields["policy_input"], "truth")
    user.settle()
    noisy = {"sensors.lane_offset_noise": 0.05}
    wanted = beliefscope.run(steps=8, seed=7, particles=300, policy_input="truth", overrides=noisy)
    assert beliefscope.differences(user.run, wanted) == [] and user.playhead.step == 2

    user.type(fields["sensors.miss"], 3)
    user.settle()
    assert "sensors.miss" in user.window.error.text() and fields["sensors.miss"].value() == 0.1
    user.select(fields["scenario"], "predator-prey")
    user.settle()
    user.select(user.window.scenario.fields["agent"], "prey_1")
    user.settle()
    assert beliefscope.differences(user.run, beliefscope.run("predator-prey", agent="prey_1")) == []


def test_simulation_is_off_the_window_thread_and_can_be_cancelled(start, short, tmp_path):
    user, threads, go_on = start(short), set(), threading.Event()

    def slow(percept):
        threads.add(threading.current_thread())
        if percept.step == 5:
            go_on.wait(30)
        return "brake"

    user.tracks.open(["stop-and-duck"], {"policy": slow, "particles": 50})
    user.until(lambda: user.window.progress.value() == 5 and user.window.progress.maximum() == 250)
    user.click(user.window.cancel)
    go_on.set()
    user.settle()
    assert user.run.decisions == 6 and threading.main_thread() not in threads
    assert not user.window.progress.isVisible() and "before its episode ended" in user.window.status.text()


@pytest.mark.parametrize(("fault", "named"), [(lambda: [][0], "IndexError"), (sys.exit, "SystemExit")])
def test_a_failing_policy_is_reported_and_its_steps_are_kept(start, fault, named):
    user = start("stop-and-duck", policy=lambda percept: 1 if percept.step < 3 else fault(), particles=50)
    assert named in user.window.error.text() and user.playhead.last_step == 3


def test_a_live_run_is_saved_and_a_file_is_replaced_only_on_request(start, short, tmp_path):
    user, path = start("stop-and-duck", seed=1, steps=6, particles=500), tmp_path / "mine.mcap"
    path.write_text("precious")
    for answer, content in ("Cancel", b"precious"), ("Yes", short.path.read_bytes()):
        user.focus()
        user.will_answer(tmp_path / "mine", answer)
        user.press("Ctrl+S")
        user.settle()
        assert path.read_bytes() == content


def test_a_branch_is_not_saved_over_its_open_original(start, short, tmp_path):
    short.save(path := tmp_path / "mine.mcap")
    user = start(path)
    user.tracks.branch(["brake"], "teacher", "belief")
    user.settle()
    user.will_answer(path, "Yes")
    user.press("Ctrl+S")
    user.settle()
    assert "is open as another run" in user.window.error.text()
    assert path.read_bytes() == short.path.read_bytes()


def hold(user, keys, decisions):
    """Keys held down for that many decisions."""
    target, hand = user.tracks.hand.step + decisions, user.tracks.hand
    for key in keys:
        QTest.keyPress(user.canvas, key)
    user.until(lambda: hand.step >= target)
    for key in keys:
        QTest.keyRelease(user.canvas, key)


def test_driving_by_keyboard_and_being_asked_before_it_is_lost(start, village, tmp_path):
    user = start(village)
    user.press("Ctrl+D")
    user.settle()
    user.qtbot.wait(250)
    assert user.run.decisions == 0  # it waits for the driver
    for keys, decisions in ([Key.Key_Up], 2), ([Key.Key_W, Key.Key_A], 1), ([Key.Key_Right], 1), ([], 1):
        hold(user, keys, decisions)
    user.press("Esc")
    user.settle()
    driven = user.run
    assert [row.action_name for row in driven.rows()][1:] == [
        "fast_straight",
        "fast_straight",
        "fast_left",
        "slow_right",
        "brake",
    ]

    asked = user.will_answer("Cancel")
    user.press("Ctrl+Q")
    assert "5 decisions" in asked[0] and user.window.isVisible()
    user.will_answer("Cancel")
    user.type(user.window.scenario.fields["seed"], 9)
    user.settle()
    assert user.run is driven and user.window.scenario.fields["seed"].value() == 3
    user.focus()
    user.will_answer("Save", tmp_path / "driven.mcap")
    user.press("Ctrl+W")
    assert (
        len(user.tracks.all) == 1
        and beliefscope.differences(driven, beliefscope.load(tmp_path / "driven.mcap")) == []
    )


def test_driving_by_a_controller_that_is_plugged_in_meanwhile(start, village):
    user = start(village)
    user.press("Ctrl+D")
    user.settle()
    sdl = ctypes.CDLL(re.search(r"/\S*libSDL2-2\S*", Path("/proc/self/maps").read_text())[0])
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    number = sdl.SDL_JoystickAttachVirtual(1, 2, 1, 1)
    pad, hand = ctypes.c_void_p(sdl.SDL_JoystickOpen(number)), user.tracks.hand
    for count, axes in enumerate([(0, -32000), (25000, -12000), (0, 0)], 1):
        for axis, value in enumerate(axes):
            sdl.SDL_JoystickSetVirtualAxis(pad, axis, value)
        user.until(lambda count=count: hand.step == count)
    user.press("Esc")
    sdl.SDL_JoystickDetachVirtual(number)
    user.settle()
    assert [row.action_name for row in user.run.rows()][1:] == ["fast_straight", "slow_right", "brake"]


def test_driving_blind_shows_nothing_of_the_truth_until_the_end(start, monkeypatch):
    user = start("lost-duckiebot", steps=4, particles=300)
    for view in ("Features", "Chase", "Camera"):
        user.choose("View", "Add Pane", view)
    user.press("F", "K", "Ctrl+Shift+D")
    user.settle()
    hold(user, [Key.Key_Up], 2)
    user.press("Space")
    user.until(lambda: user.run.decisions == 2)
    user.press("End")
    seen, panel = picture(user.viewer.scene(user.canvas.look), user.canvas.look), user.window.step.sections

    class Secret:
        def __getattr__(self, name):
            raise AssertionError(f"the truth's {name} was read")

    object.__setattr__(user.run[2].latent, "truth", Secret())
    assert np.array_equal(picture(user.viewer.scene(user.canvas.look), user.canvas.look), seen)
    assert user.sees("return")[0].text == "hidden" and not user.sees("error") and "Reward" not in panel
    user.run._recent.clear()
    user.press("Space")
    user.until(lambda: not user.tracks.hand)
    assert user.run.complete and user.sees("footprint") and user.sees("true pose")


def test_on_the_grid_a_key_is_a_step(start):
    user = start("predator-prey")
    user.press("Right", "Right", "T")
    user.settle()
    user.press("Left", "Return", "S", "Right", "Left")  # far quicker than it plays
    user.until(lambda: user.run.decisions == 7)
    user.qtbot.wait(400)
    assert [row.action_name for row in user.run.rows()][3:] == ["left", "stay", "down", "right", "left"]
    user.press("Esc")
    assert user.viewer.runs[0].actions[:3] == user.viewer.runs[1].actions[:3]


def test_a_branch_appears_beside_its_original_and_can_be_overlaid(start, lost):
    user, original = start(lost), lost.path.read_bytes()
    user.press(*["Right"] * 20)
    form = user.form("B")
    user.select(form.action, "brake")
    user.type(form.times, 4)
    user.focus()
    user.settle()
    wanted = beliefscope.branch(lost, 20, ["brake"] * 4)
    assert beliefscope.differences(user.run, wanted) == [] and lost.path.read_bytes() == original
    user.press("Space", "Home", *["Right"] * 20, "Shift+Right")
    assert user.playhead.step == 21 and "first difference in action" in user.window.status.text()
    user.expect_picture(user.viewer.runs, 4.2)
    user.click(user.window.runs.overlay, QPoint(8, 10))
    user.expect_picture(user.viewer.runs, 4.2, Layout(overlay=True))
    user.type(user.window.scenario.fields["sensors.miss"], 0.2)
    user.settle()
    assert [run.header.origin for run in user.viewer.runs] == ["", "branch after 20", ""]
    assert any("miss 0.2" in getattr(m, "text", "") for m in user.sees(""))
    user.click(user.window.runs.remove)
    user.click(user.window.runs.remove)
    user.expect_picture(lost, 4.2)


def test_another_file_is_compared_unless_it_is_of_another_world(start, short, village, tmp_path):
    user = start(short)
    for path in village.path, beliefscope.run("predator-prey", steps=2, output=tmp_path / "grid.mcap").path:
        user.focus()
        user.will_answer(path)
        user.press("Ctrl+Shift+O")
        user.settle()
    assert [run.decisions for run in user.viewer.runs] == [6, 140] and user.playhead.last_step == 140
    assert "different worlds" in user.window.error.text()


def test_the_layout_and_the_range_are_exported(start, lost, tmp_path):
    user = start(lost)
    user.wheel(user.place(0, (0.3, 0.8)), 4)
    user.press(*["Right"] * 5, "I", *["Right"] * 5, "O")
    for shortcut, name in ("Ctrl+E", "part.mp4"), ("Ctrl+Shift+E", "a.png"), ("Ctrl+Shift+E", "a.pdf"):
        form = user.form(shortcut)
        form.pixels.setEditText("640x360")
        user.type(form.path, tmp_path / "nowhere" / name)
        assert "does not exist" in form.problem.text()
        user.type(form.path, tmp_path / name)
        user.focus()
        user.settle()
    style = style_for((640, 360), "dark")
    first, last = (picture(frame(lost, time, style, user.viewer.layout), style) for time in (1, 2))
    assert user.viewer.layout.aim(0) and np.array_equal(imageio.v3.imread(tmp_path / "a.png"), last)
    with av.open(tmp_path / "part.mp4") as file:
        frames = [each.to_ndarray(format="rgb24").astype(int) for each in file.decode(video=0)]
    assert len(frames) == 31 and abs(frames[0] - first).mean() < abs(frames[0] - last).mean()
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_a_cancelled_export_leaves_no_file(start, village, tmp_path):
    user = start(village)
    user.type(user.form("Ctrl+E").path, tmp_path / "long.mp4")
    user.focus()
    user.until(lambda: user.window.progress.value() > 3)
    user.press("Esc")
    user.settle()
    assert not list(tmp_path.glob("long*")) and not user.window.banner.isVisible()


def test_the_command_opens_a_window_that_outlives_a_fault_and_closes_cleanly(qapp):
    script = """
from beliefscope.app import cli
from beliefscope.app.window import QtCore, canvas
paint = canvas.Canvas.paintGL
def paint_then_close(self):
    paint(self)
    if self.window().banner.isVisible():
        print(self.window().windowTitle(), self.window().error.text())
        QtCore.QTimer.singleShot(0, self.window().close)
    elif self.viewer.playhead.step >= 1:
        raise KeyError("planted")
canvas.Canvas.paintGL = paint_then_close
cli.main()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and re.match("stop-and-duck.*planted", result.stdout)


def test_a_display_without_opengl_gets_one_message(qapp):
    env = {**os.environ, "QT_XCB_GL_INTEGRATION": "none"}
    result = subprocess.run(
        [sys.executable, "-m", "beliefscope"], env=env, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and "libgl1-mesa-dri" in result.stderr


def test_a_log_with_gaps_is_inspected_but_not_simulated(start, tmp_path):
    (tmp_path / "truth.csv").write_text("t,x,y,volts\n0,0,0,12\n0.1,1,2,11\n0.7,2,2,\n0.8,,,10")
    (tmp_path / "cloud.csv").write_text("t,x,y,w\n0.1,1,2,1\n0.1,1.5,2,3\n0.7,0,0,-1")
    user = start(
        beliefscope.import_files([tmp_path / "truth.csv", tmp_path / "cloud.csv"], tmp_path / "log.mcap")
    )
    user.press("Right", "B", "T", "F", "K")
    user.press("R")
    user.click(user.canvas, user.place(2, (1.5, -2)))
    sections = user.window.step.sections
    assert sections["Particle 2 of 2"]["y"] == "2.000 m" and sections["Logged"] == {"volts": "11"}
    user.hover(user.place(3, (0.4, 0), "plot"))
    user.press("Shift+Right")
    assert user.playhead.time == 0.7 and "negative" in user.window.finding.text()
    user.press("F", "End")
    assert (
        list(user.window.scenario.fields) == ["scenario"]
        and len(user.tracks.all) == 1
        and not user.window.error.text()
    )


def test_no_command_runs_the_code_that_a_branch_names(start, tmp_path):
    (tmp_path / "planted.py").write_text("open('ran', 'w').close()\nact = lambda percept: 1")
    run = beliefscope.run(policy="planted.py:act", steps=3, particles=50)
    beliefscope.branch(run, 1, [6], policy="planted.py:act", output="b.mcap")
    (tmp_path / "ran").unlink()
    for study in (
        lambda: beliefscope.evaluate("b.mcap", episodes=1),
        lambda: beliefscope.calibrate("b.mcap", episodes=1),
        lambda: beliefscope.fuzz("b.mcap", "bugs", pool=1),
    ):
        with pytest.raises(beliefscope.InputError, match="not built in"):
            study()
    user = start("b.mcap")
    user.type(user.window.scenario.fields["seed"], 7)
    user.settle()
    assert "not built in" in user.window.error.text() and not (tmp_path / "ran").exists()
