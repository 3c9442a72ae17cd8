"""The part of the pipeline that draws a Stage, into a texture."""

from collections.abc import Callable
from typing import Any

import moderngl
import numpy as np

from beliefscope.render.pipeline.batches import field_image
from beliefscope.render.pipeline.gl import blend_into, draw_texels, program
from beliefscope.render.scene import Camera, Field, Mesh, Solid, Stage

SAMPLES = 4
KEPT_MESHES, KEPT_SIZES = 64, 4
TOP_FIRST = np.diag([1, -1, 1, 1])  # as images are


class Studio:
    def __init__(self, gl: Any) -> None:
        self._gl, self._program = gl, program(gl, "mesh", "mesh")
        self._field = gl.vertex_array(program(gl, "ground", "field"), [])
        self._meshes: dict[Mesh, list[Any]] = {}
        self._targets: dict[tuple[int, int], list[Any]] = {}

    def shoot(self, stage: Stage, size: tuple[int, int], unit: float) -> Any:
        """A framebuffer that holds the picture until the next call."""
        gl, (sampled, picture, *_) = self._gl, _kept(self._targets, size, self._target, KEPT_SIZES)
        eye = (TOP_FIRST @ stage.eye).T.astype(np.float32).tobytes()
        self._program["eye"].write(eye)
        blend_into(gl, sampled)
        sampled.clear(*stage.sky)
        for mark in stage.ground:
            if isinstance(mark, Field):
                gl.enable_only(moderngl.BLEND)
                self._field.program["eye"].write(eye)
                draw_texels(gl, self._field, field_image(mark, Camera(), unit))
            else:
                self._draw(Solid(mark), 0)
        gl.front_face = "cw"  # since the picture is upside down
        for solid in stage.solids:
            self._draw(solid, moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        gl.copy_framebuffer(picture, sampled)
        return picture

    def _draw(self, solid: Solid, tests: int) -> None:
        if not len(solid.mesh.corners):
            return
        drawer = _kept(self._meshes, solid.mesh, self._upload, KEPT_MESHES)[0]
        self._program["at"], self._program["alpha"] = solid.at, solid.alpha
        if solid.alpha < 1:  # its depth first, so that only its nearest faces show
            self._gl.enable_only(tests | moderngl.BLEND)
            self._program["alpha"] = 0
            drawer.render()
            self._program["alpha"], self._gl.depth_func = solid.alpha, "<="
        else:
            self._gl.enable_only(tests)
        drawer.render()

    def _upload(self, mesh: Mesh) -> list[Any]:
        buffer = self._gl.buffer(mesh.corners)
        return [self._gl.vertex_array(self._program, buffer, "position", "normal", "color"), buffer]

    def _target(self, size: tuple[int, int]) -> list[Any]:
        gl, samples = self._gl, min(SAMPLES, self._gl.max_samples)
        color, depth = gl.renderbuffer(size, samples=samples), gl.depth_renderbuffer(size, samples=samples)
        texture = gl.texture(size, 4)
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return [gl.framebuffer(color, depth), gl.framebuffer(texture), color, depth, texture]


def _kept(held: dict[Any, list[Any]], key: Any, make: Callable[[Any], list[Any]], limit: int) -> list[Any]:
    """A cache of OpenGL objects, which must be released when they drop out of it."""
    held[key] = held.pop(key) if key in held else make(key)
    if len(held) > limit:
        for resource in held.pop(next(iter(held))):
            resource.release()
    return held[key]
