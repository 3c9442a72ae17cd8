"""Pictures and files from contexts and runs."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path

import numpy as np

from beliefscope.episodes.contexts import Context
from beliefscope.episodes.recording import Run
from beliefscope.episodes.steps import Progress
from beliefscope.episodes.table import write_csv
from beliefscope.errors import InputError
from beliefscope.files import check_output, finished
from beliefscope.render import video
from beliefscope.render.layout import DEFAULT_VIEWS, check_views, frame, view_of
from beliefscope.render.pipeline import Pipeline, offscreen
from beliefscope.render.scene import Scene
from beliefscope.render.style import Style, pixel_size, style_for

KINDS = ("mp4", "webm", "gif", "png", "csv")
MAX_FPS = 240
MAX_FRAMES = 10_000_000

Size = str | tuple[int, int]
log = logging.getLogger("beliefscope")


def picture(scene: Scene, style: Style) -> np.ndarray:
    return offscreen(lambda pipeline: pipeline.picture(scene, style))


def draw(
    context: Context, view: str | None = None, *, size: Size = (720, 840), theme: str = "dark"
) -> np.ndarray:
    """One view of one context, as an RGB array (height, width, 3). It knows nothing but that context."""
    style = style_for(pixel_size(size), theme, design=(720, 840))
    return picture(view_of(context, view)(context, style.snap(style.page.inset(6, 6)), style), style)


@dataclass(frozen=True)
class Export:
    """An export whose options are checked, so that a mistake shows before anything is simulated."""

    path: Path
    views: str | Sequence[str] = DEFAULT_VIEWS
    size: Size | None = None
    fps: float | None = None
    speed: float = 1.0
    step: int | None = None
    theme: str = "dark"
    force: bool = False

    @property
    def kind(self) -> str:
        return self.path.suffix.lower().removeprefix(".")

    @property
    def style(self) -> Style:
        return style_for(
            pixel_size(self.size or ((1280, 720) if self.kind == "gif" else (1920, 1080))), self.theme
        )

    def check(self, world: str) -> tuple[str, ...]:
        """Raise if anything is wrong or missing, and return the view names."""
        if self.kind not in KINDS:
            raise InputError(f"{self.path}: cannot export that. End the name in .{', .'.join(KINDS)}.")
        limit = video.GIF_MAX_FPS if self.kind == "gif" else MAX_FPS
        if self.fps is not None and not (isinstance(self.fps, Real) and 0.1 <= self.fps <= limit):
            raise InputError(f"fps: should be from 0.1 to {limit} for a .{self.kind}, not {self.fps!r}.")
        if not (isinstance(self.speed, Real) and 0.001 <= self.speed <= 10_000):
            raise InputError(f"speed: should be from 0.001 to 10,000, not {self.speed!r}.")
        if self.step is not None and self.kind != "png":
            raise InputError("step: picks the moment of a .png. Other files hold the whole episode.")
        check_output(self.path, self.force)
        views, _ = check_views(world, self.views), self.style
        if self.kind != "csv":
            offscreen(lambda pipeline: None)
        return views

    def write(self, run: Run, progress: Progress | None = None) -> None:
        views = self.check(run.scenario.world)
        if not run.complete:
            log.warning(f"{run.path} is incomplete: it stops after decision {run.decisions}.")
        with finished(self.path, self.force) as scratch:
            if self.kind == "csv":
                write_csv(run, scratch)
            elif self.kind == "png":
                self._still(run, views, scratch)
            else:
                self._movie(run, views, scratch, progress)

    def _still(self, run: Run, views: tuple[str, ...], path: Path) -> None:
        import imageio.v3  # slow to load, and only stills need it

        step = run.decisions if self.step is None else self.step
        if step not in range(-len(run), len(run)):
            raise InputError(f"step: there is no step {step!r}. This run has steps 0 to {run.decisions}.")
        pixels = picture(frame(run, step % len(run) * run.period, self.style, views), self.style)
        imageio.v3.imwrite(path, pixels, extension=".png", plugin="pillow", compress_level=3)

    def _movie(self, run: Run, views: tuple[str, ...], path: Path, progress: Progress | None) -> None:
        style, fps = self.style, self.fps or (15 if self.kind == "gif" else 30)
        seconds = run.duration / self.speed
        if seconds * fps > MAX_FRAMES:
            raise InputError(f"That would take over {MAX_FRAMES:,} frames. Lower fps or raise speed.")
        # Frame k shows the moment k / fps, and the last shows how the episode ended.
        times = (np.arange(math.ceil(seconds * fps - 1e-6) + 1) * self.speed / fps).clip(max=run.duration)
        if self.kind == "gif":
            ticks = max(2, round(seconds / video.GIF_TICK))
            times = np.append(times[: min(len(times), ticks // 2) - 1], run.duration)
            ends = [(k + 1) * ticks // len(times) for k in range(len(times))]
            samples = frames(run, np.linspace(0, run.duration, 12), style, views)
            video.write_gif(path, style.size, samples, frames(run, times, style, views, progress), ends)
            return
        even = style.size[0] + style.size[0] % 2, style.size[1] + style.size[1] % 2
        if even != style.size:
            log.warning("Video needs even sides, so {}x{} is padded to {}x{}.".format(*style.size, *even))
        video.write_video(path, self.kind, even, fps, frames(run, times, style, views, progress, even))


def frames(
    run: Run,
    times: np.ndarray,
    style: Style,
    views: tuple[str, ...],
    progress: Progress | None = None,
    canvas: tuple[int, int] | None = None,
) -> Iterator[video.Frame]:
    """The frame at each time, as the patches that changed. A larger `canvas` pads it."""
    padded = replace(style, size=canvas or style.size)  # a new style, so the first frame comes whole
    for number, time in enumerate(times.tolist(), 1):
        yield offscreen(partial(Pipeline.patches, scene=frame(run, time, style, views), style=padded))
        if progress:
            progress(number, len(times))


def export(
    run: Run,
    path: str | Path,
    *,
    views: str | Sequence[str] = DEFAULT_VIEWS,
    size: Size | None = None,
    fps: float | None = None,
    speed: float = 1.0,
    step: int | None = None,
    theme: str = "dark",
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Write a run as a video (.mp4, .webm, .gif), a still of one `step` (.png; by default the last) or a
    table (.csv). The size is 1920x1080 at 30 frames/s, or for a GIF 1280x720 at 15."""
    if not isinstance(run, Run):
        raise InputError(
            f"Expected a run from beliefscope.run or beliefscope.load, not a {type(run).__name__}."
        )
    Export(Path(path), views, size, fps, speed, step, theme, force).write(run, progress)
    return Path(path)
