"""The main window: it lays the widgets out, and lets time pass."""

import time
from functools import partial

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QMainWindow,
    QProgressBar,
    QScrollArea,
    QSizePolicy,
    QSplitter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from beliefscope.app.viewer import Viewer, facts
from beliefscope.app.window import dialogs, menus
from beliefscope.app.window.bugs import BugsPanel
from beliefscope.app.window.canvas import Canvas, Mount
from beliefscope.app.window.commands import menu_bar
from beliefscope.app.window.look import apply_theme, plain_label
from beliefscope.app.window.panels import RunsPanel, ScenarioPanel, StepPanel
from beliefscope.app.window.timeline import Transport
from beliefscope.app.window.whatif import WhatIfPanel

TICK = 16  # ms


class Window(QMainWindow):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.viewer, self._theme, self._hand = viewer, viewer.theme, viewer.tracks.hand
        viewer.tracks.may_discard = partial(dialogs.may_discard, self, viewer)
        self.setStyleSheet(apply_theme(viewer.theme))
        self.setAcceptDrops(True)
        self.canvas, self.panels = Canvas(viewer), QScrollArea()
        self._menus = {
            title: menus.fill(self.menuBar().addMenu(title), viewer, entries)
            for title, entries in menu_bar(self).items()
        }
        self._commands = [pair for pairs in self._menus.values() for pair in pairs]
        named = {command.name: action for action, command in self._commands}
        self.transport = Transport(viewer, named)
        self._build_panels(named)
        self._build_centre()
        self._build_status()

        kept = viewer.preferences
        self.resize(QSize(1720, 960).boundedTo(self.screen().availableSize() * 0.92))
        self.restoreGeometry(QByteArray.fromHex(kept.geometry.encode()))
        self._splitter.setSizes([max(1, self.width() - kept.panel_width), kept.panel_width])
        self.panels.setHidden(not kept.panels)
        self.canvas.setFocus()

        self._last_tick, self.timer = time.monotonic(), QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self.timer.timeout.connect(self._tick)
        self.timer.start(TICK)
        viewer.subscribe(self._show)

    def _build_panels(self, named: dict[str, QAction]) -> None:
        self.runs, self.scenario = RunsPanel(self.viewer, named), ScenarioPanel(self.viewer, self.canvas)
        self.step = StepPanel(self.viewer)
        self._runs_heading = plain_label("Runs", "heading")
        inner = QWidget()
        self.step.setMinimumHeight(140)
        self.what_if = WhatIfPanel(self.viewer, inner)
        self.bugs = BugsPanel(self.viewer, inner)
        self.finding = plain_label(name="finding")
        self.finding.setWordWrap(True)
        column = QVBoxLayout(inner)
        column.setContentsMargins(0, 0, 10, 10)
        column.setSpacing(4)
        for widget in (
            self.bugs,
            self._runs_heading,
            self.runs,
            plain_label("Scenario", "heading"),
            self.scenario,
            self.what_if,
            self.finding,
            self.step,
        ):
            column.addWidget(widget, stretch=widget is self.step)
        self.panels.setWidget(inner)
        self.panels.setWidgetResizable(True)
        self.panels.setFrameShape(QFrame.Shape.NoFrame)
        self.panels.setMinimumWidth(260)
        self.panels.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def _build_centre(self) -> None:
        self.banner, self.error, self.dismiss = QFrame(), plain_label(name="error"), _button("Dismiss")
        self.banner.setObjectName("banner")
        self.error.setWordWrap(True)
        self.error.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.error.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.dismiss.clicked.connect(self._dismiss)
        row = QHBoxLayout(self.banner)
        row.addWidget(self.error, 1)
        row.addWidget(self.dismiss)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=2)
        self._splitter.addWidget(Mount(self.canvas))
        self._splitter.addWidget(self.panels)
        self._splitter.setStretchFactor(0, 1)
        self.setCentralWidget(centre := QWidget())
        page = QVBoxLayout(centre)
        page.setContentsMargins(0, 0, 0, 0)
        page.setSpacing(0)
        for widget in (self.banner, self._splitter, self.transport):
            page.addWidget(widget, stretch=widget is self._splitter)

    def _build_status(self) -> None:
        self.status = plain_label()
        self.task = plain_label()
        self.progress = QProgressBar()
        self.cancel = _button("Cancel")
        self.status.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.progress.setTextVisible(False)
        self.progress.setFixedWidth(160)
        self.cancel.clicked.connect(self._cancel)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.setContentsMargins(10, 0, 10, 0)
        bar.setFixedHeight(28)  # or the frame would jump as the button comes and goes
        bar.addWidget(self.status, 1)
        for widget in (self.task, self.progress, self.cancel):
            bar.addPermanentWidget(widget)

    def menu_actions(self) -> dict[str, list[QAction]]:
        return {title: [action for action, _ in pairs] for title, pairs in self._menus.items()}

    def toggle_panels(self) -> None:
        self.panels.setHidden(not self.panels.isHidden())

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the source would delete the file
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        paths = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        # A question now would hold up the other program.
        QTimer.singleShot(0, self, partial(self._open, paths))

    def _open(self, paths: list[str]) -> None:
        with self.viewer.changing():
            self.viewer.tracks.open(paths)

    def closeEvent(self, event: QCloseEvent) -> None:
        viewer, kept, buttons = self.viewer, self.viewer.preferences, dialogs.Button
        event.ignore()
        question = "A file is still being written.", "Stop that, and quit?"
        if (
            viewer.outputs.jobs
            and dialogs.ask(self, *question, buttons.Yes | buttons.Cancel, buttons.Cancel) != buttons.Yes
        ):
            return
        with viewer.changing():
            if viewer.close():
                self.timer.stop()
                event.accept()
                kept.geometry = bytes(self.saveGeometry().data()).hex()
                kept.panels = not self.panels.isHidden()
                kept.panel_width = self.panels.width() if kept.panels else kept.panel_width
                kept.save()

    def _dismiss(self) -> None:
        with self.viewer.changing():
            self.viewer.messages.error = ""

    def _cancel(self) -> None:
        with self.viewer.changing():
            self.viewer.cancel()

    def _tick(self) -> None:
        before, self._last_tick = self._last_tick, time.monotonic()
        self.viewer.advance(0 if self.transport.timeline.held else min(0.25, self._last_tick - before))

    def _show(self) -> None:
        viewer, job = self.viewer, self.viewer.job
        if self._theme != viewer.theme:
            self._theme = viewer.theme
            self.setStyleSheet(apply_theme(viewer.theme))
        if self._hand is not viewer.tracks.hand:
            self._hand = viewer.tracks.hand
            self.canvas.setFocus()
        names = [track.run.name for track in viewer.tracks.all]
        more = f" and {len(names) - 1} more" * (len(names) > 1)
        more += "*" * any(track.precious for track in viewer.tracks.all)
        self.setWindowTitle(f"{names[0]}{more} – beliefscope" if names else "beliefscope")
        for action, command in self._commands:
            menus.refresh(action, command)
        self.error.setText(viewer.messages.error)
        self.banner.setVisible(bool(viewer.messages.error))
        self.status.setText(viewer.tracks.hand.hint if viewer.tracks.hand else viewer.messages.notice)
        self.finding.setText(facts.findings(viewer))
        self.finding.setVisible(bool(self.finding.text()))
        self._runs_heading.setVisible(len(viewer.tracks.all) > 1)
        self.runs.setVisible(len(viewer.tracks.all) > 1)
        for widget in (self.task, self.progress, self.cancel):
            widget.setVisible(job is not None)
        if job:
            self.task.setText(job.title)
            self.progress.setMaximum(job.total)
            self.progress.setValue(job.done)


def _button(text: str) -> QToolButton:
    button = QToolButton()
    button.setText(text)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.setStyleSheet("padding: 1px 8px")
    return button
