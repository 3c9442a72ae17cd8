"""The robot, ducks, signs and other objects, seen from above. Shapes are given as (ahead, right)."""

from functools import lru_cache

import numpy as np

from beliefscope.render.scene import Color, Lines, Mark, Points, Polygon, arc
from beliefscope.render.style import Theme, faded, mix
from beliefscope.sim.duckietown.geometry import BODY, place, rectangle
from beliefscope.sim.duckietown.maps import Thing

At = tuple[float, float, float]  # x, z, heading

_WHEELS = np.array([[(-0.026, side), (0.026, side)] for side in (-0.057, 0.057)])
_ARROW = np.array([(-0.035, 0), (-0.058, -0.032), (0.04, 0), (-0.058, 0.032)])
_DUCK_BODY = np.concatenate([arc((-0.12, 0), (0.62, 0.62), -2.5, 2.5, 14), [(-1.0, 0)]])
_DUCK_HEAD = arc((0.38, 0), 0.38, count=12)
_DUCK_BILL = np.array([(0.62, -0.2), (0.98, -0.12), (0.98, 0.12), (0.62, 0.2)])
_OCTAGON = arc((0, 0), 1, np.pi / 8, 17 * np.pi / 8, 8)[:-1]
_DISC = arc((0, 0), 1, count=24)


def robot(at: At, color: Color, theme: Theme) -> list[Mark]:
    """Its outline is exactly the box that collides."""
    return [
        Polygon(place(BODY, *at), mix(theme.card, color, 0.35), color, 2, name="footprint"),
        Lines(place(_WHEELS, *at), color, 0, 0.016),
        Polygon(place(_ARROW, *at), color),
    ]


@lru_cache(maxsize=1024)  # most ducks are standing still
def duck(at: At, radius: float, color: Color, theme: Theme, alpha: float = 1.0) -> list[Mark]:
    body, head, bill = (place(part * radius, *at) for part in (_DUCK_BODY, _DUCK_HEAD, _DUCK_BILL))
    bill_color = theme.truth if color == theme.duck else color
    return [
        Polygon(body, faded(color, alpha), name="duck"),
        Polygon(bill, faded(bill_color, alpha)),
        Polygon(head, faded(color, alpha), faded(mix(color, theme.page, 0.45), alpha)),
    ]


def sign(x: float, z: float, radius: float, is_stop: bool, color: Color, ink: Color) -> list[Mark]:
    if not is_stop:
        return [Polygon(rectangle(-0.8, 0.8, -0.8, 0.8) * radius + (x, z), color, ink, 1.2, name="sign")]
    bar = np.array([(-0.5, 0), (0.5, 0)]) * radius + (x, z)
    return [
        Polygon(_OCTAGON * radius + (x, z), color, ink, 1.2, name="sign"),
        Lines(bar, ink, 0, 0.3 * radius, False),
    ]


def fixture(thing: Thing, at: At, theme: Theme) -> list[Mark]:
    """Any object but a duck, at its real footprint, with a little detail to tell the kinds apart."""
    x0, x1, z0, z1, _ = thing.extents
    edge = theme.ink if thing.drives else mix(theme.thing, theme.ink, 0.25)
    if thing.is_sign:
        facing = Lines(place([(0, 0), (1.9 * z1, 0)], *at), edge, 1.5)
        is_stop = thing.kind == "sign_stop"
        return [
            facing,
            *sign(at[0], at[1], 1.1 * z1, is_stop, theme.stop if is_stop else theme.thing, theme.paint),
        ]
    if not thing.solid:
        return [Polygon(place(thing.outline, *at), None, edge)]
    middle, half = np.array([x0 + x1, z0 + z1]) / 2, np.array([x1 - x0, z1 - z0]) / 2

    def inside(shape: Points) -> np.ndarray:
        """A shape given from -1 to 1 across the footprint."""
        return place(middle + half * np.asarray(shape), *at)

    if thing.kind in ("tree", "cone"):
        color = theme.tree if thing.kind == "tree" else theme.thing
        base = Polygon(place(thing.outline, *at), faded(color, 0.22), faded(color, 0.5), name="object")
        return [
            base,
            Polygon(inside(0.9 * _DISC), color),
            Polygon(inside(0.5 * _DISC), mix(color, theme.ink, 0.12)),
        ]
    detail: Points
    if thing.kind == "house":
        detail = [[(0, -0.3), (0, 0.3)], *([(0, 0.3 * b), (a, b)] for a in (-1, 1) for b in (-1, 1))]
    elif thing.kind in ("truck", "bus", "duckiebot"):
        detail = [[(0.42, -1), (0.42, 1)], [(0.75, -0.7), (0.75, 0.7)]]
    else:
        corners = rectangle(-0.8, 0.8, -0.7, 0.7).tolist()
        detail = [[corners[k - 1], corners[k]] for k in range(4)]
    body = Polygon(place(thing.outline, *at), mix(theme.thing, theme.card, 0.35), edge, 1.2, name="object")
    return [body, Lines(inside(detail), mix(edge, theme.thing, 0.4), 1.2)]
