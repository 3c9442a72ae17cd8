"""The window's questions. Each asks, then tells the viewer."""

import html
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPushButton,
    QWidget,
)

from beliefscope.app.viewer import Viewer, facts
from beliefscope.app.viewer.track import Track
from beliefscope.app.window.look import plain_label
from beliefscope.app.window.panels import choices, number
from beliefscope.errors import InputError
from beliefscope.files import check_output
from beliefscope.render.export import MAX_FPS, MOVIES, STILLS
from beliefscope.sim.scenario import PolicyInput
from beliefscope.worlds import part

Button = QMessageBox.StandardButton
SOURCES = "Recordings and scenarios (*.mcap *.yaml *.yml);;All files (*)"
GESTURES = {
    "Mouse": {
        "Pan": "Drag a pane",
        "Zoom": "Wheel",
        "Read values": "Hover",
        "Inspect a particle or an agent": "Click it",
        "Maximise a pane": "Double-click it",
        "Choose a view or charts": "Right-click a pane",
        "Seek": "Click a chart or the timeline",
        "Set a range": "Shift-drag the timeline",
    },
    "Driving": {"Steer": "Arrows, or W A S D", "Go slowly": "Shift", "Stay put, on a grid": "Enter"},
}


def ask(parent: QWidget, question: str, detail: str, buttons: Button, default: Button) -> Button:
    box = QMessageBox(QMessageBox.Icon.NoIcon, "beliefscope", f"{question}\n\n{detail}", buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    return Button(box.exec())


def may_write(parent: QWidget, path: Path) -> bool:
    question = f"{path.name} already exists.", "Replace it?"
    return (
        not path.exists() or ask(parent, *question, Button.Yes | Button.Cancel, Button.Cancel) == Button.Yes
    )


def _folder(viewer: Viewer) -> Path:
    return Path(viewer.preferences.recent[0]).parent if viewer.preferences.recent else Path.cwd()


def _stem(track: Track) -> str:
    header = track.run.header
    name = Path(header.scenario.name).name + f" seed {header.seed} {header.origin}" * header.simulated
    return "-".join("".join(c if c.isalnum() else " " for c in name).split())


def open_files(parent: QWidget, viewer: Viewer, add: bool) -> None:
    title = "Compare with" if add else "Open"
    if paths := QFileDialog.getOpenFileNames(parent, title, str(_folder(viewer)), SOURCES)[0]:
        viewer.tracks.open(paths, replacing=[] if add else None)


def open_folder(parent: QWidget, viewer: Viewer) -> None:
    if path := QFileDialog.getExistingDirectory(parent, "Open a config folder", str(_folder(viewer))):
        viewer.tracks.open([path])


def _recording_path(parent: QWidget, track: Track) -> Path | None:
    dialog = QFileDialog(parent, "Save the run", f"{_stem(track)}.mcap", "Recordings (*.mcap)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # the name is not final until it has its ending
    if not dialog.exec():
        return None
    path = Path(dialog.selectedFiles()[0])
    path = path if path.suffix.lower() == ".mcap" else path.with_name(f"{path.name}.mcap")
    return path if may_write(parent, path) else None


def save(parent: QWidget, viewer: Viewer) -> None:
    viewer.tracks.stop_driving()
    if viewer.tracks.current and (path := _recording_path(parent, viewer.tracks.current)):
        viewer.tracks.check_unopened(path, viewer.tracks.current)
        viewer.outputs.save(viewer.tracks.current, path)


def may_discard(parent: QWidget, viewer: Viewer, track: Track) -> bool:
    question = (
        f"Save your drive of {track.run.name}?",
        f"Its {track.run.decisions} decisions are not in any file.",
    )
    answer = ask(parent, *question, Button.Save | Button.Discard | Button.Cancel, Button.Save)
    if answer == Button.Save and (path := _recording_path(parent, track)):
        viewer.tracks.check_unopened(path, track)
        viewer.outputs.save_now(track, path)
    return answer == Button.Discard or track.saved


class Form(QDialog):
    """Rows of fields. It stays open, and says why, if what it asks for is refused."""

    def __init__(self, parent: QWidget, title: str, note: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(600)
        self.rows, self.problem, heading = QFormLayout(self), plain_label(), plain_label(note)
        for label in (self.problem, heading):
            label.setWordWrap(True)
        self.rows.addRow(heading)

    def offer(self, verb: str) -> None:
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self._try)
        buttons.rejected.connect(self.reject)
        self.rows.addRow(self.problem)
        self.rows.addRow(buttons)
        self.open()

    def act(self) -> bool:
        """Returns whether the dialog is done."""
        raise NotImplementedError

    def _try(self) -> None:
        try:
            if self.act():
                self.accept()
        except InputError as error:
            self.problem.setText(str(error))


class BranchForm(Form):
    UNCHANGED = "what the policy chooses"

    def __init__(self, parent: QWidget, viewer: Viewer, track: Track) -> None:
        viewer.playhead.playing, run = False, track.run
        step, header, settings = viewer.tracks.branching_step(), run.header, run.scenario.settings
        then = (
            f" From there it took {run[step + 1].row.action_name.replace('_', ' ')}."
            if step < run.decisions
            else ""
        )
        super().__init__(parent, "Branch", f"Leave {run.name} at decision {step}, in a new run.{then}")
        self._viewer, self._policies = viewer, facts.policies(track)
        names = [
            name.replace("_", " ") for name in part("app.viewer", run.scenario.world).action_names(settings)
        ]
        self.action = choices([self.UNCHANGED, *names], self.UNCHANGED)
        self.times = number(1, 1, settings.horizon, 1)
        self.times.setEnabled(False)
        self.action.currentIndexChanged.connect(lambda index: self.times.setEnabled(index > 0))
        self.policy = choices(
            list(self._policies),
            header.policy if header.policy in self._policies else settings.default_policy,
        )
        self.fed = choices(get_args(PolicyInput), header.policy_input)
        for label, field in (
            ("First take", self.action),
            ("How many times", self.times),
            ("Then follow", self.policy),
            ("Fed from", self.fed),
        ):
            self.rows.addRow(label, field)
        self.offer("Branch")

    def act(self) -> bool:
        actions = (
            [self.action.currentText().replace(" ", "_")] * int(self.times.value()) * self.times.isEnabled()
        )
        self._viewer.tracks.branch(actions, self._policies[self.policy.currentText()], self.fed.currentText())
        return True


class ExportForm(Form):
    def __init__(
        self, parent: QWidget, viewer: Viewer, track: Track, movie: bool, window_size: tuple[int, int]
    ) -> None:
        viewer.tracks.stop_driving()
        playhead, self._viewer, self._kinds = viewer.playhead, viewer, MOVIES if movie else STILLS
        playhead.playing = False
        what = "decisions {} to {}".format(*playhead.range) if playhead.range else "the whole run"
        note = f"These panes, as a video of {what}." if movie else f"These panes, at {playhead.time:.2f} s."
        super().__init__(parent, "Export video" if movie else "Export picture", note)
        self.path = QLineEdit(str(Path.cwd() / f"{_stem(track)}.{self._kinds[0]}"))
        browse = QPushButton("Browse…")
        row = QHBoxLayout()
        browse.setAutoDefault(False)
        browse.clicked.connect(self._browse)
        row.addWidget(self.path, 1)
        row.addWidget(browse)
        self.kind = choices(self._kinds, self._kinds[0])
        self.kind.textActivated.connect(
            lambda kind: self.path.setText(f"{self._path().with_suffix('')}.{kind}")
        )
        self.path.textChanged.connect(lambda text: self.kind.setCurrentText(text.rpartition(".")[2].lower()))
        self.pixels = choices(
            ["1280x720", "1920x1080", "3840x2160", "{}x{}".format(*window_size)], "1920x1080"
        )
        self.pixels.setEditable(True)
        self.fps = number(30, 1, MAX_FPS, 1) if movie else None
        self.rows.addRow("File", row)
        self.rows.addRow("Format", self.kind)
        self.rows.addRow("Size", self.pixels)
        if self.fps:
            self.rows.addRow("Frames a second", self.fps)
            self.rows.addRow("Speed", plain_label(f"{playhead.speed:g}×, as it plays here"))
        self.offer("Export")

    def _path(self) -> Path:
        path = Path(self.path.text().strip() or "untitled").expanduser()
        return path if path.suffix or not path.name else path.with_suffix(f".{self.kind.currentText()}")

    def _browse(self) -> None:
        kinds = " ".join(f"*.{kind}" for kind in self._kinds)
        quiet = QFileDialog.Option.DontConfirmOverwrite
        if path := QFileDialog.getSaveFileName(self, "Export to", self.path.text(), kinds, options=quiet)[0]:
            self.path.setText(path)

    def act(self) -> bool:
        path = self._path()
        check_output(path, force=True)
        if not may_write(self, path):
            return False
        timing = {"fps": self.fps.value(), "speed": self._viewer.playhead.speed} if self.fps else {}
        self._viewer.export(path, size=self.pixels.currentText(), force=path.exists(), **timing)
        return True


def shortcuts(parent: QWidget, menus: dict[str, list[QAction]]) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    sections = {
        title.replace("&", ""): {
            action.text().replace("&", "").rstrip("…"): action.shortcut().toString(native)
            for action in actions
            if not action.shortcut().isEmpty()
        }
        for title, actions in menus.items()
    }
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys and mouse")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    tables = [
        f"<tr><th align=left colspan=2>{title}</th></tr>"
        + "".join(
            f"<tr><td>{html.escape(what)}</td><td style='padding-left: 16px'>{html.escape(key)}</td></tr>"
            for what, key in rows.items()
        )
        + "<tr><td></td></tr>"
        for title, rows in (sections | GESTURES).items()
    ]
    row = QHBoxLayout(dialog)
    row.setContentsMargins(20, 16, 20, 4)
    row.setSpacing(32)
    for column in (tables[:2], tables[2:5], tables[5:]):
        row.addWidget(
            QLabel(f"<table cellspacing=3>{''.join(column)}</table>"), alignment=Qt.AlignmentFlag.AlignTop
        )
    dialog.show()


def about(parent: QWidget) -> None:
    summary = "A debugger for agents that act under uncertainty."
    ask(parent, f"beliefscope {version('beliefscope')}", summary, Button.Close, Button.Close)
