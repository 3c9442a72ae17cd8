"""Where in time the window is, and how that moves."""

import numpy as np

from beliefscope.episodes.recording import SLACK, step_at
from beliefscope.render.readings import Moment

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)


class Playhead:
    def __init__(self) -> None:
        self.playing, self.speed, self.looping = True, 1.0, False
        self.range: tuple[int, int] | None = None  # steps: what loops, and what is exported
        self.times, self.duration, self.growing = np.zeros(1), 0.0, False
        self._wanted = 0.0  # ahead of `time` while a rerun catches up with the cursor

    @property
    def time(self) -> float:
        return min(self._wanted, self.duration)

    @property
    def step(self) -> int:
        return step_at(self.times, self.time)

    @property
    def last_step(self) -> int:
        return len(self.times) - 1

    def time_of(self, step: int) -> float:
        return float(self.times[min(self.last_step, max(0, step))])

    def nearest_step(self, time: float) -> int:
        return int(abs(self.times - time).argmin())

    def cover(self, times: np.ndarray, growing: bool) -> None:
        """Take on the length of what is shown."""
        self.times, self.duration, self.growing = times, float(times[-1]), growing
        if not growing:
            self._wanted = self.time
            if self.range:
                self.set_range(*self.range, looping=self.looping)

    def toggle(self) -> None:
        """Play or pause. At the end, play again from the start."""
        if not self.playing and self.time >= self.duration and not self.growing:
            self._wanted = 0.0
        self.playing = not self.playing

    def seek(self, step: int) -> None:
        self._wanted = self.time_of(step)

    def rewind(self) -> None:
        """For a new run."""
        self._wanted, self.playing, self.range, self.looping = 0.0, True, None, False

    def start_at(self, time: float, playing: bool) -> None:
        """For a run that may not reach that far yet."""
        self._wanted, self.playing = time, playing

    def step_by(self, count: int) -> None:
        """Pause on a neighbouring decision. From between two, one step back is the earlier of them."""
        self.playing, between = False, self.time > self.time_of(self.step) + SLACK
        self.seek(self.step + count + (between and count < 0))

    def change_speed(self, notches: int) -> None:
        self.speed = SPEEDS[min(len(SPEEDS) - 1, max(0, SPEEDS.index(self.speed) + notches))]

    def neighbour(self, moments: list[Moment], direction: int) -> Moment | None:
        return next((m for m in moments[::direction] if direction * (m.start - self.time) > SLACK), None)

    def set_range(self, a: int, b: int, looping: bool = True) -> None:
        """An empty range is no range."""
        first, last = (min(self.last_step, max(0, step)) for step in sorted((a, b)))
        self.range = (first, last) if first < last else None
        self.looping = looping and first < last

    def toggle_loop(self) -> None:
        self.looping = not self.looping

    def mark_in(self) -> None:
        self.set_range(
            self.step, self.range[1] if self.range and self.range[1] > self.step else self.last_step
        )

    def mark_out(self) -> None:
        self.set_range(self.range[0] if self.range and self.range[0] < self.step else 0, self.step)

    def advance(self, seconds: float) -> None:
        if not self.playing or self._wanted > self.duration:
            return
        self._wanted += seconds * self.speed
        start, end = map(self.time_of, self.range or (0, self.last_step))
        if self.looping and (self.range or not self.growing) and start < end <= self.duration + SLACK:
            if not start <= self._wanted <= end:
                self._wanted = start
        elif self._wanted >= self.duration:
            self._wanted, self.playing = self.duration, self.growing
