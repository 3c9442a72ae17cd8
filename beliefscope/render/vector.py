"""Scenes as SVG and PDF. Marks become paths and text once, and each format only spells them out."""

from collections.abc import Iterator
from functools import cache, singledispatch
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import contourpy
import numpy as np
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.ttLib import TTFont

from beliefscope.render.scene import (
    Camera,
    Color,
    Dots,
    Field,
    Layer,
    Lines,
    Polygon,
    Rectangles,
    Scene,
    Text,
    arc,
)
from beliefscope.render.style import Style, faded, mix
from beliefscope.render.text import CAPITAL_MIDDLE, FONT_FILES, font_pixels, printable

SHADES = 24  # bands in a smooth density
XLINK = "{http://www.w3.org/1999/xlink}href"
ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


class Outline(NamedTuple):
    """Runs of points in layout units, filled (by the even-odd rule) or stroked."""

    pieces: list[np.ndarray]
    color: Color
    width: float | None = None  # None to fill
    round: bool = True
    closed: bool = False


def _seen(points: Any, camera: Camera) -> np.ndarray:
    return np.asarray(points, float) * camera[:2] + camera[2:]


@singledispatch
def _outlines(mark: object, camera: Camera) -> Iterator[Outline | Text]:
    raise TypeError(f"{mark!r} has no vector form")


@_outlines.register
def _text(mark: Text, camera: Camera) -> Iterator[Outline | Text]:
    if mark.text:
        yield Text(camera(*mark.at), printable(mark.text), mark.color, mark.size, mark.align, mark.bold)


@_outlines.register
def _lines(mark: Lines, camera: Camera) -> Iterator[Outline | Text]:
    points, width = _seen(mark.points, camera), mark.width + mark.true_width * abs(camera.sx)
    segments = points if points.ndim == 3 else np.stack([points[:-1], points[1:]], axis=1)
    if np.ndim(mark.color) == 2:
        for segment, color in zip(segments, np.asarray(mark.color).tolist(), strict=True):
            yield Outline([segment], color, width, mark.round)
    elif len(segments):
        breaks = 1 + np.flatnonzero((segments[1:, 0] != segments[:-1, 1]).any(axis=1))
        pieces = [np.concatenate([joined[:1, 0], joined[:, 1]]) for joined in np.split(segments, breaks)]
        yield Outline(pieces, mark.color, width, mark.round)  # type: ignore[arg-type]


@_outlines.register
def _dots(mark: Dots, camera: Camera) -> Iterator[Outline | Text]:
    for centre in _seen(np.reshape(mark.points, (-1, 2)), camera):
        yield Outline([arc(centre, mark.radius, count=32)], mark.color)


@_outlines.register
def _polygon(mark: Polygon, camera: Camera) -> Iterator[Outline | Text]:
    pieces = [_seen(mark.points, camera)]
    if mark.fill:
        yield Outline(pieces, mark.fill)
    if edge := mark.edge or mark.fill:
        yield Outline(pieces, edge, mark.width, closed=True)


@_outlines.register
def _rectangles(mark: Rectangles, camera: Camera) -> Iterator[Outline | Text]:
    corners = _seen(np.reshape(mark.points, (-1, 2)), camera).reshape(-1, 4)
    if len(corners):  # one path, so that no hairline shows between neighbours
        yield Outline(list(corners[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]), mark.color)


