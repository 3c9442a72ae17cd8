"""The panel that asks what the supervisor would have done at another threshold."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QPushButton, QSlider, QVBoxLayout, QWidget

from beliefscope.app.viewer import Viewer
from beliefscope.app.window.look import plain_label

STEPS = 200


class WhatIfPanel(QWidget):
    def __init__(self, viewer: Viewer, parent: QWidget) -> None:
        super().__init__(parent)  # or showing it before it is laid out would open a window
        self._viewer, self.heading, self.verdict = viewer, plain_label(name="heading"), plain_label()
        self.slider, self.branch = QSlider(Qt.Orientation.Horizontal), QPushButton()
        self.slider.setRange(0, STEPS)
        self.slider.setAccessibleName("Supervisor threshold")
        self.slider.valueChanged.connect(self._move)
        self.branch.clicked.connect(self._branch)
        self.verdict.setWordWrap(True)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 6)
        for widget in (self.heading, self.slider, self.verdict, self.branch):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            column.addWidget(widget)
        viewer.subscribe(self._show)

    def _move(self, value: int) -> None:
        with self._viewer.changing():
            self._viewer.what_if.ask(value / STEPS)

    def _branch(self) -> None:
        with self._viewer.changing():
            self._viewer.what_if.branch()

    def _show(self) -> None:
        asked = self._viewer.what_if
        self.setHidden(asked.run is None)
        if asked.run:
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(asked.threshold * STEPS))
            self.heading.setText(f"Supervisor threshold: {asked.threshold:g}")
            self.verdict.setText(asked.sentence)
            self.branch.setHidden(not (asked.changes and asked.run.header.simulated))
            self.branch.setText(f"Branch at step {asked.changes[0].step}" if asked.changes else "")
