"""The side panels: the runs, the scenario, and the step at the cursor."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QHeaderView,
    QListWidget,
    QListWidgetItem,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from beliefscope.app.viewer import Viewer, facts
from beliefscope.app.window.look import icon, qcolor
from beliefscope.episodes.comparison import LETTERS
from beliefscope.render.frames import can_overlay
from beliefscope.render.style import THEMES

MARGINS = 2, 2, 0, 6


def choices(options: Sequence[str], chosen: str) -> QComboBox:
    box = QComboBox()
    box.addItems([*dict.fromkeys([*options, chosen])])
    box.setCurrentText(chosen)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(9)
    return box


def number(value: float, low: float, high: float, step: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(0 if step >= 1 else 3)
    box.setRange(low, high)
    box.setSingleStep(step)
    box.setValue(value)
    box.setKeyboardTracking(False)  # half a number must not start a run
    return box


class ScenarioPanel(QWidget):
    """Any change simulates the current run again."""

    def __init__(self, viewer: Viewer, home: QWidget) -> None:
        super().__init__()
        self._viewer, self._home = viewer, home
        self._form = QFormLayout(self)
        self._form.setContentsMargins(*MARGINS)
        self._form.setVerticalSpacing(4)
        self.fields: dict[str, Any] = {}
        self._built: object = None
        self._values: object = None
        viewer.subscribe(self._show)

    def _show(self) -> None:
        viewer, track = self._viewer, self._viewer.tracks.current
        self.setEnabled(viewer.tracks.hand is None)
        if viewer.tracks.coming or self._values == (track,):
            return
        self._values, rows = (track,), facts.settings(track)
        shape = [(key, row.label, row.options) for key, row in rows.items()]
        if shape != self._built:
            self._built = shape
            self._build(rows)
        for key, row in rows.items():
            field = self.fields[key]
            with QSignalBlocker(field):
                field.setCurrentText(row.value) if row.options else field.setValue(row.value)

    def _build(self, rows: dict[str, facts.Setting]) -> None:
        while self._form.rowCount():
            taken: Any = self._form.takeRow(0)
            for item in (taken.labelItem, taken.fieldItem):
                item.widget().hide()
                item.widget().deleteLater()  # it may be the one whose signal led here
        self.fields = {}
        for key, row in rows.items():
            field: Any
            if row.options:
                field = choices(row.options, row.value)
                field.textActivated.connect(partial(self._change, key))
                field.activated.connect(lambda _: self._home.setFocus())
            else:
                field = number(row.value, *row.limits)
                field.setSpecialValueText(row.zero)
                field.valueChanged.connect(partial(self._change, key))
                field.lineEdit().returnPressed.connect(self._home.setFocus)
            field.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.fields[key] = field
            self._form.addRow(row.label, field)

    def _change(self, key: str, value: Any) -> None:
        self._values = None  # if the change is refused, the field goes back
        with self._viewer.changing():
            facts.change(self._viewer, key, value)


class RunsPanel(QWidget):
    def __init__(self, viewer: Viewer, actions: dict[str, Any]) -> None:
        super().__init__()
        self._viewer, self.list, self.overlay = viewer, QListWidget(), QCheckBox("Overlay")
        self.remove = QPushButton("Close run")
        self._state: object = None
        self.list.currentRowChanged.connect(self._select)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.overlay.clicked.connect(actions["overlay"].trigger)
        self.remove.clicked.connect(actions["close"].trigger)
        column, row = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(*MARGINS)
        column.addWidget(self.list)
        column.addLayout(row)
        row.addWidget(self.overlay, 1)
        row.addWidget(self.remove)
        for widget in (self.list, self.overlay, self.remove):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        viewer.subscribe(self._show)

    def _select(self, row: int) -> None:
        with self._viewer.changing():
            self._viewer.tracks.index = max(0, row)

    def _show(self) -> None:
        viewer = self._viewer
        names = [(track.run.name, track.run.header.origin, track.precious) for track in viewer.tracks.all]
        self.setEnabled(viewer.tracks.hand is None)
        self.overlay.setChecked(viewer.layout.overlay)
        if self._state != (state := (list(viewer.tracks.all), names, viewer.tracks.index, viewer.theme)):
            self._state = state
            self.overlay.setEnabled(can_overlay(viewer.runs))
            self.overlay.setToolTip("" if self.overlay.isEnabled() else "These runs are on different maps.")
            with QSignalBlocker(self.list):
                self.list.clear()
                for n, (name, origin, unsaved) in enumerate(names):
                    text = ", ".join(filter(None, (f"{LETTERS[n]}  {name}{'*' * unsaved}", origin)))
                    self.list.addItem(QListWidgetItem(icon("dot", THEMES[viewer.theme].runs[n]), text))
                self.list.setCurrentRow(viewer.tracks.index)
            self.list.setFixedHeight(10 + len(names) * max(1, self.list.sizeHintForRow(0)))
            self.setFixedHeight(self.sizeHint().height())


class StepPanel(QTreeWidget):
    """What was picked, and the action, reward and observation of the step at the cursor."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self.sections: dict[str, dict[str, str]] = {}
        self._state: object = None
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        viewer.subscribe(self._show)

    def _show(self) -> None:
        viewer, track = self._viewer, self._viewer.tracks.current
        step = track.run.step_at(viewer.playhead.time) if track else 0
        state = track, step, viewer.pointer.pick, viewer.blind, viewer.theme, len(viewer.runs)
        if state == self._state:
            return
        self._state, self.sections = state, facts.step(viewer)
        rows = [row for title, each in self.sections.items() for row in ((title, None), *each.items())]
        while self.topLevelItemCount() > len(rows):
            self.takeTopLevelItem(len(rows))
        theme, bold = THEMES[viewer.theme], self.font()
        bold.setWeight(bold.Weight.DemiBold)
        for n, (name, value) in enumerate(rows):  # in place, which keeps the scroll position
            item, heading = self.topLevelItem(n) or QTreeWidgetItem(self), value is None
            item.setText(0, name)
            item.setText(1, value or "")
            if item.data(0, Qt.ItemDataRole.UserRole) != (role := f"{heading} {viewer.theme}"):
                item.setData(0, Qt.ItemDataRole.UserRole, role)
                item.setFirstColumnSpanned(heading)
                item.setFont(0, bold if heading else self.font())
                item.setForeground(0, qcolor(theme.ink if heading else theme.soft_ink))
                item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
