"""The one OpenGL pipeline. It draws every scene, for the window and for files alike.

Shading a whole frame is slow on a software rasteriser, and copying is fast. So the still layers are drawn
once, and after that only the areas of layers that changed are wiped back to them and drawn again.
"""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

import moderngl
import numpy as np

from beliefscope.errors import InputError, SetupError
from beliefscope.render.pipeline.batches import ROW_LAYOUT, Batches, Image, batches
from beliefscope.render.pipeline.gl import blend_into, draw_texels, program, quads
from beliefscope.render.pipeline.studio import Studio
from beliefscope.render.scene import Box, Layer, Scene, Stage
from beliefscope.render.style import Style

NO_OPENGL = (
    "beliefscope needs OpenGL 3.3 and found none that works. On Debian or Ubuntu, with or without a GPU: "
    "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri. Elsewhere, install Mesa or a graphics driver."
)

Result = TypeVar("Result")
Rect = Any  # a Box of whole pixels


class Pipeline:
    """Call it only while its context is current."""

    def __init__(self, context: Any) -> None:
        self._gl, self._buffer = context, context.buffer(reserve=1024, dynamic=True)
        self._drawers = {
            "shape": context.vertex_array(program(context, "shape", "shape"), [(self._buffer, *ROW_LAYOUT)]),
            "text": context.vertex_array(program(context, "image", "text"), []),
            "field": context.vertex_array(program(context, "image", "field"), []),
            "stage": context.vertex_array(program(context, "image", "stage"), []),
        }
        self._studio: Studio | None = None
        self._canvas: Any = None
        self._backdrop: tuple[tuple[Layer, ...], Style] | None = None  # what `_still` is a picture of
        self._shown: dict[Layer, Batches] = {}

    @classmethod
    def attach(cls, find_function: Callable[[str], int]) -> "Pipeline":
        """A pipeline on a window's current context."""
        moderngl.init_context(SimpleNamespace(load_opengl_function=find_function, release=lambda: None))
        return cls(moderngl.get_context())

    @property
    def renderer(self) -> str:
        return f"{self._gl.info['GL_RENDERER']}, OpenGL {self._gl.info['GL_VERSION']}"

    def draw(self, scene: Scene, style: Style) -> list[Rect]:
        """Bring the canvas up to date, and return the parts of it that may have changed."""
        backdrop, self._backdrop = self._backdrop, None  # after a failure, start afresh
        before = self._shown if backdrop == (scene.still, style) else None
        self._shown = {
            layer: (before and before.get(layer)) or batches(layer, style) for layer in scene.layers
        }
        self._begin(style)
        if before is None:
            changed = [Box(0, 0, *style.size)]
            self._canvas.clear(*style.theme.page)
            self._paint([batches(layer, style) for layer in scene.still], changed)
            self._still = self.read(changed[0])[::-1]  # bottom row first, as OpenGL has it
        else:
            both = before | self._shown
            changed = _apart(
                sorted(filter(None, (both[layer].area for layer in before.keys() ^ self._shown)))
            )
            # All before any painting, since each wipe waits for the drawing before it to finish.
            for x, y, w, h in map(self._upright, changed):
                self._canvas.color_attachments[0].write(
                    self._still[y : y + h, x : x + w].copy(), (x, y, w, h)
                )
        self._paint(list(self._shown.values()), changed)
        self._backdrop = scene.still, style
        return changed

    def read(self, rect: Rect) -> np.ndarray:
        """Part of the canvas as RGBA, top row first."""
        pixels = np.empty((rect.h, rect.w, 4), np.uint8)
        self._canvas.read_into(pixels, self._upright(rect), components=4)
        return pixels[::-1]

    def patches(self, scene: Scene, style: Style) -> list[tuple[int, int, np.ndarray]]:
        """Draw, and return the x, y and pixels of each part that may have changed."""
        return [(rect.x, rect.y, self.read(rect)) for rect in self.draw(scene, style)]

    def picture(self, scene: Scene, style: Style) -> np.ndarray:
        """Draw, and return the whole canvas as RGB."""
        self.draw(scene, style)
        return np.ascontiguousarray(self.read(Box(0, 0, *style.size))[..., :3])

    def present(self, framebuffer: int) -> None:
        """Copy the canvas to a window's framebuffer."""
        self._canvas.scissor = None
        target = self._gl.detect_framebuffer(framebuffer)
        self._gl.copy_framebuffer(target, self._canvas)
        target.use()

    def photograph(self, stage: Stage, size: tuple[int, int]) -> np.ndarray:
        """A stage alone, as RGB."""
        pixels = np.empty((size[1], size[0], 3), np.uint8)
        self._shoot(stage, size, 1.0).read_into(pixels)
        return pixels

    def _shoot(self, stage: Stage, size: tuple[int, int], unit: float) -> Any:
        self._studio = self._studio or Studio(self._gl)
        return self._studio.shoot(stage, size, unit)

    def _begin(self, style: Style) -> None:
        if self._canvas is None or self._canvas.size != style.size:
            if max(style.size) > (limit := self._gl.info["GL_MAX_TEXTURE_SIZE"]):
                raise InputError(f"size: this OpenGL draws at most {limit} pixels a side.")
            if self._canvas is not None:
                self._canvas.color_attachments[0].release()
                self._canvas.release()
            self._canvas = self._gl.framebuffer(self._gl.texture(style.size, 4))
            for drawer in self._drawers.values():
                drawer.program["size"] = style.size
        self._canvas.scissor = None
        blend_into(self._gl, self._canvas)
        self._drawers["shape"].program["unit"] = style.scale

    def _upright(self, rect: Rect) -> tuple[int, int, int, int]:
        return rect.x, self._canvas.height - rect.bottom, rect.w, rect.h

    def _paint(self, layers: list[Batches], within: list[Rect]) -> None:
        for camera, parts, area in layers:
            for clip in filter(None, map(area.overlap, within) if area else ()):
                self._canvas.scissor = self._upright(clip)
                for part in parts:
                    if isinstance(part, Image):
                        self._draw_image(part)
                    else:
                        self._buffer.orphan(part.nbytes)
                        self._buffer.write(part)
                        quads(self._drawers["shape"], len(part), camera=camera)

    def _draw_image(self, image: Image) -> None:
        if isinstance(image.texels, Stage):
            size = int(image.sides[0]), int(image.sides[3])
            self._shoot(image.texels, size, image.uniforms["unit"]).color_attachments[0].use()
            blend_into(self._gl, self._canvas)
            quads(self._drawers["stage"], 1, origin=image.origin, sides=image.sides)
        else:
            draw_texels(self._gl, self._drawers[image.shader], image)


