"""The window. Its widgets only observe the Viewer."""

import os
import signal
import sys
import time
from typing import Any

from beliefscope.app.viewer import Viewer
from beliefscope.errors import SetupError
from beliefscope.render.pipeline import NO_OPENGL, Pipeline
from beliefscope.render.scene import Color
from beliefscope.render.style import MAX_SIDE, style_for
from beliefscope.render.text import FONT_FILES

try:
    from PySide6 import QtCore, QtGui, QtWidgets
    from PySide6.QtCore import Qt
    from PySide6.QtOpenGLWidgets import QOpenGLWidget
except ImportError as error:
    raise SetupError(f"Qt cannot load ({error}). {NO_OPENGL}") from error

NO_DISPLAY = "There is no display to open a window on. `beliefscope export SOURCE -o run.mp4` needs none."
NO_PLATFORM = (
    "Qt cannot open a window on this display. If the display works, on Debian or Ubuntu: "
    "sudo apt-get install libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"
)

# Outlines on a 16 by 16 grid, as x, y, x, y...
ICONS: dict[str, list[tuple[float, ...]]] = {
    "play": [(4, 2, 14, 8, 4, 14)],
    "pause": [(3, 2, 6.5, 2, 6.5, 14, 3, 14), (9.5, 2, 13, 2, 13, 14, 9.5, 14)],
    "back": [(3, 3, 5, 3, 5, 13, 3, 13), (13, 3, 13, 13, 5.5, 8)],
    "forward": [(11, 3, 13, 3, 13, 13, 11, 13), (3, 3, 3, 13, 10.5, 8)],
}
STYLE_SHEET = """
QWidget {{ background: {page}; color: {soft_ink}; font-family: "Source Sans Pro"; font-size: 15px; }}
QLabel#warning {{ background: {card}; color: {ink}; border-left: 4px solid {stop}; padding: 10px 14px; }}
QToolButton {{ background: {card}; border: 1px solid {rule}; border-radius: 6px; padding: 6px 10px; }}
QToolButton:hover {{ background: {rule}; }}
QToolTip {{ background: {card}; color: {ink}; border: 1px solid {rule}; }}
QSlider::groove:horizontal {{ height: 4px; background: {rule}; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {soft_ink}; border-radius: 2px; }}
QSlider::handle:horizontal {{ width: 14px; margin: -5px 0; border-radius: 7px; background: {ink}; }}
"""


