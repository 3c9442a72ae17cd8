"""A user at the real window, who has only the mouse and the keys."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu, QMessageBox

from beliefscope.app.viewer import Viewer
from beliefscope.app.window.main import Window
from beliefscope.render.export import picture
from beliefscope.render.frames import frame

needs_xvfb = pytest.mark.skipif(not shutil.which("Xvfb"), reason="it needs Xvfb, which `make test` installs")
LEFT, NO_KEYS, Key = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier, Qt.Key


class User:
    def __init__(self, qtbot, *sources, **options):
        self.qtbot, self.viewer = qtbot, Viewer()
        self.viewer.tracks.open([str(getattr(source, "path", source)) for source in sources], options)
        self.window = Window(self.viewer)
        self.canvas, self.playhead, self.tracks = self.window.canvas, self.viewer.playhead, self.viewer.tracks
        self.window.setGeometry(0, 0, 1300, 820)
        self.window.show()
        self.focus()
        self.settle()
        if sources:
            self.playhead.playing = False
            self.press("Home")

    def leave(self):
        self.tracks.may_discard = lambda track: True
        self.viewer.outputs.jobs.clear()
        self.window.close()
        self.window.deleteLater()

    @property
    def run(self):
        return self.tracks.current.run

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def settle(self):
        self.until(lambda: not (self.tracks.coming or self.viewer.job or self.viewer.outputs.jobs))
        self.until(lambda: self.tracks.hand or all(track.settled for track in self.tracks.all))
        self.canvas.grabFramebuffer()

    def focus(self, window=None):
        """There is no window manager to do it."""
        window = window or self.window
        window.activateWindow()
        self.until(window.isActiveWindow)

    def press(self, *shortcuts):
        for shortcut in shortcuts:
            keys = QKeySequence(shortcut)[0]
            target = QApplication.activePopupWidget() or QApplication.focusWidget() or self.window
            QTest.keyClick(target, keys.key(), keys.keyboardModifiers())
        self.canvas.grabFramebuffer()

    def type(self, field, text):
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, Key.Key_Return)

    def select(self, box, text):
        QTest.mouseClick(box, LEFT)
        view = box.view()
        self.until(view.isVisible)
        QTest.keyClick(view, Key.Key_Home)
        for _ in range(box.findText(text)):
            QTest.keyClick(view, Key.Key_Down)
        QTest.keyClick(view, Key.Key_Return)

    def click(self, widget, at=None, keys=NO_KEYS):
        QTest.mouseClick(widget, LEFT, keys, at or widget.rect().center())
        self.canvas.grabFramebuffer()

    def hover(self, at):
        QTest.mouseMove(self.window.windowHandle(), self.canvas.mapTo(self.window, at))
        self.canvas.grabFramebuffer()

    def drag(self, widget, start, end, keys=NO_KEYS):
        handle = self.window.windowHandle()
        start, end = (widget.mapTo(self.window, at) for at in (start, end))
        QTest.mousePress(handle, LEFT, keys, start)
        QTest.mouseMove(handle, (start + end) / 2)
        QTest.mouseMove(handle, end)
        QTest.mouseRelease(handle, LEFT, keys, end)
        self.canvas.grabFramebuffer()

    def wheel(self, at, notches):
        place = QPointF(at), QPointF(self.canvas.mapToGlobal(at))
        turn = QPoint(), QPoint(0, 120 * notches)
        rest = Qt.MouseButton.NoButton, NO_KEYS, Qt.ScrollPhase.NoScrollPhase, False
        QApplication.sendEvent(self.canvas, QWheelEvent(*place, *turn, *rest))
        self.canvas.grabFramebuffer()

    def choose(self, *path):
        """Click through the menu that is open, or else the menu bar."""
        menu = QApplication.activePopupWidget() or self.window.menuBar()
        for text in path:
            action = next(a for a in menu.actions() if a.text().replace("&", "").startswith(text))
            inner = QMenu.menuInAction(action)
            QTest.mouseClick(menu, LEFT, NO_KEYS, menu.actionGeometry(action).center())
            if inner:
                self.until(inner.isVisible)
                # One that is closed before that stays on the screen.
                QTest.qWaitForWindowExposed(menu := inner)
        QTest.qWait(50)  # for the X server to say where the real pointer is
        self.canvas.grabFramebuffer()

    def will_answer(self, *answers):
        """The next dialogs that block: a path for a file dialog, or a message box's button."""
        asked, waiting = [], list(answers)

        def look():
            dialog = QApplication.activeModalWidget()
            if isinstance(dialog, QMessageBox):
                asked.append(dialog.text())
                QTest.mouseClick(dialog.button(getattr(QMessageBox.StandardButton, waiting.pop(0))), LEFT)
            elif isinstance(dialog, QFileDialog):
                name = dialog.findChild(QLineEdit, "fileNameEdit")
                path = Path(waiting.pop(0)).absolute()
                # Or a file of that name in the old folder would join it.
                dialog.setDirectory(str(path.parent))
                name.setText(path.name)  # typing would bring up its completer
                QTest.keyClick(name, Key.Key_Return)
            if waiting:
                QTimer.singleShot(20, self.window, look)

        QTimer.singleShot(20, self.window, look)
        return asked

    def form(self, shortcut):
        self.press(shortcut)
        self.until(QApplication.activeModalWidget)
        self.focus(form := QApplication.activeModalWidget())
        return form

    def submit(self, form):
        QTest.keyClick(form, Key.Key_Return)
        self.focus()

    def layer(self, pane, name="map", run=0):
        self.canvas.grabFramebuffer()
        drawn = self.viewer.pointer.drawn
        return drawn.layers(next(s.box for s in drawn.slots if (s.run, s.pane) == (run, pane)), name)[0]

    def place(self, pane, point, name="map"):
        """Where on the canvas a point of a pane is."""
        return self.canvas.from_layout(self.layer(pane, name).camera(*point))

    def sees(self, name):
        return self.viewer.scene(self.canvas.look).find(name)

    def screen(self):
        """The canvas as the X server shows it."""
        image = self.window.screen().grabWindow(self.window.winId()).toImage()
        image = image.convertToFormat(QImage.Format.Format_RGBA8888)
        pixels = np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
        corner = QPointF(self.canvas.mapTo(self.window, QPoint())) * self.canvas.devicePixelRatioF()
        (x, y), (w, h) = corner.toPoint().toTuple(), self.canvas.look.size
        return pixels[y : y + h, x : x + w]

    def expect_picture(self, runs, time, *layout):
        """The screen comes to hold exactly what an export would."""

        def check():
            style = self.canvas.look
            assert np.array_equal(self.screen(), picture(frame(runs, time, style, *layout), style))

        self.canvas.leaveEvent(None)
        self.qtbot.waitUntil(check)
