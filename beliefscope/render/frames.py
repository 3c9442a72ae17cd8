"""A whole frame: the header, a pane for each view, and the charts. Here, and only here, contexts meet."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from beliefscope.episodes.comparison import LETTERS
from beliefscope.episodes.contexts import (
    BeliefContext,
    Context,
    DecisionContext,
    LatentContext,
    ObservationContext,
)
from beliefscope.episodes.recording import Run
from beliefscope.errors import InputError, suggest
from beliefscope.render.charts import charts
from beliefscope.render.decisions import lacks
from beliefscope.render.header import header, run_line
from beliefscope.render.layout import LAYERS, ON_THE_MAP, Layout, Slot, arrange
from beliefscope.render.pane import BODY, PAD, SMALL, pane, swatch, unknown
from beliefscope.render.scene import Aim, Box, Layer, Scene, Stage, Text, combine
from beliefscope.render.style import Style
from beliefscope.worlds import part

View = Callable[..., Scene]  # of a context, a box, a style and perhaps an aim
_KINDS = {
    LatentContext: "latent",
    ObservationContext: "observation",
    BeliefContext: "belief",
    DecisionContext: "decision",
}
# Among several runs, a label would not say whose it is, and one heat map would hide another.
NOT_SHARED = frozenset({*LAYERS["labels"], "heat"})
# Opaque marks that would cover the run beneath.
NOT_OVERLAID = frozenset({"floor", "view", "obstacles", "magnified area"})


def view_of(context: Context | DecisionContext, name: str | None) -> View:
    """The named view of a context, or its usual one."""
    if type(context) not in _KINDS:
        raise InputError(f"Expected a context, such as run[0].belief, not a {type(context).__name__}.")
    kind = _KINDS[type(context)]
    views = {
        view: kinds[kind] for view, kinds in part("render", context.world).VIEWS.items() if kind in kinds
    }
    if name is not None and name not in views:
        raise InputError(f"A {type(context).__name__} has no view {name!r}. {suggest(name, views)}")
    name = name or next(iter(views))
    if why := missing(context, name):
        raise InputError(f"There is nothing to draw. {why}.")
    return views[name]


def missing(context: Context | DecisionContext, view: str = "search") -> str:
    """Why a context has nothing to draw, if it has not."""
    if isinstance(context, DecisionContext):
        return lacks(view, context)
    if isinstance(context, BeliefContext):
        return (
            f"Invalid belief: {context.problem}"
            if context.problem
            else "No belief was logged" * (context.belief is None)
        )
    if isinstance(context, LatentContext):
        return "No truth was logged for this moment" * (context.truth is None)
    return "No observation was logged" * (context.observation is None)


def context_of(run: Run, view: str, time: float) -> Any:
    """What a view is given. The truth moves between decisions; everything else is of the last one."""
    world = part("render", run.scenario.world)
    if view == "truth" or view in world.SOLID_VIEWS:
        return run.latent_at(time)
    if "decision" in world.VIEWS[view]:
        return run.decision(run.step_at(time))
    return getattr(run[run.step_at(time)], next(iter(world.VIEWS[view])))


def can_overlay(runs: Sequence[Run]) -> bool:
    first = runs[0].scenario.map if runs else None
    return all(getattr(first, "same_place", first.__eq__)(run.scenario.map) for run in runs[1:])


def frame(runs: Run | Sequence[Run], time: float, style: Style, layout: Layout = Layout()) -> Scene:  # noqa: B008
    """One run, or several, at one moment."""
    runs = (runs,) if isinstance(runs, Run) else tuple(runs)
    layout = layout.suited_to(runs)
    places = arrange(layout, runs, style)
    lines = tuple(run_line(runs, n, time, box, style) for n, box in enumerate(places.run_lines))
    scenes = [header(runs, time, places.header, style, layout.blind), Scene((), lines)]
    for slot in places.slots:
        if layout.views[slot.pane] == "charts":
            scenes.append(charts(runs, layout.chart_names(runs), time, slot.box, style))
        elif layout.overlay and len(runs) > 1:
            scenes.append(_overlaid(runs, time, slot, style, layout))
        else:
            scenes.append(pane_scene(runs[slot.run], time, slot, style, layout))
    scene = combine(scenes)
    names = NOT_SHARED if layout.overlay and len(runs) > 1 else frozenset()
    if names := names.union(*(LAYERS[layer] for layer in layout.hidden)):
        return Scene(scene.still, tuple(_without(layer, names) for layer in scene.layers))
    return scene


def pane_scene(
    run: Run, time: float, slot: Slot, style: Style, layout: Layout, aim: Aim | None = None
) -> Scene:
    name, box, step = layout.views[slot.pane], slot.box, run[run.step_at(time)]
    kinds, context = part("render", run.scenario.world).VIEWS[name], context_of(run, name, time)
    if layout.blind and isinstance(context, LatentContext | DecisionContext):
        return (
            _remembered(kinds["belief"], step.belief, box, style)
            if "belief" in kinds
            else _blank(name, "Hidden until the episode ends", box, style)
        )
    if why := missing(context, name):
        return _blank(name, why, box, style, alarm=bool(getattr(context, "problem", "")))
    if "both" in kinds and step.belief.belief:
        return _remembered(kinds["both"], context, step.latent, step.belief, box, style)
    aim = aim or _aim(run, time, context, slot.pane, layout)
    scene = _remembered(next(iter(kinds.values())), context, box, style, aim)
    if (
        name == "belief"
        and step.scored.truth
        and "truth" in layout.views
        and not layout.blind
        and "true pose" not in layout.hidden
    ):
        return _with_truth(step.scored, step.belief, scene, box, style)
    return scene


def _aim(run: Run, time: float, context: Context, pane: int, layout: Layout) -> Aim | None:
    """A belief's camera follows the true robot only if the user has linked it to the truth's."""
    world, aim = part("render", run.scenario.world), layout.aim(pane)
    if not (layout.follow and layout.views[pane] in ON_THE_MAP):
        return aim
    followed = run.latent_at(time) if layout.linked and not layout.blind else context
    return Aim(world.focus(context if missing(followed) else followed), aim.span if aim else world.CLOSE_UP)


@lru_cache(maxsize=64)
def _remembered(view: View, *arguments: Any) -> Scene:
    return view(*arguments)


def _overlaid(runs: Sequence[Run], time: float, slot: Slot, style: Style, layout: Layout) -> Scene:
    """The first run's pane, with the others' marks seen through its cameras."""
    base = pane_scene(runs[0], time, slot, style.of_run(0), layout)
    beneath = [layer for layer in base.layers if layer.name in ("map", "inset")]
    layers = []
    for number, run in enumerate(runs[1:] if beneath else (), 1):
        aim = Aim.of(beneath[0].camera, beneath[0].box)
        own = pane_scene(run, time, slot, style.of_run(number), layout, aim).layers
        for name in dict.fromkeys(layer.name for layer in beneath):
            camera = next(layer.camera for layer in beneath if layer.name == name)
            layers += [_lifted(layer, camera) for layer in own if layer.name == name]
    note = f"readouts are {LETTERS[0]}'s" if beneath else f"{LETTERS[0]} only"
    return Scene((_noted(base.still[0], note, style), *base.still[1:]), (*base.layers, *layers))


@lru_cache(maxsize=64)
def _lifted(layer: Layer, camera: Any) -> Layer:
    return replace(_without(layer, NOT_OVERLAID), camera=camera, name="overlay")


@lru_cache(maxsize=16)
def _noted(card: Layer, note: str, style: Style) -> Layer:
    """A card with another note beside its title."""
    title = next(mark for mark in card.marks if isinstance(mark, Text))
    at = title.at[0] + 12 + style.width(title.text, title.size, True), title.at[1] + 1.5
    kept = (mark for mark in card.marks if mark is title or not isinstance(mark, Text))
    return replace(card, marks=(*kept, Text(at, note, style.theme.soft_ink, BODY)))


@lru_cache(maxsize=256)
def _without(layer: Layer, names: frozenset[str]) -> Layer:
    marks = (
        replace(mark, ground=tuple(m for m in mark.ground if m.name not in names))
        if isinstance(mark, Stage)
        else mark
        for mark in layer.marks
        if mark.name not in names
    )
    return replace(layer, marks=tuple(marks))


@lru_cache(maxsize=16)
def _blank(name: str, why: str, box: Box, style: Style, alarm: bool = False) -> Scene:
    theme = style.theme
    card, body, _ = pane(box, style, name.capitalize(), "", getattr(theme, name, theme.truth), footer=False)
    (x, y), lines = body.centre, why.replace(": ", ":\n").split("\n")
    texts = (
        Text(
            (x, y + 26 * n),
            style.shorten(line, body.w, BODY),
            theme.stop if alarm else theme.soft_ink,
            BODY,
            0.5,
            name="blank",
        )
        for n, line in enumerate(lines)
    )
    return Scene((card, Layer(body, (*unknown(body, theme), *texts))))


@lru_cache(maxsize=32)
def _with_truth(latent: LatentContext, belief: BeliefContext, drawn: Scene, box: Box, style: Style) -> Scene:
    """The comparison: the truth of the same decision, through the cameras that the belief view chose."""
    outline, layers = part("render", latent.world).true_pose, []
    for on in drawn.layers:
        layers.append(on)
        if on.name in ("map", "inset"):
            layers.append(replace(on, marks=outline(latent, belief, style.theme, on.camera.sx)))
    return Scene(
        drawn.still,
        (*layers, _true_pose_key("truth then" if belief.age else "truth", latent.world, box, style)),
    )


@lru_cache(maxsize=32)
def _true_pose_key(label: str, world: str, box: Box, style: Style) -> Layer:
    x, y = box.right - PAD - style.width(label, SMALL), box.y + 29.5
    text, kind = Text((x, y), label, style.theme.soft_ink, SMALL), part("render", world).TRUE_POSE_SWATCH
    return Layer(box, (*swatch(kind, style.theme.truth, x - 26, y), text))
