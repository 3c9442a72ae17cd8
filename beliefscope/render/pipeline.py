"""The one OpenGL pipeline. It draws every scene, for the window and for files alike.

Shading a whole frame is slow on a software rasteriser, and copying is fast. So the still layers are drawn
once, and after that only the boxes of layers that changed are wiped back to them and drawn again.
"""

import itertools
import os
import sys
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from beliefscope.errors import InputError, SetupError
from beliefscope.render.instances import LAYOUT, instances
from beliefscope.render.scene import Box, Camera, Field, Layer, Mark, Scene, Shape, Text
from beliefscope.render.style import Style
from beliefscope.render.text import font_pixels, rasterise

SHADERS = Path(__file__).parents[1] / "assets" / "shaders"
NO_OPENGL = (
    "beliefscope needs OpenGL 3.3 and found none that works. On Debian or Ubuntu, with or without a GPU: "
    "sudo apt-get install libegl1 libgl1 libgl1-mesa-dri. Elsewhere, install Mesa or a graphics driver."
)
KEPT_TEXTURES = 512

Result = TypeVar("Result")
Rect = tuple[int, int, int, int]  # x, y, width and height in pixels, from the top left


class Pipeline:
    """Call it only while its context is current."""

    def __init__(self, context: Any) -> None:
        self._gl = context
        self._shape, self._text, self._field = (
            context.program(
                (SHADERS / f"{vertex}.vert").read_text(), (SHADERS / f"{fragment}.frag").read_text()
            )
            for vertex, fragment in (("shape", "shape"), ("image", "text"), ("image", "field"))
        )
        self._buffer = context.buffer(reserve=1024, dynamic=True)
        self._shapes = context.vertex_array(self._shape, [(self._buffer, *LAYOUT)])
        self._quads = {program: context.vertex_array(program, []) for program in (self._text, self._field)}
        self._rows: WeakKeyDictionary[Shape, np.ndarray] = WeakKeyDictionary()
        self._labels: OrderedDict[tuple[str, int, bool], tuple[Any, int]] = OrderedDict()
        self._canvas: Any = None
        self._shown: tuple[Scene, Style] | None = None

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
        shown, self._shown, self._style = self._shown, None, style  # after a failure, start afresh
        self._begin(style.size)
        if shown is None or (shown[0].still, shown[1]) != (scene.still, style):
            changed = [(0, 0, *style.size)]
            self._canvas.clear(*style.theme.page)
            self._paint(scene.still, changed)
            self._still = np.ascontiguousarray(
                self.read(changed[0])[::-1]
            )  # bottom row first, as OpenGL has it
        else:
            boxes = (_clip(style, layer.box) for layer in set(scene.layers) ^ set(shown[0].layers))
            changed = _apart(sorted(filter(None, boxes)))
            # All before any painting, since each wipe waits for the drawing before it to finish.
            for x, y, w, h in map(self._upright, changed):
                self._canvas.color_attachments[0].write(
                    self._still[y : y + h, x : x + w].copy(), (x, y, w, h)
                )
        self._paint(scene.layers, changed)
        self._shown = scene, style
        return changed

    def read(self, rect: Rect) -> np.ndarray:
        """Part of the canvas as RGBA, top row first."""
        pixels = np.empty((rect[3], rect[2], 4), np.uint8)
        self._canvas.read_into(pixels, self._upright(rect), components=4)
        return pixels[::-1]

    def patches(self, scene: Scene, style: Style) -> list[tuple[int, int, np.ndarray]]:
        """Draw, and return the x, y and pixels of each part that may have changed."""
        return [(rect[0], rect[1], self.read(rect)) for rect in self.draw(scene, style)]

    def picture(self, scene: Scene, style: Style) -> np.ndarray:
        """Draw, and return the whole canvas as RGB."""
        self.draw(scene, style)
        return np.ascontiguousarray(self.read((0, 0, *style.size))[..., :3])

    def present(self, framebuffer: int) -> None:
        """Copy the canvas to a window's framebuffer."""
        self._canvas.scissor = None
        target = self._gl.detect_framebuffer(framebuffer)
        self._gl.copy_framebuffer(target, self._canvas)
        target.use()

    def _begin(self, size: tuple[int, int]) -> None:
        if self._canvas is None or self._canvas.size != size:
            if max(size) > (limit := self._gl.info["GL_MAX_TEXTURE_SIZE"]):
                raise InputError(f"size: this OpenGL draws at most {limit} pixels a side.")
            if self._canvas is not None:
                self._canvas.color_attachments[0].release()
                self._canvas.release()
            self._canvas = self._gl.framebuffer(self._gl.texture(size, 4))
            for program in (self._shape, self._text, self._field):
                program["size"] = size
        self._canvas.use()
        self._canvas.scissor = None
        self._gl.enable_only(moderngl.BLEND)
        self._gl.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE
        self._shape["unit"] = self._field["unit"] = self._style.scale

    def _upright(self, rect: Rect) -> Rect:
        return rect[0], self._style.size[1] - rect[1] - rect[3], rect[2], rect[3]

    def _paint(self, layers: tuple[Layer, ...], within: list[Rect]) -> None:
        for layer in layers:
            box = _clip(self._style, layer.box)
            for clip in filter(None, (box and _overlap(box, rect) for rect in within)):
                self._canvas.scissor = self._upright(clip)
                camera = Camera(*(self._style.scale * number for number in layer.camera))
                for are_shapes, marks in itertools.groupby(layer.marks, lambda mark: isinstance(mark, Shape)):
                    (self._draw_shapes if are_shapes else self._draw_images)(list(marks), camera)

    def _draw_shapes(self, shapes: list[Any], camera: Camera) -> None:
        for shape in shapes:
            if shape not in self._rows:
                self._rows[shape] = instances(shape)
        rows = np.concatenate([self._rows[shape] for shape in shapes])
        if len(rows):
            self._buffer.orphan(rows.nbytes)
            self._buffer.write(rows)
            self._shape["camera"] = camera
            self._shapes.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(rows))

    def _draw_images(self, marks: list[Mark], camera: Camera) -> None:
        for mark in marks:
            if isinstance(mark, Text):
                texture, middle = self._label(mark.text, font_pixels(mark.size, self._style.scale), mark.bold)
                (x, y), (w, h) = camera(*mark.at), texture.size
                # On whole pixels, so that glyphs stay as crisp as they were rasterised.
                origin = round(x - mark.align * w), round(y) - middle
                self._draw_image(self._text, texture, origin=origin, sides=(w, 0, 0, h), color=mark.color)
            elif isinstance(mark, Field):
                texture = self._gl.texture(
                    mark.values.shape[::-1], 1, np.ascontiguousarray(mark.values), dtype="f2"
                )
                texture.repeat_x = texture.repeat_y = False
                origin = camera(*(mark.origin - 0.5 * mark.axes.sum(axis=0)))  # nodes are texel centres
                sides = tuple((mark.axes * np.c_[list(texture.size)] * camera[:2]).ravel())
                looks = {name: getattr(mark, name) for name in ("color", "bright", "levels", "gain")}
                self._draw_image(self._field, texture, origin=origin, sides=sides, **looks)
                texture.release()

    def _draw_image(self, program: Any, texture: Any, **uniforms: Any) -> None:
        for name, value in uniforms.items():
            program[name] = value
        texture.use()
        self._quads[program].render(moderngl.TRIANGLE_STRIP, vertices=4)

    def _label(self, *key: Any) -> tuple[Any, int]:
        if key not in self._labels:
            coverage, middle = rasterise(*key)
            texture = self._gl.texture(coverage.shape[::-1], 1, np.ascontiguousarray(coverage))
            texture.filter = moderngl.NEAREST, moderngl.NEAREST
            self._labels[key] = texture, middle
            if len(self._labels) > KEPT_TEXTURES:
                self._labels.popitem(last=False)[1][0].release()
        self._labels.move_to_end(key)
        return self._labels[key]


@lru_cache(maxsize=256)
def _clip(style: Style, box: Box) -> Rect | None:
    return _overlap(style.pixels(box), (0, 0, *style.size))


@lru_cache(maxsize=4096)
def _overlap(a: Rect, b: Rect) -> Any:
    return Box(*a).overlap(Box(*b))


def _apart(rects: list[Any]) -> list[Rect]:
    """Rectangles that cover these and do not overlap, so that nothing is painted twice."""
    done: list[Rect] = []
    while rects:
        rect = rects.pop()
        if other := next((other for other in done if _overlap(rect, other)), None):
            done.remove(other)
            rects.append(Box(*rect).union(Box(*other)))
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
    for settings in (*attempts, {}):
        try:
            context = moderngl.create_context(require=330, standalone=True, **settings)
        except Exception as error:  # moderngl raises nothing narrower
            cause = error
        else:
            return Pipeline(context)
    raise SetupError(NO_OPENGL) from cause