@_outlines.register
def _field(mark: Field, camera: Camera) -> Iterator[Outline | Text]:
    """As the field shader draws it: opacity follows the square root of the value."""
    values = mark.values.astype(float)
    root = np.sqrt((values * mark.gain).clip(0, 1))

    def seen(pieces: Any) -> list[np.ndarray]:
        return [_seen(mark.origin + piece @ mark.axes, camera) for piece in pieces]

    if not mark.smooth:
        shades = np.rint(255 * root)
        for shade in np.unique(shades[shades > 0]):  # each unbroken run along a row is one rectangle
            rows, ends = np.nonzero(np.diff(shades == shade, prepend=False, append=False))
            y, a, b = rows[::2], ends[::2], ends[1::2]
            runs = np.transpose([(a, y), (b, y), (b, y + 1), (a, y + 1)], (2, 0, 1)) - 0.5
            yield Outline(seen(runs), faded(mark.color, 0.8 * shade / 255))
        return
    contours = contourpy.contour_generator(z=np.pad(values, 1), line_type="Separate")

    def around(level: float) -> list[np.ndarray]:
        return seen(np.subtract(line, 1) for line in contours.lines(level))  # type: ignore[arg-type]

    for n in range(1, SHADES + 1):  # nested, each adding just enough to what lies under it
        strength, added = ((n - 0.5) / SHADES) ** 2, 0.8 / (SHADES - 0.8 * (n - 1))
        if pieces := around(strength / mark.gain):
            yield Outline(pieces, faded(mix(mark.color, mark.bright, min(1, 0.9 * strength**2)), added))
    for level, color in zip(mark.levels[::-1], (mark.color, mark.bright), strict=True):
        if pieces := around(level):
            yield Outline(pieces, color, 1.4)


def _drawn(layer: Layer, style: Style) -> Iterator[Outline | Text]:
    """What shows of a layer, with text at the size that it was measured at."""
    box = layer.box
    for item in (item for mark in layer.marks for item in _outlines(mark, layer.camera)):
        if isinstance(item, Text):
            size = font_pixels(item.size, style.scale) / style.scale
            yield Text(
                (item.at[0], item.at[1] + CAPITAL_MIDDLE * size),
                item.text,
                item.color,
                size,
                item.align,
                item.bold,
            )
            continue
        low, high = np.subtract(box[:2], item.width or 0), np.add((box.right, box.bottom), item.width or 0)
        if pieces := [
            p for p in item.pieces if (p.max(axis=0) >= low).all() and (p.min(axis=0) <= high).all()
        ]:
            yield item._replace(pieces=pieces)


def write_svg(scene: Scene, style: Style, path: Path) -> None:
    """Letters are outlines, since most programs ignore an embedded font. Unseen text lies over them, so that
    they can still be searched and copied."""
    page, (width, height) = style.page, style.size
    root = ElementTree.Element(
        "svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height)
    )
    root.attrib |= {"viewBox": f"0 0 {page.w:.2f} {page.h:.2f}", "stroke-linejoin": "round"}
    _add(root, "rect", width=page.w, height=page.h, **_paint("fill", style.theme.page))
    defined, used = _add(root, "defs"), set[tuple[bool, str]]()
    for number, layer in enumerate(scene.still + scene.layers):
        x, y, w, h = map(float, layer.box)
        _add(_add(defined, "clipPath", id=f"clip{number}"), "rect", x=x, y=y, width=w, height=h)
        group = _add(root, "g", clip_path=f"url(#clip{number})")
        for item in _drawn(layer, style):
            if isinstance(item, Text):
                used |= _svg_text(group, item)
            else:
                _svg_outline(group, item)
    for bold, name in sorted(used):
        shapes = _font(bold).getGlyphSet()
        shapes[name].draw(pen := SVGPathPen(shapes))
        _add(defined, "path", id=f"{name}-{bold:d}", d=pen.getCommands())
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def _add(parent: Any, tag: str, **attributes: Any) -> Any:
    spelt = {
        k.replace("_", "-"): f"{v:.2f}" if isinstance(v, float) else str(v) for k, v in attributes.items()
    }
    return ElementTree.SubElement(parent, tag, spelt)


def _paint(kind: str, color: Color) -> dict[str, str]:
    code = "#" + bytes(round(255 * channel) for channel in color[:3]).hex()
    return {kind: code} | ({f"{kind}_opacity": f"{color[3]:.3f}"} if color[3] < 1 else {})


