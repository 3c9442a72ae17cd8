"""Logging a run from a user's own program.

Summarising a belief takes milliseconds, and the caller may be in a control loop. So each entry is only put in
a folder, and another process makes the recording from them. If the caller is killed, that one still finishes.
"""

import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from beliefscope.episodes.logs.entry import belief_of, entry_of
from beliefscope.episodes.logs.scribe import header_of
from beliefscope.episodes.logs.site import site_of
from beliefscope.episodes.recording import Run
from beliefscope.errors import InputError, SetupError
from beliefscope.files import check_output, writing

LATENESS = 2.0  # s by which an entry may be older than the newest


class Recorder:
    """Records a robot of your own, in a frame with x to the right, y up and angles counter-clockwise.

    The backdrop is any of `landmarks` (rows of x, y), `polylines` (a list of such arrays) and `occupancy` (a
    ROS map's YAML file). Use it in a `with` block; afterwards `run` is the recording.
    """

    run: Run

    def __init__(
        self,
        path: str | Path,
        *,
        name: str | None = None,
        landmarks: ArrayLike = (),
        polylines: Any = (),
        occupancy: str | Path | None = None,
        force: bool = False,
    ) -> None:
        self.path, self._newest, self._count, self._open = Path(path).absolute(), -float("inf"), 0, True
        check_output(self.path, force)
        header = header_of(str(name or self.path.stem), site_of(landmarks, polylines, occupancy), "logged")
        self._folder = Path(tempfile.mkdtemp(prefix="beliefscope-"))
        self._put((header, self.path, force))
        self._scribe = subprocess.Popen(
            [sys.executable, "-P", "-m", "beliefscope.episodes.logs.spool", self._folder],
            stdin=subprocess.PIPE,  # it closes if this process dies
            stdout=subprocess.PIPE,
            env={
                **os.environ,
                "PYTHONPATH": os.pathsep.join(
                    [str(Path(__file__).parents[3]), *filter(os.path.isabs, sys.path)]
                ),
            },
            # So that Ctrl-C does not reach it. Windows has the second way, and all others the first.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def log(
        self,
        time: float,
        *,
        pose: ArrayLike | None = None,
        range_bearing: ArrayLike | None = None,
        points: ArrayLike | None = None,
        particles: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        mean: ArrayLike | None = None,
        covariance: ArrayLike | None = None,
        grid: ArrayLike | None = None,
        extent: ArrayLike | None = None,
        scalars: Mapping[str, float] | None = None,
        events: str | Iterable[str] = (),
    ) -> None:
        """Log any of these at a time in seconds. Calls with the same time make one step.

        pose: the truth, as x, y and perhaps a heading
        range_bearing, points: what was sensed, as rows in the robot's frame (x ahead, y to its left)
        particles, weights: the belief, as rows like `pose`; equal weights by default
        mean, covariance: or as a Gaussian; with rows of means and `weights`, a mixture
        grid, extent: or as probabilities by row from the bottom, within (left, right, bottom, top)
        scalars, events: numbers to chart, by name; names to mark on the timeline
        """
        if not self._open:
            raise InputError(f"{self.path}: the recorder is closed.")
        belief = belief_of(particles, weights, mean, covariance, grid, extent)
        entry = entry_of(
            time, pose, {"range_bearing": range_bearing, "points": points}, belief, scalars, events
        )
        if entry.time < self._newest - LATENESS:
            raise InputError(
                f"time: {entry.time} is over {LATENESS:g} s before {self._newest}, which is already logged."
            )
        if self._scribe.poll() is not None:
            self.close()
        self._newest = max(self._newest, entry.time)
        self._put(entry)

    def close(self, complete: bool = True) -> None:
        """Wait until all is written."""
        if not self._open:
            return
        self._open, logged = False, self._count > 1
        try:
            if self._scribe.poll() is None:
                self._put(complete)
        finally:
            problem = self._scribe.communicate()[0].decode(errors="replace").strip()
            shutil.rmtree(self._folder, ignore_errors=True)
        if self._scribe.returncode:
            raise SetupError(problem or f"{self.path}: the process that writes it stopped.")
        if logged and (complete or self.path.exists()):
            self.run = Run(self.path)
        elif complete:
            raise InputError(f"{self.path}: nothing was logged, so it was not written.")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, kind: object, *rest: object) -> None:
        self.close(complete=kind is None)

    def _put(self, item: object) -> None:
        scratch = self._folder / "part"
        with writing(self._folder), scratch.open("wb") as stream:
            pickle.dump(item, stream, pickle.HIGHEST_PROTOCOL)
        scratch.rename(self._folder / str(self._count))
        self._count += 1
