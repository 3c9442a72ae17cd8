"""Takes the manual's screenshots of the window, into a folder."""

import os
import sys
import tempfile
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from beliefscope.app.viewer import Viewer
from beliefscope.app.window import request_opengl
from beliefscope.app.window.main import Window
from beliefscope.render.scene import Aim


def settle():
    while viewer.job or viewer.tracks.coming:
        QTest.qWait(20)
    QTest.qWait(100)


def go_to(step):
    settle()
    with viewer.changing():
        viewer.playhead.start_at(viewer.playhead.time_of(step), playing=False)
    settle()


def shoot(name):
    viewer.notify()
    settle()
    window.screen().grabWindow(window.winId()).save(str(Path(sys.argv[1]) / f"{name}.png"))


with tempfile.TemporaryDirectory() as os.environ["XDG_CONFIG_HOME"]:
    request_opengl()
    application, viewer = QApplication([]), Viewer()
    window = Window(viewer)
    window.setGeometry(0, 0, 1600, 900)
    window.show()

    viewer.tracks.open(["blind-corner"], {"seed": 3})
    settle()
    crossing = viewer.playhead.nearest_step(next(m.start for m in viewer.moments if "duck" in m.label))
    viewer.panes.set_view(1, "chase")
    go_to(crossing + 2)
    x, z = viewer.runs[0][crossing + 2].belief.belief.summary.modes[0].position
    viewer.panes.aim(2, Aim((x + 0.12, z), 0.6))
    go_to(crossing + 2)
    belief = next(layer for layer in reversed(viewer.pointer.drawn.scene.layers) if layer.name == "map")
    viewer.pointer.click(belief.camera(x + 0.01, z))
    shoot("window")

    viewer.pointer.pick = None
    viewer.panes.change(views=("truth", "belief", "camera", "charts"), aims=(), overlay=True, follow=True)
    go_to(crossing - 8)
    viewer.tracks.branch([], "random", "belief")
    go_to(crossing + 1)
    shoot("branch")

    viewer.panes.reset()
    viewer.tracks.open(["lost-duckiebot"])
    settle()
    viewer.tracks.drive(blind=True)
    settle()
    viewer.tracks.hand.press("up")
    while viewer.playhead.step < 8:
        QTest.qWait(10)
    viewer.playhead.playing = False
    shoot("blind")
    viewer.tracks.may_discard = lambda track: True
    window.close()
