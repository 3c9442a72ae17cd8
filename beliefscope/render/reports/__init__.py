"""The figures that sum up many episodes."""

from beliefscope.render.header import title
from beliefscope.render.pane import GAP
from beliefscope.render.scene import Box, Layer
from beliefscope.render.style import Style


def titled_page(style: Style, name: str, note: str) -> tuple[Layer, Box]:
    """The heading, and the room under it."""
    page = style.page.inset(GAP, GAP)
    heading = title(name, note, Box(page.x, page.y - 6, page.w, 68), style)
    return heading, Box(page.x, page.y + 68, page.w, page.h - 68)