@cache
def _font(bold: bool) -> Any:
    return TTFont(FONT_FILES[bold])


def _svg_text(parent: Any, text: Text) -> set[tuple[bool, str]]:
    """Returns the glyphs that it refers to."""
    font = _font(text.bold)
    names = [font.getBestCmap().get(ord(letter), ".notdef") for letter in text.text]
    starts = [0, *accumulate(font["hmtx"][name][0] for name in names)]
    scale = text.size / font["head"].unitsPerEm
    x, y = float(text.at[0] - text.align * scale * starts[-1]), float(text.at[1])
    place = f"matrix({scale:.5f} 0 0 {-scale:.5f} {x:.2f} {y:.2f})"
    line = _add(parent, "g", transform=place, **_paint("fill", text.color))
    for name, start in zip(names, starts, strict=False):
        _add(line, "use", x=start, **{XLINK: f"#{name}-{text.bold:d}"})
    unseen = _add(
        parent, "text", x=x, y=y, font_size=text.size, textLength=scale * starts[-1], fill_opacity=0
    )
    unseen.text = text.text
    return {(text.bold, name) for name in names}


def _svg_outline(parent: Any, outline: Outline) -> None:
    runs = (" ".join(f"{v:.2f}" for v in piece.ravel().tolist()) for piece in outline.pieces)
    steps = "".join(f"M{run}" + "Z" * outline.closed for run in runs)
    if outline.width is None:
        _add(parent, "path", d=steps, fill_rule="evenodd", **_paint("fill", outline.color))
    else:
        pen = {"stroke_width": float(outline.width), "stroke_linecap": "round" if outline.round else "butt"}
        _add(parent, "path", d=steps, fill="none", **pen, **_paint("stroke", outline.color))


def write_pdf(scene: Scene, style: Style, path: Path) -> None:
    """A pixel of the style's size is a point on the page."""
    from reportlab.pdfbase import pdfmetrics, ttfonts
    from reportlab.pdfgen.canvas import Canvas

    for file in FONT_FILES:
        pdfmetrics.registerFont(ttfonts.TTFont(file, file))
    pdf = Canvas(str(path), style.size, initialFontName=FONT_FILES[False], invariant=True)
    pdf.transform(style.scale, 0, 0, -style.scale, 0, style.size[1])
    pdf.setFillColorRGB(*style.theme.page)
    pdf.rect(*style.page, stroke=False, fill=True)
    pdf.setLineJoin(1)
    for layer in scene.still + scene.layers:
        pdf.saveState()
        clip = pdf.beginPath()
        clip.rect(*layer.box)
        pdf.clipPath(clip, stroke=False)
        for item in _drawn(layer, style):
            pdf.setFillColorRGB(*item.color)
            (_pdf_text if isinstance(item, Text) else _pdf_outline)(pdf, item)
        pdf.restoreState()
    pdf.save()


def _pdf_text(pdf: Any, text: Any) -> None:
    font, line = FONT_FILES[text.bold], pdf.beginText()
    line.setFont(font, text.size)
    line.setTextTransform(
        1, 0, 0, -1, text.at[0] - text.align * pdf.stringWidth(text.text, font, text.size), text.at[1]
    )
    line.textOut(text.text)
    pdf.drawText(line)


def _pdf_outline(pdf: Any, outline: Any) -> None:
    path = pdf.beginPath()
    for first, *rest in (piece.round(2).tolist() for piece in outline.pieces):
        path.moveTo(*first)
        for point in rest:
            path.lineTo(*point)
        if outline.closed:
            path.close()
    if outline.width is not None:
        pdf.setStrokeColorRGB(*outline.color)
        pdf.setLineWidth(outline.width)
        pdf.setLineCap(int(outline.round))
    pdf.drawPath(path, stroke=outline.width is not None, fill=outline.width is None)
