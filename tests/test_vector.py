"""SVG and PDF, drawn by another program and compared with our own pixels."""

from dataclasses import replace
from xml.etree import ElementTree

import imageio.v3
import numpy as np
import pypdfium2
import pytest
import resvg_py

import beliefscope

SIZE = 1280, 720


def rasterised(path):
    if path.suffix == ".svg":
        return imageio.v3.imread(bytes(resvg_py.svg_to_bytes(svg_path=str(path), skip_system_fonts=True)))[
            ..., :3
        ]
    with pypdfium2.PdfDocument(path) as document:
        return document[0].render(rev_byteorder=True).to_numpy()[..., :3].copy()


def coarse(image):
    """Means of blocks, since no two programs smooth an edge or hint a letter alike."""
    return image.reshape(SIZE[1] // 16, 16, SIZE[0] // 16, 16, 3).mean(axis=(1, 3))


@pytest.mark.parametrize("kind", ["svg", "pdf"])
@pytest.mark.parametrize("theme", ["dark", "light"])
def test_it_is_the_same_picture_with_no_bitmap_in_it(lost, tmp_path, kind, theme):
    for run in lost, beliefscope.run("pack-hunt", steps=12):
        options = {"step": 12, "size": SIZE, "theme": theme, "force": True}
        path = beliefscope.export(run, tmp_path / f"a.{kind}", **options)
        ours = imageio.v3.imread(beliefscope.export(run, tmp_path / "a.png", **options))
        gap = abs(coarse(rasterised(path)) - coarse(ours)).max(axis=2)
        assert gap.mean() < 1.5 and np.mean(gap > 20) < 0.01
        assert b"<image" not in path.read_bytes() and b"/Subtype /Image" not in path.read_bytes()


def test_text_stays_text(short, tmp_path):
    run, name = beliefscope.load(short.path), '</text><script>"&(é\\'
    run.scenario = replace(run.scenario, name=name + "\x00")
    root = ElementTree.parse(beliefscope.export(run, tmp_path / "a.svg")).getroot()
    assert (
        name + " " in [text.text for text in root.iterfind(".//{*}text")]
        and root.find(".//{*}script") is None
    )
    with pypdfium2.PdfDocument(beliefscope.export(run, tmp_path / "a.pdf")) as document:
        assert name in document[0].get_textpage().get_text_bounded()


def test_it_needs_neither_a_display_nor_opengl(cli, short):
    env = dict.fromkeys(("__EGL_VENDOR_LIBRARY_FILENAMES", "GLCONTEXT_LINUX_LIBGL"), "/nonexistent")
    codes = [cli(f"export {short.path} -o a.{kind}", **env).returncode for kind in ("svg", "pdf", "png")]
    assert codes == [0, 0, 1]


def test_a_view_in_perspective_is_refused(short, tmp_path):
    with pytest.raises(beliefscope.InputError, match="chase view is 3D"):
        beliefscope.export(short, tmp_path / "a.pdf", views="truth,chase")
