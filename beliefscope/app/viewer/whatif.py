"""The threshold that the user is trying on the current run, and what it would have changed."""

from beliefscope.app.viewer.tracks import Tracks
from beliefscope.episodes.recording import Run
from beliefscope.episodes.review import Change, summary, what_if
from beliefscope.render.readings import Moment


class WhatIf:
    def __init__(self, tracks: Tracks) -> None:
        self._tracks = tracks
        self._asked: tuple[Run | None, float] = None, 0
        self._found: tuple[object, list[Change]] = None, []

    @property
    def run(self) -> Run | None:
        track = self._tracks.current
        return track.run if track and track.run.supervised and not self._tracks.hand else None

    @property
    def threshold(self) -> float:
        run, threshold = self._asked
        if run and run is self.run:
            return threshold
        ruling = self.run and self.run.ruling(-2)
        return ruling.rules.threshold if ruling else 0

    def ask(self, threshold: float) -> None:
        self._asked = self.run, threshold

    @property
    def changes(self) -> list[Change]:
        run, threshold = self._asked
        if not run or run is not self.run:
            return []
        if self._found[0] != (key := (run, len(run), threshold)):
            self._found = key, what_if(run, threshold=threshold)
        return self._found[1]

    @property
    def sentence(self) -> str:
        if not self.run or self._asked[0] is not self.run:
            return "Move it to see which decisions would change."
        return summary(self.run, self.changes)

    @property
    def moments(self) -> list[Moment]:
        if not (self.run and self.changes):
            return []
        times, lane, first = self.run.times, self._tracks.index, self.changes[0].step
        found = [
            Moment(
                times[step],
                times[step],
                f"would be {'vetoed' if after.vetoed else 'accepted'}",
                "observation",
                lane,
            )
            for step, _, after in self.changes
        ]
        unknown = Moment(
            times[first], times[-1], "from here the trajectory is unknown", "soft_ink", lane, True
        )
        return found + [unknown] * self.run.header.simulated

    def branch(self) -> None:
        self._tracks.branch_supervised(self.changes[0].step, self.threshold)
