"""Work that runs off the window's thread, with progress and a way to stop it."""

import queue
import threading
from collections.abc import Callable

from beliefscope.app.viewer.messages import explain


class Cancelled(Exception):
    pass


class Job:
    def __init__(self, title: str, work: Callable[["Job"], object]) -> None:
        self.title, self._work = title, work
        self.done = self.total = 0
        self.error, self.cancelled, self.finished = "", False, threading.Event()

    def report(self, done: int, total: int) -> None:
        """The work calls this as it goes, and this is where it is stopped."""
        self.done, self.total = done, total
        if self.cancelled:
            raise Cancelled

    def run(self) -> None:
        try:
            self.report(0, 0)
            self._work(self)
        except Cancelled:
            self.cancelled = True
        except BaseException as error:  # a user's policy may even exit
            self.error = explain(error)
        finally:
            self.finished.set()


class Worker:
    """Runs jobs in turn. Its thread does not hold up an exit, since compiling cannot be interrupted."""

    def __init__(self, name: str) -> None:
        self._queue: queue.SimpleQueue[Job | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name=name, daemon=True)
        self._thread.start()

    def submit(self, job: Job) -> None:
        self._queue.put(job)

    def close(self, patience: float) -> None:
        self._queue.put(None)
        self._thread.join(patience)

    def _serve(self) -> None:
        while job := self._queue.get():
            job.run()
            del job  # it may hold the last reference to a temporary recording
