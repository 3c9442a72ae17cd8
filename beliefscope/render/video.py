"""Encoding frames. A frame arrives as the patches in which it differs from the one before."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from itertools import cycle
from pathlib import Path
from typing import Any

import av
import av.filter
import numpy as np
from av.video.reformatter import Colorspace, VideoReformatter

from beliefscope.errors import SetupError

Frame = list[tuple[int, int, np.ndarray]]  # x, y and RGBA pixels of each patch; x and y are even

CODECS = {
    # Our frames are mostly still and never cut, so x264's rate control and look-ahead buy little. Without
    # them it takes half the time, for a file about 40% larger.
    "mp4": ("libx264", {"preset": "veryfast", "qp": "21", "x264-params": "scenecut=0:bframes=0:weightp=0"}),
    "webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8", "row-mt": "1", "crf": "28", "b": "0"}),
}
GIF_TICK = Fraction(1, 100)  # s
GIF_MAX_FPS = 50  # browsers slow down any frame shorter than two ticks
FRAMES_AHEAD = 8


@contextmanager
def encoding(path: Path) -> Iterator[None]:
    """Turns a failure of the encoder into one message."""
    try:
        yield
    except av.FFmpegError as error:
        raise SetupError(f"{path}: the video could not be written: {error.strerror}.") from error


def write_video(path: Path, kind: str, size: tuple[int, int], fps: float, frames: Iterable[Frame]) -> None:
    """Write even-sized frames as "mp4" or "webm", encoding on another thread while the next are drawn."""
    codec, options = CODECS[kind]
    layout = {"movflags": "+faststart"} if kind == "mp4" else {}
    with av.open(f"file:{path}", "w", kind, layout) as file, ThreadPoolExecutor(1) as encoder:
        stream: Any = file.add_stream(codec, Fraction(fps).limit_denominator(1001), options=options)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt, context.thread_type = *size, "yuv420p", "FRAME"
        # BT.709, and labelled so: players assume it for HD whatever was used.
        context.colorspace = context.color_primaries = context.color_trc = context.color_range = 1
        file.start_encoding()

        picture = _Picture(size)
        pending: deque[Future[Any]] = deque()
        for number, frame in enumerate(frames):
            # Converted here: on the encoder's thread, each small call would queue for the interpreter lock.
            updated = picture.update(frame)
            updated.pts = number
            pending.append(encoder.submit(stream.encode, updated))
            if len(pending) > FRAMES_AHEAD:
                file.mux(pending.popleft().result())
        for job in pending:
            file.mux(job.result())
        file.mux(stream.encode())


class _Picture:
    """The current frame in YUV. Converting only the patches is several times faster."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._data = np.zeros((size[1] * 3 // 2, size[0]), np.uint8)
        luma, chroma = np.split(self._data.ravel(), [size[0] * size[1]])
        self._planes = luma.reshape(size[::-1]), *chroma.reshape(2, size[1] // 2, size[0] // 2)
        # Copies for the encoder.
        self._queued = cycle(np.empty((FRAMES_AHEAD + 2, *self._data.shape), np.uint8))
        self._converter = lru_cache(256)(lambda shape: VideoReformatter())  # each keeps tables for one size

    def update(self, frame: Frame) -> av.VideoFrame:
        for x, y, pixels in frame:
            patch = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), "rgba")
            patch = self._converter(pixels.shape).reformat(
                patch,
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range="MPEG",
                interpolation="AREA",
                threads=1,
            )
            for whole, plane, shrink in zip(self._planes, patch.planes, (1, 2, 2), strict=True):
                rows = np.asarray(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
                whole[y // shrink :, x // shrink :][: plane.height, : plane.width] = rows
        queued = next(self._queued)
        queued[:] = self._data
        return av.VideoFrame.from_numpy_buffer(queued, "yuv420p")


def whole_frames(size: tuple[int, int], frames: Iterable[Frame]) -> Iterator[np.ndarray]:
    """Each frame in full, as RGBA, in one array that is reused."""
    picture = np.zeros((size[1], size[0], 4), np.uint8)
    for frame in frames:
        for x, y, pixels in frame:
            picture[y : y + pixels.shape[0], x : x + pixels.shape[1]] = pixels
        yield picture


def write_gif(
    path: Path, size: tuple[int, int], samples: Iterable[Frame], frames: Iterable[Frame], ends: list[int]
) -> None:
    """Write a looping GIF whose frame k lasts until `ends[k]` ticks. `samples` choose its 255 colours."""
    chooser = _filter(size, "palettegen", "stats_mode=full")
    for number, picture in enumerate(whole_frames(size, samples)):
        chooser[0].push(_timed(picture, number))
    chooser[0].push(None)
    painter = _filter(size, "paletteuse", "dither=none:diff_mode=rectangle", palette=True)
    painter[1].push(chooser[-1].pull())
    painter[1].push(None)

    starts = [0, *ends]
    with av.open(f"file:{path}", "w", "gif", {"final_delay": str(starts[-1] - starts[-2])}) as file:
        stream: Any = file.add_stream("gif", 1 / GIF_TICK)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = *size, "pal8"

        def drain() -> None:
            while True:
                try:
                    file.mux(stream.encode(painter[-1].pull()))
                except (BlockingIOError, EOFError):
                    return

        for start, picture in zip(starts, whole_frames(size, frames), strict=False):
            painter[0].push(_timed(picture, start))
            drain()
        painter[0].push(None)
        drain()
        file.mux(stream.encode())


def _timed(picture: np.ndarray, ticks: int) -> av.VideoFrame:
    frame = av.VideoFrame.from_ndarray(picture.copy(), "rgba")
    frame.pts, frame.time_base = ticks, GIF_TICK
    return frame


def _filter(size: tuple[int, int], name: str, options: str, palette: bool = False) -> list[Any]:
    """One FFmpeg filter: its inputs, then its graph, from which to pull."""
    graph = av.filter.Graph()
    inputs = [
        graph.add_buffer(width=size[0], height=size[1], format=av.VideoFormat("rgba"), time_base=GIF_TICK)
    ]
    if palette:
        inputs.append(
            graph.add_buffer(width=16, height=16, format=av.VideoFormat("bgra"), time_base=GIF_TICK)
        )
    node = graph.add(name, options)
    for number, source in enumerate(inputs):
        source.link_to(node, 0, number)
    node.link_to(graph.add("buffersink"))
    graph.configure()
    return [*inputs, graph]
