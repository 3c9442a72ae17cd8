"""Saving and exporting from the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from beliefscope.app.viewer.jobs import Job, Worker
from beliefscope.app.viewer.messages import Messages
from beliefscope.app.viewer.preferences import Preferences
from beliefscope.app.viewer.track import Track
from beliefscope.render.export import Export


class Outputs:
    """A file is written once its runs are whole. The caller has asked about replacing one."""

    def __init__(self, preferences: Preferences, messages: Messages) -> None:
        self._preferences, self._messages, self._worker = preferences, messages, Worker("files")
        self._waiting: dict[Job, list[Track]] = {}
        self.jobs: dict[Job, Callable[[], None]] = {}  # with what follows if each succeeds

    def save(self, track: Track, path: Path) -> None:
        job = Job(f"Saving {path.name}", lambda job: track.run.save(path, force=True))
        self._add(job, [track], partial(self._saved, track, path))

    def save_now(self, track: Track, path: Path) -> None:
        """For a run that is about to go, and must stay if it cannot be saved."""
        track.job.finished.wait()
        track.run.save(path, force=True)
        self._saved(track, path)

    def export(self, tracks: list[Track], export: Export) -> None:
        runs = [track.run for track in tracks]
        export.check([run.scenario.world for run in runs])
        job = Job(f"Exporting {export.path.name}", lambda job: export.write(runs, job.report))
        self._add(job, tracks, partial(setattr, self._messages, "notice", f"Wrote {export.path}"))

    def collect(self) -> None:
        for job, tracks in list(self._waiting.items()):
            whole = [track.collect() for track in tracks]  # each, in case it left the window
            if job.cancelled or all(whole):
                self._worker.submit(job)
                del self._waiting[job]
        for job in [job for job in self.jobs if job.finished.is_set()]:
            then = self.jobs.pop(job)
            if job.error:
                self._messages.error = job.error
            elif not job.cancelled:
                then()

    def close(self) -> None:
        for job in self.jobs:
            job.cancelled = True
        self._worker.close(30)  # so that a half-written file is cleared away

    def _add(self, job: Job, tracks: list[Track], then: Callable[[], None]) -> None:
        self.jobs[job], self._waiting[job] = then, tracks
        for track in tracks:
            track.awaited = True

    def _saved(self, track: Track, path: Path) -> None:
        track.saved, track.run.name, self._messages.notice = True, path.name, f"Saved {path}"
        self._preferences.remember(str(path))