class Canvas(QOpenGLWidget):
    """The same scene through the same pipeline as an exported frame."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self.setMinimumSize(640, 360)
        self.setMaximumSize(MAX_SIDE // 2, MAX_SIDE // 2)
        viewer.subscribe(self.update)

    def initializeGL(self) -> None:
        self._pipeline = Pipeline.attach(lambda name: int(self.context().getProcAddress(name.encode()) or 0))

    def paintGL(self) -> None:
        pixels = self.size() * self.devicePixelRatioF()
        style = style_for((pixels.width(), pixels.height()), self._viewer.theme)
        self._pipeline.draw(self._viewer.scene(style), style)
        self._pipeline.present(self.defaultFramebufferObject())


class _JumpToClick(QtWidgets.QProxyStyle):
    def styleHint(self, hint: Any, *more: Any, **named: Any) -> int:
        if hint == QtWidgets.QStyle.StyleHint.SH_Slider_AbsoluteSetButtons:
            return int(Qt.MouseButton.LeftButton.value)
        return super().styleHint(hint, *more, **named)


class Window(QtWidgets.QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, colors = viewer, vars(viewer.colors)
        self.setWindowTitle(f"{viewer.header.scenario.name} – beliefscope")
        QtGui.QFontDatabase.addApplicationFont(FONT_FILES[False])
        self.setStyleSheet(
            STYLE_SHEET.format(**{name: _color(value).name() for name, value in colors.items()})
        )
        self._icons = {name: _icon(outlines, viewer.colors.ink) for name, outlines in ICONS.items()}

        self.canvas = Canvas(viewer)
        self.back = self._button("back", "Previous decision", "Left", lambda: viewer.step_by(-1))
        self.play = self._button("play", "Play or pause", "Space", viewer.toggle)
        self.forward = self._button("forward", "Next decision", "Right", lambda: viewer.step_by(1))
        self._shortcut("Home", lambda: viewer.seek(0))
        self._shortcut("End", lambda: viewer.seek(viewer.last_step))
        self._shortcut("Ctrl+Q", self.close)
        self.scrubber, self._jump = QtWidgets.QSlider(Qt.Orientation.Horizontal), _JumpToClick("fusion")
        self.scrubber.setStyle(self._jump)
        self.scrubber.setAccessibleName("Decision")
        self.scrubber.valueChanged.connect(viewer.seek)
        self.clock, self.warning = QtWidgets.QLabel(), QtWidgets.QLabel()
        self.clock.setMinimumWidth(118)
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.warning.setTextFormat(Qt.TextFormat.PlainText)  # errors quote users' text
        self.warning.setWordWrap(True)
        self.warning.setObjectName("warning")

        bar = QtWidgets.QHBoxLayout()
        bar.setContentsMargins(12, 0, 14, 10)
        bar.setSpacing(8)
        for widget in (self.back, self.play, self.forward, self.scrubber, self.clock):
            bar.addWidget(widget, stretch=widget is self.scrubber)
        page = QtWidgets.QVBoxLayout(self)
        page.setContentsMargins(0, 0, 0, 0)
        page.setSpacing(0)
        page.addWidget(self.warning)
        page.addWidget(self.canvas, stretch=1)
        page.addLayout(bar)

        self._last_tick, self._timer = time.monotonic(), QtCore.QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(16)
        viewer.subscribe(self._show)

    def closeEvent(self, event: QtGui.QCloseEvent) -> None:
        self._timer.stop()
        self.viewer.close()

    def _tick(self) -> None:
        before, self._last_tick = self._last_tick, time.monotonic()
        self.viewer.advance(0 if self.scrubber.isSliderDown() else min(0.25, self._last_tick - before))

    def _show(self) -> None:
        viewer = self.viewer
        with QtCore.QSignalBlocker(self.scrubber):  # showing a step must not seek to it
            self.scrubber.setMaximum(viewer.last_step)
            self.scrubber.setValue(viewer.step)
        if self.play.text() != (offered := "pause" if viewer.playing else "play"):
            self.play.setText(offered)
            self.play.setIcon(self._icons[offered])
        self.clock.setText(viewer.clock)
        self.warning.setText(viewer.warning)
        self.warning.setVisible(bool(viewer.warning))

    def _button(self, icon: str, tip: str, key: str, act: Any) -> QtWidgets.QToolButton:
        button = QtWidgets.QToolButton()
        button.setIcon(self._icons[icon])
        button.setToolTip(f"{tip} ({key})")
        button.setAccessibleName(tip)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: act())
        self._shortcut(key, act)
        return button

    def _shortcut(self, key: str, act: Any) -> None:
        QtGui.QShortcut(QtGui.QKeySequence(key), self).activated.connect(act)


def _color(color: Color) -> QtGui.QColor:
    return QtGui.QColor.fromRgbF(*color)


def _icon(outlines: list[Any], color: Color) -> QtGui.QIcon:
    picture = QtGui.QPixmap(64, 64)
    picture.fill(Qt.GlobalColor.transparent)
    with QtGui.QPainter(picture) as painter:
        painter.setRenderHint(QtGui.QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(_color(color))
        for numbers in outlines:
            painter.drawPolygon(
                [QtCore.QPointF(4 * x, 4 * y) for x, y in zip(numbers[::2], numbers[1::2], strict=True)]
            )
    return QtGui.QIcon(picture)


def request_opengl() -> None:
    """Call it before the QApplication exists."""
    wanted = QtGui.QSurfaceFormat()
    wanted.setVersion(3, 3)
    wanted.setProfile(QtGui.QSurfaceFormat.OpenGLContextProfile.CoreProfile)
    QtGui.QSurfaceFormat.setDefaultFormat(wanted)


def _on_start_message(kind: QtCore.QtMsgType, context: Any, text: str) -> None:
    """Where Qt finds no way to a display, it aborts after several screens of detail."""
    if kind == QtCore.QtMsgType.QtFatalMsg:
        print(f"Error: {NO_PLATFORM}", file=sys.stderr, flush=True)
        os._exit(1)


def show(viewer: Viewer) -> None:
    """Open the window, and return when it is closed."""
    if sys.platform == "linux" and not any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    ):
        raise SetupError(NO_DISPLAY)
    viewer.advance(0)  # the simulator loads while Qt does
    request_opengl()
    QtCore.qInstallMessageHandler(_on_start_message)
    application = QtWidgets.QApplication(["beliefscope"])
    probe = QtGui.QOpenGLContext()
    if not probe.create() or (probe.format().majorVersion(), probe.format().minorVersion()) < (3, 3):
        raise SetupError(NO_OPENGL)
    QtCore.qInstallMessageHandler(None)

    window = Window(viewer)
    window.resize(QtCore.QSize(1600, 944).boundedTo(application.primaryScreen().availableSize() * 0.92))
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, lambda *_: window.close())
    window.show()
    application.exec()
