"""The few OpenGL idioms that flat and solid drawing share."""

from pathlib import Path
from typing import Any

import moderngl

SHADERS = Path(__file__).parents[2] / "assets" / "shaders"


def program(gl: Any, vertex: str, fragment: str) -> Any:
    return gl.program(
        *((SHADERS / name).read_text("utf-8") for name in (f"{vertex}.vert", f"{fragment}.frag"))
    )


def blend_into(gl: Any, framebuffer: Any) -> None:
    framebuffer.use()
    gl.enable_only(moderngl.BLEND)
    gl.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA, moderngl.ZERO, moderngl.ONE


def quads(drawer: Any, count: int, **uniforms: Any) -> None:
    for name, value in uniforms.items():
        drawer.program[name] = value
    drawer.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=count)


def draw_texels(gl: Any, drawer: Any, image: Any) -> None:
    """Draw an Image of one channel."""
    texture = gl.texture(image.texels.shape[::-1], 1, image.texels, dtype=f"f{image.texels.itemsize}")
    texture.repeat_x = texture.repeat_y = False
    if not image.smooth:
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
    texture.use()
    quads(drawer, 1, origin=image.origin, sides=image.sides, **image.uniforms)
    texture.release()
