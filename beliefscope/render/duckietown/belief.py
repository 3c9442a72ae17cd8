"""The belief view: where the agent thinks it is, and the ducks are, on the map that it knows."""

from beliefscope.belief.cloud import MAX_MODES
from beliefscope.episodes.contexts import BeliefContext
from beliefscope.render import cloud
from beliefscope.render.duckietown import figures
from beliefscope.render.duckietown.ground import SCALE_ROOM, backdrop, ground, muted, whole_map
from beliefscope.render.pane import ROW, Key, Label, labels, legend, pane, percent, scale_bar, well
from beliefscope.render.scene import Aim, Box, Layer, Mark, Polygon, Scene, over
from beliefscope.render.style import Style, Theme, faded

HEADINGS, CLOSE_HEADINGS, MAGNIFIED_HEADINGS = 120, 600, 30


def belief_view(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, town, belief = style.theme, context.map, context.belief
    frame = pane(box, style, "Belief", "what the agent thinks" if box.w > 470 else "", theme.belief)
    body, (inset, beside) = frame.body, _share(frame.footer, style)
    camera = aim.camera(body) if aim else whole_map(town, body)
    density = cloud.density_marks(belief, theme)
    rings, tags = cloud.mode_marks(belief, theme, camera.sx)
    ducks, duck_tags = _movers(context, theme)

    count = CLOSE_HEADINGS if aim and belief.summary.modes[0].spread * camera.sx > 40 else HEADINGS
    far = [*ducks, *cloud.heading_marks(belief, theme, count, 7 / camera.sx), *rings, *density]
    magnified: list[Layer] = []
    if inset.h:
        close = cloud.magnifier(belief, inset, 2 * whole_map(town, body).sx)
        seen = close.sees(inset)
        far.insert(0, Polygon(seen.corners, None, faded(theme.soft_ink, 0.45), name="magnified area"))
        rim = Polygon(inset.inset(1.5, 1.5).corners, None, theme.rule, 3)
        magnified = [
            Layer(inset, (well(seen, theme.well), *ground(town, muted(theme), seen)), close),
            Layer(
                inset,
                (*density, *cloud.heading_marks(belief, theme, MAGNIFIED_HEADINGS, 7 / close.sx)),
                close,
                "inset",
            ),
            Layer(inset, (rim, *scale_bar(inset, style, close.sx))),
        ]
    layers = (
        Layer(body, tuple(far), camera, name="map"),
        Layer(body, tuple(labels(body._replace(h=body.h - SCALE_ROOM), style, camera, tags + duck_tags))),
        *magnified,
        legend(beside, style, _keys(context, theme, count)),
    )
    return over(frame.card, backdrop(town, body, camera, style, muted(theme)), layers, bool(aim))


def _share(footer: Box, style: Style) -> tuple[Box, Box]:
    """Room for the inset, and for the legend."""
    if footer.w < 380 and footer.h >= 7 * ROW:
        inset = style.snap(footer._replace(h=min(footer.w, max(0.42 * footer.h, footer.h - 180))))
        return inset, Box(footer.x, inset.bottom + 4, footer.w, footer.bottom - inset.bottom - 4)
    inset = style.snap(footer._replace(w=min(max(78, min(0.44 * footer.w, footer.w - 250)), 1.6 * footer.h)))
    return inset, Box(inset.right + 14, footer.y, footer.right - inset.right - 14, footer.h)


def _movers(context: BeliefContext, theme: Theme) -> tuple[list[Mark], list[Label]]:
    """Each place that a duck may be, as solid as it is likely; and the other Duckiebots."""
    marks: list[Mark] = []
    tags = []
    things = [thing for thing in context.map.movers if thing.is_duck]
    for thing, duck in zip(things, context.belief.estimates.ducks, strict=True):
        for where in duck.places[::-1]:
            alpha = 0.12 + 0.88 * where.probability
            marks += figures.duck(
                (where.x, where.z, thing.heading), thing.extents[1], theme.belief, theme, alpha
            )
        likely = [where for where in duck.places if where.probability >= 0.1 and len(things) <= 4]
        tags += [
            Label((where.x, where.z), f"duck {percent(where.probability)}", theme.belief) for where in likely
        ]
    drivers = [thing for thing in context.map.movers if thing.drives]
    for thing, bot in zip(drivers, context.belief.estimates.duckiebots, strict=True):
        marks += figures.fixture(thing, (bot.x, bot.z, bot.heading), theme)
    return marks, tags


def _area(square_metres: float) -> str:
    square_cm = 1e4 * square_metres
    return f"{square_metres:.2f} m²" if square_cm >= 1000 else f"{square_cm:.{int(square_cm < 10)}f} cm²"


def _keys(context: BeliefContext, theme: Theme, drawn: int) -> tuple[Key, ...]:
    belief = context.belief
    summary, ducks, modes = belief.summary, belief.estimates.ducks, len(belief.summary.modes)
    keys = [
        Key("outline", theme.belief_bright, "50% region", _area(belief.area(summary.level50))),
        Key("outline", theme.belief, "90% region", _area(belief.area(summary.level90))),
        Key(
            "arrow",
            theme.belief_bright,
            "particles",
            f"{min(drawn, summary.particles)} of {summary.particles:,}",
        ),
    ]
    if ducks:
        keys.append(Key("dot", theme.belief, "duck crossing", percent(max(duck.crossing for duck in ducks))))
    return (*keys, Key("", theme.belief, "modes", f"{modes} or more" if modes == MAX_MODES else str(modes)))
