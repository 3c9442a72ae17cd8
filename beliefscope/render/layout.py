"""A whole frame: the header, a pane for each view, and the charts. Here, and only here, contexts meet."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from beliefscope.episodes.contexts import BeliefContext, Context, LatentContext, ObservationContext
from beliefscope.episodes.recording import Run
from beliefscope.errors import InputError, suggest
from beliefscope.render.charts import charts
from beliefscope.render.pane import BODY, PAD, SMALL, TITLE, signed, swatch
from beliefscope.render.scene import Box, Layer, Scene, Text, combine
from beliefscope.render.style import Style
from beliefscope.worlds import part

DEFAULT_VIEWS = ("truth", "observation", "belief", "charts")
GAP = 14

View = Callable[[Any, Box, Style], Scene]
_KINDS = {LatentContext: "latent", ObservationContext: "observation", BeliefContext: "belief"}


def view_of(context: Context, name: str | None) -> View:
    """The named view of a context, or its usual one."""
    if type(context) not in _KINDS:
        raise InputError(f"Expected a context, such as run[0].belief, not a {type(context).__name__}.")
    kind = _KINDS[type(context)]
    views = {
        view: kinds[kind] for view, kinds in part("render", context.world).VIEWS.items() if kind in kinds
    }
    if name is not None and name not in views:
        raise InputError(f"A {type(context).__name__} has no view {name!r}. {suggest(name, views)}")
    return views[name or next(iter(views))]


def check_views(world: str, views: str | Sequence[str]) -> tuple[str, ...]:
    """View names, given as a list or with commas."""
    names = [name.strip().lower() for name in (views.split(",") if isinstance(views, str) else views)]
    known = [*part("render", world).VIEWS, "charts"]
    for name in names or [""]:
        if name not in known:
            raise InputError(f"Unknown view {name!r}. {suggest(name, known)}")
    return tuple(dict.fromkeys(names))


def frame(run: Run, time: float, style: Style, views: tuple[str, ...] = DEFAULT_VIEWS) -> Scene:
    """A run at one moment. Observation and belief are those of the last decision."""
    index, world = run.step_at(time), part("render", run.scenario.world)
    step, panes = run[index], [name for name in views if name != "charts"]
    top, boxes, strip = _arrange(style, len(panes), "charts" in views)
    scenes = [_header(run, time, top, style)]
    for name, box in zip(panes, boxes, strict=True):
        kind, view = next(iter(world.VIEWS[name].items()))
        context = run.latent_at(time) if name == "truth" else getattr(step, kind)
        scenes.append(_remembered(view, context, box, style))
        if kind == "belief" and "truth" in views:
            scenes.append(_true_pose(step.latent, step.belief, scenes[-1].layers, box, style))
    if strip:
        scenes.append(charts(run, time, strip, style, GAP))
    return combine(scenes)


@lru_cache(maxsize=32)
def _remembered(view: View, context: Context, box: Box, style: Style) -> Scene:
    return view(context, box, style)


@lru_cache(maxsize=8)
def _arrange(style: Style, panes: int, with_charts: bool) -> tuple[Box, list[Box], Box | None]:
    page = style.page.inset(GAP, GAP)
    top = Box(page.x, page.y - 6, page.w, 68)
    rest = Box(page.x, top.bottom + 6, page.w, page.bottom - top.bottom - 6)
    strip = None
    if with_charts:
        height = min(210, max(140, 0.21 * rest.h)) if panes else rest.h
        strip, rest = (
            Box(rest.x, rest.bottom - height, rest.w, height),
            rest._replace(h=rest.h - height - GAP),
        )
    grids = [_rows_of(rest, panes, columns) for columns in range(1, panes + 1)]
    roomiest = max(grids, key=lambda boxes: min(0.75 * boxes[0].w, boxes[0].h - 160), default=[])
    return top, [style.snap(box) for box in roomiest], strip


def _rows_of(box: Box, count: int, columns: int) -> list[Box]:
    """That many boxes in rows. A short last row is stretched to leave no hole."""
    rows = box.grid(1, math.ceil(count / columns), GAP)
    return [
        cell for n, row in enumerate(rows) for cell in row.grid(min(columns, count - n * columns), 1, GAP)
    ]


@lru_cache(maxsize=4)
def _true_pose(
    latent: LatentContext, belief: BeliefContext, drawn: tuple[Layer, ...], box: Box, style: Style
) -> Scene:
    """The comparison: the truth of the same decision, through the cameras that the belief view chose."""
    outline, theme = part("render", latent.world).true_pose, style.theme
    layers = [
        Layer(on.box, outline(latent, belief, theme, on.camera.sx), on.camera)
        for on in drawn
        if on.name == "map"
    ]
    return Scene((_true_pose_key(box, style),), tuple(layers))


@lru_cache(maxsize=4)
def _true_pose_key(box: Box, style: Style) -> Layer:
    x, y = box.right - PAD - style.width("truth", SMALL), box.y + 29.5
    text = Text((x, y), "truth", style.theme.soft_ink, SMALL)
    return Layer(box, (*swatch("outline", style.theme.truth, x - 26, y), text))


def _header(run: Run, time: float, box: Box, style: Style) -> Scene:
    index = run.step_at(time)
    row = run[index].row
    if index < run.decisions:
        doing = "next action", run[index + 1].row.action_name
    else:
        doing = "ended", row.reason if run.complete else "recording stops"
    readouts = [
        ("time", f"{time:.2f} s", 84 + 12 * len(f"{run.duration:.0f}")),
        ("decision", f"{index} / {run.decisions}", 50 + 22 * max(2, len(str(run.decisions)))),
        (doing[0], doing[1].replace("_", " "), 186),
        ("return", signed(row.total_reward, 1), 104),
    ]
    x = left = box.right - sum(width for _, _, width in readouts)
    layers = []
    for label, value, width in readouts:
        layers.append(_readout(label, value, Box(x, box.y, width, box.h), style))
        x += width
    header = run.header
    subject = run.scenario.settings.subject
    about = (
        f"{subject}: " * bool(subject)
        + f"{header.policy} policy, fed from {header.policy_input}  ·  seed {header.seed}"
    )
    return Scene((_title(run.scenario.name, about, box._replace(w=left - box.x - 16), style),), tuple(layers))


@lru_cache(maxsize=4)
def _title(name: str, about: str, box: Box, style: Style) -> Layer:
    x, room, theme = box.x + 4, box.w - 4, style.theme
    name_text = Text((x, box.y + 22), style.shorten(name, room, 30, True), theme.ink, 30, bold=True)
    return Layer(
        box, (name_text, Text((x, box.y + 53), style.shorten(about, room, BODY), theme.soft_ink, BODY))
    )


@lru_cache(maxsize=16)
def _readout(label: str, value: str, box: Box, style: Style) -> Layer:
    x, theme = box.x + 4, style.theme
    number = Text((x, box.y + 47), style.shorten(value, box.w - 6, TITLE), theme.ink, TITLE, name=label)
    return Layer(box, (Text((x, box.y + 19), label, theme.soft_ink, SMALL), number))
