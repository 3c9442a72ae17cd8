"""The window. Its widgets only observe the Viewer."""

import os
import signal
import sys
from typing import Any

from beliefscope.app.viewer import Viewer
from beliefscope.app.viewer.messages import explain
from beliefscope.errors import SetupError
from beliefscope.render.pipeline import NO_OPENGL

try:
    from PySide6 import QtCore, QtGui, QtWidgets

    from beliefscope.app.window.main import Window
except ImportError as error:
    raise SetupError(f"Qt cannot load ({error}). {NO_OPENGL}") from error

NO_DISPLAY = "There is no display to open a window on. `beliefscope export SOURCE -o run.mp4` needs none."
NO_PLATFORM = (
    "Qt cannot open a window on this display. If the display works, on Debian or Ubuntu: "
    "sudo apt-get install libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0"
)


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
    request_opengl()
    QtCore.qInstallMessageHandler(_on_start_message)
    application = QtWidgets.QApplication(["beliefscope"])
    probe = QtGui.QOpenGLContext()
    if not probe.create() or (probe.format().majorVersion(), probe.format().minorVersion()) < (3, 3):
        raise SetupError(NO_OPENGL)
    QtCore.qInstallMessageHandler(None)

    window = Window(viewer)

    def report(kind: Any, error: BaseException, traceback: Any) -> None:
        """Qt hands over what a widget raises. Showing it repaints, which may raise the same again."""
        if (message := explain(error)) != viewer.messages.error:
            viewer.messages.error = message
            QtCore.QTimer.singleShot(0, viewer.notify)

    sys.excepthook = report
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, lambda *_: window.close())
    window.show()
    application.exec()
