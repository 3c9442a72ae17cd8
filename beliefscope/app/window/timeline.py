"""The transport buttons and the timeline."""

import html

from PySide6.QtCore import QPointF, QRect, QRectF, QSignalBlocker, Qt
from PySide6.QtGui import QAction, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QToolButton, QToolTip, QWidget

from beliefscope.app.viewer import Viewer
from beliefscope.app.viewer.playhead import SPEEDS
from beliefscope.app.window.look import icon, plain_label, qcolor
from beliefscope.render.readings import Moment
from beliefscope.render.style import THEMES, faded

MARGIN, GRAB = 9, 6  # points
TRACK = 9  # from the bottom to the middle of the track. Marks stand above it, in a lane for each run.


class Timeline(QWidget):
    """Click or drag to seek. With Shift or the right button, drag out a range."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer, self._playhead = viewer, viewer.playhead
        self.setAccessibleName("Timeline")
        self.setMouseTracking(True)
        self.setMinimumWidth(160)
        self.held = False
        self._anchor: int | None = None  # the fixed end of a range that is being dragged
        self._state: object = None
        self._cursor = 0
        viewer.subscribe(self._show)

    def x_of(self, time: float) -> float:
        return MARGIN + (self.width() - 2 * MARGIN) * time / (self._playhead.duration or 1)

    def _step_at(self, x: float) -> int:
        return self._playhead.nearest_step(
            (x - MARGIN) / (self.width() - 2 * MARGIN) * self._playhead.duration
        )

    def _show(self) -> None:
        viewer, playhead = self._viewer, self._playhead
        state = viewer.theme, viewer.moments, playhead.duration, playhead.range, playhead.looping
        before, self._cursor = self._cursor, round(self.x_of(playhead.time))
        if state != self._state:
            self._state = state
            self.setFixedHeight(max(38, 18 + 15 * len(viewer.runs)))
            self.update()
        elif before != self._cursor:
            self.update(
                QRect(min(before, self._cursor) - 9, 0, abs(before - self._cursor) + 18, self.height())
            )

    def _place(self, moment: Moment) -> QPointF:
        lanes = len(self._viewer.runs)
        pitch = (self.height() - TRACK - 9) / lanes
        lane = lanes / 2 if moment.run is None else moment.run + (0.82 if moment.finding else 0.3)
        return QPointF(self.x_of(moment.start), 1 + pitch * lane)

    def _near(self, at: QPointF) -> list[Moment]:
        reach = GRAB if at.y() < self.height() - TRACK - 5 else -1
        near = [
            m
            for m in self._viewer.moments
            if self.x_of(m.start) - reach <= at.x() <= self.x_of(m.end) + reach
        ]
        return sorted(near, key=lambda m: (self._place(m) - at).manhattanLength()) if reach > 0 else []

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, playhead, y = THEMES[self._viewer.theme], self._playhead, self.height() - TRACK
        left, right = event.rect().left() - GRAB, event.rect().right() + GRAB
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)

            def bar(
                x0: float, x1: float, top: float, height: float, color: tuple[float, float, float, float]
            ) -> None:
                painter.setBrush(qcolor(color))
                painter.drawRoundedRect(QRectF(x0, top, x1 - x0, height), 2, 2)

            if playhead.range:
                start, end = (self.x_of(playhead.time_of(step)) for step in playhead.range)
                bar(start, end, 0, self.height(), faded(theme.soft_ink, 0.3 if playhead.looping else 0.14))
            x = round(self.x_of(playhead.time))
            bar(MARGIN, self.width() - MARGIN, y - 2, 4, theme.rule)
            bar(MARGIN, x, y - 2, 4, theme.soft_ink)
            lanes = len(self._viewer.runs)
            for n in range(lanes if lanes > 1 else 0):  # whose lane is whose
                bar(0, 3, 1 + n * (y - 9) / lanes, (y - 9) / lanes - 2, theme.runs[n])
            for moment in self._viewer.moments:
                at, color, end = self._place(moment), getattr(theme, moment.hue), self.x_of(moment.end)
                if end < left or at.x() > right:
                    continue
                if moment.run is None:
                    bar(at.x() - 1, at.x() + 1, 0, self.height(), color)
                elif moment.end > moment.start or moment.finding:
                    bar(at.x(), max(end, at.x() + 4), at.y() - 2, 4, color)
                else:
                    painter.setBrush(qcolor(color))
                    painter.drawPolygon([at + QPointF(*d) for d in ((0, -5), (4.5, 0), (0, 5), (-4.5, 0))])
            painter.setBrush(qcolor(theme.ink))
            painter.drawEllipse(QPointF(x, y), 6.5, 6.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        ranging = (
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            or event.button() == Qt.MouseButton.RightButton
        )
        self.held, self._anchor = True, self._step_at(event.position().x()) if ranging else None
        if not ranging and (near := self._near(event.position())):
            with self._viewer.changing():
                self._viewer.go_to(near[0])
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step = self._step_at(event.position().x())
        if not self.held:
            lines = [f"{m.start:.1f} s: {m.label}" for m in self._near(event.position())[:4]]
            QToolTip.showText(
                event.globalPosition().toPoint(),
                "".join(f"<p>{html.escape(line)}</p>" for line in lines),
                self,
            )
            return
        with self._viewer.changing():
            if self._anchor is None:
                self._playhead.seek(step)
            else:
                self._playhead.set_range(self._anchor, step)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.held = False


class Transport(QWidget):
    def __init__(self, viewer: Viewer, actions: dict[str, QAction]) -> None:
        super().__init__()
        self._viewer = viewer
        self.timeline = Timeline(viewer)
        self.clock = plain_label()
        self.speed = QComboBox()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.buttons: dict[str, QToolButton] = {}
        self._icons: object = None
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 0, 10, 2)
        row.setSpacing(4)
        for name in ("earlier", "back", "play", "forward", "later", "loop"):
            button = self.buttons[name] = QToolButton()
            action, text = actions[name], actions[name].text().replace("&", "")
            button.setToolTip(f"{text} ({action.shortcut().toString()})")
            button.setAccessibleName(text)
            button.setCheckable(action.isCheckable())
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(action.trigger)
            row.addWidget(button)
        self.speed.addItems([f"{speed:g}×" for speed in SPEEDS])
        self.speed.setToolTip("Speed (− and +)")
        self.speed.setAccessibleName("Speed")
        self.speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.speed.currentIndexChanged.connect(self._set_speed)
        self.clock.setFixedWidth(104)
        self.clock.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        row.addWidget(self.speed)
        row.addSpacing(4)
        row.addWidget(self.timeline, 1)
        row.addWidget(self.clock)
        viewer.subscribe(self._show)

    def _set_speed(self, index: int) -> None:
        with self._viewer.changing():
            self._viewer.playhead.speed = SPEEDS[index]

    def _show(self) -> None:
        playhead, theme = self._viewer.playhead, THEMES[self._viewer.theme]
        self.clock.setText(f"{playhead.time:.1f} / {playhead.duration:.1f} s")
        self.buttons["loop"].setChecked(playhead.looping)
        with QSignalBlocker(self.speed):
            self.speed.setCurrentIndex(SPEEDS.index(playhead.speed))
        if self._icons != (theme, playhead.playing):
            self._icons = theme, playhead.playing
            for name, button in self.buttons.items():
                button.setIcon(icon("pause" if name == "play" and playhead.playing else name, theme.ink))
