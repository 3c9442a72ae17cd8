"""The list of a fuzzing run's bugs."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QListWidget, QWidget

from beliefscope.app.viewer import Viewer


class BugsPanel(QListWidget):
    def __init__(self, viewer: Viewer, parent: QWidget) -> None:
        super().__init__(parent)
        self._viewer, self._listed = viewer, object()
        self.setAccessibleName("Bugs")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.currentRowChanged.connect(self._choose)
        viewer.subscribe(self._show)

    def _choose(self, row: int) -> None:
        with self._viewer.changing():
            self._viewer.tracks.choose_bug(max(0, row))

    def _show(self) -> None:
        survey = self._viewer.tracks.survey
        self.setHidden(survey is None)
        with QSignalBlocker(self):
            if survey and survey is not self._listed:
                self._listed = survey
                self.clear()
                self.addItems(
                    [
                        "All bugs, on the map",
                        *(f"{n}  {bug.group}" for n, bug in enumerate(survey.examples, 1)),
                    ]
                )
                self.setFixedHeight(10 + min(10, self.count()) * self.sizeHintForRow(0))
            self.setCurrentRow(self._viewer.tracks.bug)
