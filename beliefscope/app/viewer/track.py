"""A run in the window, from before its first step until it is whole."""

from collections.abc import Callable
from typing import Any

from beliefscope.app.viewer.hand import Hand
from beliefscope.app.viewer.jobs import Job
from beliefscope.episodes.episode import Episode
from beliefscope.episodes.recording import Run

Made = Run | Episode


class Track:
    def __init__(
        self,
        make: Callable[[], Made],
        title: str,
        source: Any,
        options: dict[str, Any],
        first: int = 0,
        hand: Hand | None = None,
    ) -> None:
        """`make` is called on a worker's thread. The run shows once it has reached the step `first`."""
        self.source, self.options = source, options  # to simulate it again, with changes
        self.hand, self.saved, self.awaited = hand, False, False  # awaited: by a save or an export
        self.job, self.settled = Job(title, self._fill), False  # settled: the run will grow no more
        self._make, self.first = make, first
        self.opened: Run | None = None

    @property
    def run(self) -> Run:
        assert self.opened is not None
        return self.opened

    @property
    def driving(self) -> bool:
        return bool(self.hand) and not (self.settled or self.job.cancelled)

    @property
    def precious(self) -> bool:
        """Whether it holds a person's actions that exist nowhere else."""
        return self.hand is not None and self.hand.step > self.first and not self.saved

    def stop(self) -> None:
        if self.hand:  # what it was already given is still simulated
            self.hand.let_go()
            self.job.finished.wait(1 if self.opened else 0)
        self.job.cancelled = not self.job.finished.is_set() or self.job.cancelled

    def collect(self) -> bool:
        """Take in what has been simulated. Returns whether that is all."""
        if not self.settled:
            self.settled = self.job.finished.is_set()
            self.run.refresh()
        return self.settled

    def _fill(self, job: Job) -> None:
        made = self._make()
        if isinstance(made, Run):
            self.opened = made
            return
        for step in made.record():
            if step == self.first:
                self.opened = made.open()
            job.report(step, made.header.scenario.settings.horizon)
