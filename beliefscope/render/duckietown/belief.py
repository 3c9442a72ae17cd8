"""The belief view: where the agent thinks it is, and the ducks are, on the map that it knows."""

from beliefscope.episodes.contexts import BeliefContext
from beliefscope.render import cloud
from beliefscope.render.duckietown import figures
from beliefscope.render.duckietown.ground import SCALE_ROOM, backdrop, ground, muted, whole_map
from beliefscope.render.pane import Key, Label, pane, percent
from beliefscope.render.scene import Aim, Box, Camera, Mark, Scene, over
from beliefscope.render.style import Style, Theme


def belief_view(context: BeliefContext, box: Box, style: Style, aim: Aim | None = None) -> Scene:
    theme, town, ducks = style.theme, context.map, context.belief.estimates.ducks
    frame = pane(box, style, "Belief", "what the agent thinks" if box.w > 470 else "", theme.belief)
    whole = whole_map(town, frame.body)
    camera = aim.camera(frame.body) if aim else whole
    keys = (
        [Key("dot", theme.belief, "duck crossing", percent(max(duck.crossing for duck in ducks)))]
        if ducks
        else []
    )

    def beneath(inset: Box, close: Camera) -> tuple[Mark, ...]:
        return ground(town, muted(theme), close.sees(inset))

    layers = cloud.belief_layers(
        context.belief, frame, style, camera, whole.sx, beneath, keys, _movers(context, theme), SCALE_ROOM
    )
    return over(frame.card, backdrop(town, frame.body, camera, style, muted(theme)), layers, bool(aim))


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
