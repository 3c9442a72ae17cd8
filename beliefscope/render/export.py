"""Pictures and files from contexts and runs."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path

import numpy as np

from beliefscope.episodes.comparison import check_comparable
from beliefscope.episodes.contexts import Context, DecisionContext
from beliefscope.episodes.recording import Run, check_run, clock
from beliefscope.episodes.steps import Progress
from beliefscope.episodes.table import write_csv
from beliefscope.errors import InputError
from beliefscope.files import check_output, finished
from beliefscope.render import video
from beliefscope.render.frames import can_overlay, frame, view_of
from beliefscope.render.layout import DEFAULT_VIEWS, Layout, layout_of
from beliefscope.render.notebook import Picture
from beliefscope.render.pipeline import Pipeline, offscreen
from beliefscope.render.scene import Scene
from beliefscope.render.style import Style, pixel_size, style_for
from beliefscope.worlds import part

MOVIES, VECTORS = ("mp4", "webm", "gif"), ("svg", "pdf")
STILLS = ("png", *VECTORS)
KINDS = (*MOVIES, *STILLS, "csv")
MAX_FPS = 240
MAX_FRAMES = 10_000_000

Size = str | tuple[int, int]
log = logging.getLogger("beliefscope")


def picture(scene: Scene, style: Style) -> np.ndarray:
    return offscreen(lambda pipeline: pipeline.picture(scene, style))


def write_still(scene: Scene, style: Style, path: Path, kind: str) -> None:
    if kind in VECTORS:
        from beliefscope.render import vector  # this and imageio are slow to load

        (vector.write_svg if kind == "svg" else vector.write_pdf)(scene, style, path)
    else:
        import imageio.v3

        imageio.v3.imwrite(path, picture(scene, style), extension=".png", plugin="pillow", compress_level=3)


def draw(
    context: Context | DecisionContext,
    view: str | None = None,
    *,
    size: Size = (720, 840),
    theme: str = "dark",
) -> np.ndarray:
    """One view of one context, as an RGB array (height, width, 3). It knows nothing but that context."""
    style = style_for(pixel_size(size), theme, design=(720, 840))
    return picture(view_of(context, view)(context, style.snap(style.page.inset(6, 6)), style), style).view(
        Picture
    )


class Figure:
    """A file for a report's figure, checked before the work that fills it."""

    def __init__(self, path: Path, theme: str, force: bool, size: Size = (1600, 900)) -> None:
        self._path, self._force, self._kind = path, force, path.suffix.lower().removeprefix(".")
        if self._kind not in STILLS:
            raise InputError(f"{path}: a figure's name ends in .{', .'.join(STILLS)}.")
        check_output(path, force)
        self._style = style_for(pixel_size(size), theme, design=(1600, 900))
        if self._kind not in VECTORS:
            offscreen(lambda pipeline: None)

    def write(self, build: Callable[[Style], Scene]) -> None:
        with finished(self._path, self._force) as scratch:
            write_still(build(self._style), self._style, scratch, self._kind)


