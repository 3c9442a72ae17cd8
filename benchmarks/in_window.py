"""Times the window and prints JSON. It takes `empty`, `play RECORDING` or `act RECORDING`."""

import json
import os
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication

from beliefscope.app.viewer import Viewer
from beliefscope.app.window import request_opengl
from beliefscope.app.window.main import Window


def rate(canvas, seconds=6):
    """Frames on the screen each second, with nothing holding them back."""
    frames, loop = [], QEventLoop()
    canvas.frameSwapped.connect(lambda: frames.append(time.perf_counter()))
    QTimer.singleShot(1000 * seconds, loop.quit)
    loop.exec()
    return (len(frames) - 11) / (frames[-1] - frames[10])


def shown(canvas):
    loop = QEventLoop()
    canvas.frameSwapped.connect(loop.quit)
    loop.exec()
    canvas.frameSwapped.disconnect(loop.quit)


def empty():
    widget = QOpenGLWidget()
    widget.resize(1600, 900)
    widget.frameSwapped.connect(widget.update)
    widget.show()
    return {"rate": rate(widget)}


def opened(path):
    """The window, and how long it took to open a recording in it."""
    window = Window(Viewer())
    window.resize(1600, 900)
    window.show()
    shown(window.canvas)
    start = time.perf_counter()
    window.viewer.tracks.open([path])
    while not window.viewer.pointer.drawn:
        shown(window.canvas)
    return window, time.perf_counter() - start


def play(path):
    window, _ = opened(path)
    window.timer.stop()  # it would pace the window at 60 frames a second
    # Every frame is a sixtieth of a second on, so that each has the work of a real one.
    window.canvas.frameSwapped.connect(lambda: window.viewer.advance(1 / 60))
    window.viewer.playhead.looping = True
    window.canvas.update()
    return {"rate": rate(window.canvas)}


def act(path):
    """The median time from each kind of action to its picture."""
    window, opening = opened(path)
    window.timer.stop()
    viewer, rng = window.viewer, random.Random(0)
    playhead, pointer = viewer.playhead, viewer.pointer
    x, y = [layer for layer in pointer.drawn.scene.layers if layer.name == "map"][-1].box.centre

    def play():
        playhead.playing = playhead.looping = True
        playhead.advance(1 / 60)

    actions = {
        "seek": lambda: playhead.seek(rng.randrange(playhead.last_step)),
        "play": play,
        "zoom": lambda: pointer.zoom((x, y), rng.uniform(0.95, 1.05)),
        "hover": lambda: setattr(pointer, "at", (x + rng.uniform(-99, 99), y + rng.uniform(-99, 99))),
    }

    def timed(action):
        start = time.perf_counter()
        with viewer.changing():
            action()
        shown(window.canvas)
        return time.perf_counter() - start

    found = {name: statistics.median(timed(action) for _ in range(60)) for name, action in actions.items()}
    memory = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"open": opening, **found, "memory": memory}


with tempfile.TemporaryDirectory() as os.environ["XDG_CONFIG_HOME"]:
    request_opengl()
    application = QApplication([])
    print(json.dumps({"empty": empty, "play": play, "act": act}[sys.argv[1]](*sys.argv[2:])), flush=True)
os._exit(0)
