"""The real window, on a private X server."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage

from beliefscope.app.viewer import Viewer
from beliefscope.app.window import Window, request_opengl
from beliefscope.episodes.episode import Episode
from beliefscope.render.export import picture
from beliefscope.render.layout import frame
from beliefscope.render.style import style_for

pytestmark = pytest.mark.skipif(not shutil.which("Xvfb"), reason="it needs Xvfb, which `make test` installs")


@pytest.fixture(scope="session")
def qapp_args():
    """pytest-qt asks for this before it makes the application, so the display starts here. Xvfb exits when
    its last client, this process, does."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp", "-terminate"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    request_opengl()
    return ["beliefscope"]


@pytest.fixture
def open_window(qtbot):
    def opened(source, playing=False):
        viewer = Viewer(source)
        viewer.playing = playing
        window = Window(viewer)
        qtbot.addWidget(window)
        window.resize(1280, 764)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    return opened


def on_screen(window):
    """The canvas as the X server shows it."""
    canvas = window.canvas
    image = window.screen().grabWindow(window.winId(), 0, 0, canvas.width(), canvas.height()).toImage()
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def shows(qtbot, window, run, time):
    def check():
        style = style_for((window.canvas.width(), window.canvas.height()), "dark")
        assert np.array_equal(on_screen(window), picture(frame(run, time, style), style))

    qtbot.waitUntil(check)


def test_it_shows_the_exported_picture_through_seeking_and_resizing(qtbot, open_window, lost):
    window = open_window(lost)
    shows(qtbot, window, lost, 0)
    window.viewer.seek(12)
    shows(qtbot, window, lost, 2.4)
    window.resize(901, 655)
    shows(qtbot, window, lost, 2.4)


def test_buttons_and_keys_play_pause_and_step(qtbot, open_window, lost):
    window = open_window(lost)
    viewer = window.viewer
    qtbot.mouseClick(window.forward, Qt.MouseButton.LeftButton)
    qtbot.keyClick(window, Qt.Key.Key_Right)
    qtbot.keyClick(window, Qt.Key.Key_Right)
    qtbot.mouseClick(window.back, Qt.MouseButton.LeftButton)
    assert (viewer.step, window.scrubber.value(), window.clock.text()) == (2, 2, "0.4 / 12.0 s")

    qtbot.keyClick(window, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: window.scrubber.value() >= 4)
    assert window.play.text() == "pause"
    qtbot.mouseClick(window.play, Qt.MouseButton.LeftButton)
    paused = viewer.time
    qtbot.wait(100)
    assert viewer.time == paused
    shows(qtbot, window, lost, paused)

    qtbot.keyClick(window, Qt.Key.Key_End)
    assert viewer.step == 60
    qtbot.keyClick(window, Qt.Key.Key_Space)
    assert viewer.playing and viewer.step == 0


def test_clicking_and_dragging_the_scrubber_seeks(qtbot, open_window, lost):
    window = open_window(lost)
    bar = window.scrubber
    qtbot.mousePress(bar, Qt.MouseButton.LeftButton, pos=bar.rect().center())
    assert window.viewer.step == 30
    end = QPoint(bar.width() - 1, bar.height() // 2)
    qtbot.mouseMove(bar, end)
    qtbot.mouseRelease(bar, Qt.MouseButton.LeftButton, pos=end)
    shows(qtbot, window, lost, 12)


def test_a_live_run_plays_and_ends_as_its_recording_does(qtbot, open_window, short):
    window = open_window(Episode("stop-and-duck", seed=1, steps=6, particles=500), playing=True)
    qtbot.waitUntil(lambda: not window.viewer.playing, timeout=60_000)
    assert window.scrubber.maximum() == 6 and not window.warning.isVisible()
    shows(qtbot, window, short, 1.2)


def test_it_plays_the_grid_too(qtbot, open_window):
    window = open_window(Episode("pack-hunt", steps=3, agent="prey_2"), playing=True)
    qtbot.waitUntil(lambda: not window.viewer.playing, timeout=60_000)
    shows(qtbot, window, window.viewer.run, 0.75)


def test_a_failing_policy_is_reported_and_its_steps_are_kept(qtbot, open_window):
    window = open_window(Episode(policy=lambda percept: [1, 1, 1][percept.step], particles=50))
    qtbot.waitUntil(lambda: "IndexError" in window.warning.text(), timeout=60_000)
    assert window.scrubber.maximum() == 3


def test_the_command_opens_a_window_and_closes_cleanly(qapp):
    script = """
from beliefscope.app import cli, window
paint = window.Canvas.paintGL
def paint_then_close(canvas):
    paint(canvas)
    if canvas._viewer.step >= 1:
        print(canvas.window().windowTitle())
        window.QtCore.QTimer.singleShot(0, canvas.window().close)
window.Canvas.paintGL = paint_then_close
cli.main()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (
        result.returncode == 0
        and result.stdout.startswith("stop-and-duck")
        and "Traceback" not in result.stderr
    )


def test_a_display_without_opengl_gets_one_message(qapp):
    env = {**os.environ, "QT_XCB_GL_INTEGRATION": "none"}
    result = subprocess.run(
        [sys.executable, "-m", "beliefscope"], env=env, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr.count("\n")) == (1, 1) and "libgl1-mesa-dri" in result.stderr