@dataclass(frozen=True)
class Export:
    """An export whose options are checked, so that a mistake shows before anything is simulated."""

    path: Path
    layout: Layout = Layout()  # noqa: RUF009
    size: Size | None = None
    fps: float | None = None
    speed: float = 1.0
    step: int | None = None
    start: int | None = None
    end: int | None = None
    theme: str = "dark"
    force: bool = False
    time: float | None = None  # in place of `step`, since the window's cursor may stand between two

    @property
    def kind(self) -> str:
        return self.path.suffix.lower().removeprefix(".")

    @property
    def is_movie(self) -> bool:
        return self.kind in MOVIES

    @property
    def is_still(self) -> bool:
        return self.kind in STILLS

    @property
    def style(self) -> Style:
        return style_for(
            pixel_size(self.size or ((1280, 720) if self.kind == "gif" else (1920, 1080))), self.theme
        )

    def check(self, worlds: Sequence[str]) -> None:
        """Raise if anything is wrong or missing for runs of these worlds."""
        check_comparable(worlds)
        if self.kind not in KINDS:
            raise InputError(f"{self.path}: cannot export that. End the name in .{', .'.join(KINDS)}.")
        limit = video.GIF_MAX_FPS if self.kind == "gif" else MAX_FPS
        if self.fps is not None and not (isinstance(self.fps, Real) and 0.1 <= self.fps <= limit):
            raise InputError(f"fps: should be from 0.1 to {limit} for a .{self.kind}, not {self.fps!r}.")
        if not (isinstance(self.speed, Real) and 0.001 <= self.speed <= 10_000):
            raise InputError(f"speed: should be from 0.001 to 10,000, not {self.speed!r}.")
        if self.step is not None and not self.is_still:
            raise InputError("step: picks the moment of a still. For part of a video, give start and end.")
        if (self.start, self.end) != (None, None) and not self.is_movie:
            raise InputError(f"start and end pick part of a video, so they cannot apply to a .{self.kind}.")
        if self.kind == "csv" and len(worlds) > 1:
            raise InputError(f"{self.path}: a table holds one run. Export each to a file of its own.")
        shown = [self.layout.views[pane] for pane in self.layout.panes]
        solid = [view for view in shown if view in part("render", worlds[0]).SOLID_VIEWS]
        if solid and self.kind in VECTORS:
            raise InputError(
                f"The {solid[0]} view is 3D, so it has no vector form. Leave it out, or use .png."
            )
        check_output(self.path, self.force)
        if self.style and self.kind in (*MOVIES, "png"):
            offscreen(lambda pipeline: None)

    def write(self, runs: Sequence[Run], progress: Progress | None = None) -> None:
        self.check([run.scenario.world for run in runs])
        if any(run.path.resolve() == self.path.resolve() for run in runs):
            raise InputError(f"{self.path}: is the recording that is being exported. Name another file.")
        if self.layout.overlay and not can_overlay(runs):
            raise InputError("overlay: these runs are on different maps, so they can only go side by side.")
        for run in (run for run in runs if not (run.complete or run.header.by_hand)):
            log.warning(f"{run.name} is incomplete: it stops after decision {run.decisions}.")
        with finished(self.path, self.force) as scratch:
            if self.kind == "csv":
                write_csv(runs[0], scratch)
            elif self.is_still:
                time = self._time(runs, "step", -1) if self.time is None else self.time
                write_still(frame(runs, time, self.style, self.layout), self.style, scratch, self.kind)
            else:
                with video.encoding(self.path):
                    self._movie(runs, scratch, progress)

    def _time(self, runs: Sequence[Run], name: str, default: int) -> float:
        """Of the step that an option names."""
        step, times = default if getattr(self, name) is None else getattr(self, name), clock(runs)
        if step not in range(-len(times), len(times)):
            raise InputError(f"{name}: there is no step {step!r}. This run has steps 0 to {len(times) - 1}.")
        return float(times[int(step)])

    def _movie(self, runs: Sequence[Run], path: Path, progress: Progress | None) -> None:
        style, layout, fps = self.style, self.layout, self.fps or (15 if self.kind == "gif" else 30)
        start, end = self._time(runs, "start", 0), self._time(runs, "end", -1)
        if end < start:
            raise InputError(f"end: step {self.end} comes before the start, step {self.start}.")
        seconds = (end - start) / self.speed
        if seconds * fps > MAX_FRAMES:
            raise InputError(f"That would take over {MAX_FRAMES:,} frames. Lower fps or raise speed.")
        # Frame k shows the moment k / fps, and the last shows the end.
        times = (start + np.arange(math.ceil(seconds * fps - 1e-6) + 1) * self.speed / fps).clip(max=end)
        if self.kind == "gif":
            ticks = max(2, round(seconds / video.GIF_TICK))
            times = np.append(times[: min(len(times), ticks // 2) - 1], end)
            ends = [(k + 1) * ticks // len(times) for k in range(len(times))]
            samples = frames(runs, np.linspace(start, end, 12), style, layout)
            video.write_gif(path, style.size, samples, frames(runs, times, style, layout, progress), ends)
            return
        even = style.size[0] + style.size[0] % 2, style.size[1] + style.size[1] % 2
        if even != style.size:
            log.warning("Video needs even sides, so {}x{} is padded to {}x{}.".format(*style.size, *even))
        video.write_video(path, self.kind, even, fps, frames(runs, times, style, layout, progress, even))


def frames(
    runs: Sequence[Run],
    times: np.ndarray,
    style: Style,
    layout: Layout,
    progress: Progress | None = None,
    canvas: tuple[int, int] | None = None,
) -> Iterator[video.Frame]:
    """The frame at each time, as the patches that changed. A larger `canvas` pads it."""
    padded = replace(style, size=canvas or style.size)  # a new style, so the first frame comes whole
    for number, time in enumerate(times.tolist(), 1):
        yield offscreen(partial(Pipeline.patches, scene=frame(runs, time, style, layout), style=padded))
        if progress:
            progress(number, len(times))


def export(
    run: Run | Sequence[Run],
    path: str | Path,
    *,
    views: str | Sequence[str] = DEFAULT_VIEWS,
    charts: str | Sequence[str] = (),
    hide: str | Sequence[str] = (),
    overlay: bool = False,
    size: Size | None = None,
    fps: float | None = None,
    speed: float = 1.0,
    step: int | None = None,
    start: int | None = None,
    end: int | None = None,
    theme: str = "dark",
    force: bool = False,
    progress: Progress | None = None,
) -> Path:
    """Write a run, or a list of runs to compare, as a video (.mp4, .webm, .gif) from step `start` to `end`,
    a still of one `step` (.png, .svg, .pdf; by default the last) or a table (.csv). The size is 1920x1080
    at 30 frames/s, or for a GIF 1280x720 at 15."""
    runs = [check_run(each) for each in (run if isinstance(run, list | tuple) else [run])]
    check_comparable([each.scenario.world for each in runs])
    layout = layout_of(runs[0].scenario.world, views, charts, hide, overlay)
    Export(Path(path), layout, size, fps, speed, step, start, end, theme, force).write(runs, progress)
    return Path(path)
