"""What the window shows, and when. It knows nothing of Qt: widgets observe it and send it intent."""

import logging
import threading
from collections.abc import Callable, Sequence

from beliefscope.episodes.episode import Episode
from beliefscope.episodes.recording import Run
from beliefscope.errors import InputError
from beliefscope.render.layout import DEFAULT_VIEWS, check_views, frame
from beliefscope.render.scene import Layer, Scene, Text
from beliefscope.render.style import Style, theme_named

STARTING = "Starting the simulator. The very first start compiles it, for up to 30 s."


class Viewer:
    """A recording, or an episode that is simulated on another thread while it plays."""

    def __init__(
        self, source: Run | Episode, views: str | Sequence[str] = DEFAULT_VIEWS, theme: str = "dark"
    ) -> None:
        self.header = source.header
        self.views, self.theme, self.colors = (
            check_views(self.header.scenario.world, views),
            theme,
            theme_named(theme),
        )
        self.run = source if isinstance(source, Run) else None
        self.time, self.playing, self.error = 0.0, True, ""
        self._episode = source if isinstance(source, Episode) else None
        self._observers: list[Callable[[], None]] = []
        self._recorded, self._closing = threading.Event(), threading.Event()
        self._failure = ""
        self._worker: threading.Thread | None = None

    def subscribe(self, observer: Callable[[], None]) -> None:
        """Call `observer` now and after every change."""
        self._observers.append(observer)
        observer()

    @property
    def simulating(self) -> bool:
        return self._episode is not None

    @property
    def step(self) -> int:
        return self.run.step_at(self.time) if self.run else 0

    @property
    def last_step(self) -> int:
        return self.run.decisions if self.run else 0

    @property
    def duration(self) -> float:
        return self.run.duration if self.run else 0.0

    @property
    def clock(self) -> str:
        return (
            f"{self.time:.1f} s, simulating"
            if self.simulating
            else f"{self.time:.1f} / {self.duration:.1f} s"
        )

    @property
    def warning(self) -> str:
        cut_short = self.run and not self.run.complete and not self.simulating
        return self.error or ("This recording stops before its episode ended." if cut_short else "")

    def toggle(self) -> None:
        """Play or pause. At the end, play again from the start."""
        if not self.playing and self.time >= self.duration and not self.simulating:
            self.time = 0.0
        self.playing = not self.playing
        self._changed()

    def seek(self, step: int) -> None:
        if self.run:
            self.time = min(self.last_step, max(0, step)) * self.run.period
            self._changed()

    def step_by(self, count: int) -> None:
        """Pause on a neighbouring decision. From between two, one step back is the earlier of them."""
        between = self.run is not None and self.time > self.step * self.run.period + 1e-9
        self.playing = False
        self.seek(self.step + count + (between and count < 0))

    def advance(self, seconds: float) -> None:
        """Let that much time pass."""
        had_run, changed = self.run is not None, self._collect()
        if self.playing and had_run:
            self.time = min(self.duration, self.time + seconds)
            self.playing = self.time < self.duration or self.simulating
            changed = True
        if changed:
            self._changed()

    def scene(self, style: Style) -> Scene:
        if self.run:
            try:
                return frame(self.run, self.time, style, self.views)
            except InputError as error:  # a damaged step
                message = str(error)
        else:
            message = "" if self.error else STARTING
        text = Text(
            style.page.centre, style.shorten(message, style.page.w - 40, 26), style.theme.soft_ink, 26, 0.5
        )
        return Scene(layers=(Layer(style.page, (text,)),))

    def close(self) -> None:
        self._closing.set()
        if (
            self._worker and self._recorded.is_set()
        ):  # before that it may be compiling, which cannot be stopped
            self._worker.join(5)

    def _collect(self) -> bool:
        """Take in what has been simulated. Returns whether there was anything."""
        if self._episode is None:
            return False
        if self._worker is None:
            self._worker = threading.Thread(target=self._simulate, args=(self._episode,), daemon=True)
            self._worker.start()
        done, grew = not self._worker.is_alive(), False
        if self.run:
            grew = self.run.refresh()
        elif self._recorded.is_set():
            self.run, grew = self._episode.open(), True
        if done:
            self._episode, self.error = None, self._failure
        return grew or done

    def _simulate(self, episode: Episode) -> None:
        try:
            for _ in episode.record():
                self._recorded.set()
                if self._closing.is_set():
                    return
        except Exception as error:  # shown in the window, which keeps what was recorded
            self._failure = str(error) or type(error).__name__
            logging.getLogger("beliefscope").error(
                self._failure, exc_info=not isinstance(error, InputError | OSError)
            )

    def _changed(self) -> None:
        for observer in self._observers:
            observer()
