"""The frame, drawn by the same pipeline as an export, and the mouse and keys on it."""

from fractions import Fraction

from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QHBoxLayout, QToolButton, QWidget

from beliefscope.app.viewer import Viewer
from beliefscope.app.window.look import icon
from beliefscope.app.window.menus import pane_menu
from beliefscope.render.pipeline import Pipeline
from beliefscope.render.readings import Point
from beliefscope.render.style import MAX_SIDE, THEMES, Style, style_for

Key = Qt.Key
CONTROLS = {
    **dict.fromkeys((Key.Key_Up, Key.Key_W), "up"),
    **dict.fromkeys((Key.Key_Down, Key.Key_S), "down"),
    **dict.fromkeys((Key.Key_Left, Key.Key_A), "left"),
    **dict.fromkeys((Key.Key_Right, Key.Key_D), "right"),
    **dict.fromkeys((Key.Key_Return, Key.Key_Enter), "stay"),
    Key.Key_Shift: "gently",
}
DRAG = 4  # points that the mouse must move for a click to become a drag


class Canvas(QOpenGLWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer = viewer
        self.setMaximumSize(MAX_SIDE // 2, MAX_SIDE // 2)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Panes")
        self._held: QPointF | None = None  # where the button went down
        self._last, self._dragged = QPointF(), False
        self.bar = PaneBar(self)
        # Panes may have moved.
        self.frameSwapped.connect(lambda: self.bar.follow() if self.bar.isVisible() else None)
        viewer.subscribe(self.update)

    @property
    def look(self) -> Style:
        density = self.devicePixelRatioF()
        return style_for((self.size() * density).toTuple(), self.viewer.theme, density=density)

    def to_layout(self, at: QPointF) -> Point:
        scale = self.devicePixelRatioF() / self.look.scale
        return at.x() * scale, at.y() * scale

    def from_layout(self, at: Point) -> QPoint:
        return (QPointF(*at) * self.look.scale / self.devicePixelRatioF()).toPoint()

    def initializeGL(self) -> None:
        self._pipeline = Pipeline.attach(lambda name: int(self.context().getProcAddress(name.encode()) or 0))

    def paintGL(self) -> None:
        self._pipeline.draw(self.viewer.scene(self.look), self.look)
        self._pipeline.present(self.defaultFramebufferObject())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            self._held, self._last, self._dragged = event.position(), event.position(), False
            with self.viewer.changing():
                self._seek(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer, at = self.viewer.pointer, event.position()
        with self.viewer.changing():
            pointer.at = self.to_layout(at)
            if self._held is not None and (self._dragged or (at - self._held).manhattanLength() > DRAG):
                if not self._seek(at):
                    pointer.at = None
                    pointer.pan(self.to_layout(self._held), self.to_layout(at - self._last))
                self._last, self._dragged = at, True
        self.bar.follow()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        pointer, at = self.viewer.pointer, self.to_layout(event.position())
        if self._held is not None and not self._dragged and pointer.chart_time(at) is None:
            with self.viewer.changing():
                self.viewer.click(at, self.look)
        self._held = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if slot := self.viewer.pointer.slot(self.to_layout(event.position())):
            with self.viewer.changing():
                self.viewer.panes.maximise(slot.pane)
            self.bar.hide()

    def wheelEvent(self, event: QWheelEvent) -> None:
        with self.viewer.changing():
            self.viewer.pointer.zoom(self.to_layout(event.position()), 1.25 ** (event.angleDelta().y() / 120))

    def leaveEvent(self, event: QEvent) -> None:
        with self.viewer.changing():
            self.viewer.pointer.at = None
        self.bar.hide()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if slot := self.viewer.pointer.slot(self.to_layout(QPointF(event.pos()))):
            pane_menu(self, self.viewer, slot.pane).popup(event.globalPos())

    def _seek(self, at: QPointF) -> bool:
        """If the button went down on a chart."""
        playhead = self.viewer.playhead
        time = self.viewer.pointer.chart_time(self.to_layout(at), self.to_layout(self._held or at))
        if time is not None:
            playhead.playing = False
            playhead.seek(playhead.nearest_step(time))
        return time is not None

    def event(self, event: QEvent) -> bool:
        """While driving, the steering keys are not shortcuts."""
        hand = self.viewer.tracks.hand if isinstance(event, QKeyEvent) else None
        if not (hand and isinstance(event, QKeyEvent) and event.key() in CONTROLS):
            return super().event(event)
        if event.type() == QEvent.Type.KeyRelease:
            if not event.isAutoRepeat():
                hand.release(CONTROLS[Key(event.key())])
        elif event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier):
            return super().event(event)
        elif event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            hand.press(CONTROLS[Key(event.key())])
        event.accept()
        return True

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self.viewer.tracks.hand:  # a key that is let go elsewhere would stay down
            self.viewer.tracks.hand.release()


class Mount(QWidget):
    """Keeps the canvas on whole pixels. At a scale such as 1.5, Qt would otherwise resample it."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        canvas.setParent(self)
        self.setMinimumSize(560, 320)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.DevicePixelRatioChange):
            n = Fraction(self.devicePixelRatioF()).limit_denominator(8).denominator
            corner = self.mapTo(self.window(), QPoint())
            x, y = -corner.x() % n, -corner.y() % n
            self._canvas.setGeometry(x, y, (self.width() - x) // n * n, (self.height() - y) // n * n)
        return super().event(event)


class PaneBar(QWidget):
    """Two buttons in the corner of the pane that the mouse is over."""

    def __init__(self, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._canvas, self._viewer, self._pane = canvas, canvas.viewer, 0
        self.choose, self.maximise = QToolButton(), QToolButton()
        self.choose.clicked.connect(self._choose)
        self.maximise.clicked.connect(self._maximise)
        self.maximise.setToolTip("Maximise or restore (M, or double-click)")
        self.maximise.setAccessibleName("Maximise or restore")
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(0)
        for button in (self.choose, self.maximise):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.setStyleSheet("padding: 1px 5px; min-height: 20px; border-radius: 0")
            row.addWidget(button)
        self.hide()

    def follow(self) -> None:
        viewer = self._viewer
        slot, layout = viewer.pointer.slot(viewer.pointer.at), viewer.panes.layout
        self.setVisible(slot is not None)
        if slot and slot.pane < len(layout.views):
            self._pane = slot.pane
            self.choose.setText("Charts ▾" if layout.views[slot.pane] == "charts" else "View ▾")
            self.maximise.setIcon(
                icon("maximise" if layout.only is None else "restore", THEMES[viewer.theme].ink)
            )
            self.adjustSize()
            self.move(
                self._canvas.from_layout((slot.box.right - 10, slot.box.y + 11)) - QPoint(self.width(), 0)
            )

    def _choose(self) -> None:
        corner = self.choose.mapToGlobal(self.choose.rect().bottomLeft())
        pane_menu(self._canvas, self._viewer, self._pane).popup(corner)

    def _maximise(self) -> None:
        with self._viewer.changing():
            self._viewer.panes.maximise(self._pane)
        self.hide()