def _apart(rects: list[Rect]) -> list[Rect]:
    """Rectangles that cover these and do not overlap, so that nothing is painted twice."""
    done: list[Rect] = []
    while rects:
        rect = rects.pop()
        if other := next(filter(rect.overlap, done), None):
            done.remove(other)
            rects.append(rect.union(other))
        else:
            done.append(rect)
    return done


def offscreen(job: Callable[[Pipeline], Result]) -> Result:
    """Run a job on the pipeline that needs no display.

    It lives on a thread of its own, so it never disturbs a context that the caller has current.
    """
    return _thread(os.getpid()).submit(lambda: job(_standalone(os.getpid()))).result()


@cache
def _thread(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child inherits no threads."""
    return ThreadPoolExecutor(1, "opengl")


@cache
def _standalone(process: int) -> Pipeline:
    # Naming the libraries saves a slow search. A machine may list a GPU that we may not use before one that
    # we may, and a desktop may have GLX alone.
    egl = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
    attempts: list[Any] = [{**egl, "device_index": n} for n in range(8)] if sys.platform == "linux" else []
    attempts.append({})
    for settings in attempts:
        try:
            context = moderngl.create_context(require=330, standalone=True, **settings)
        except Exception as error:  # moderngl raises nothing narrower
            cause = error
        else:
            return Pipeline(context)
    raise SetupError(NO_OPENGL) from cause
