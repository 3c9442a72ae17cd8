"""What the mouse does on the frame that was last drawn. Points are in layout units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from beliefscope.app.viewer.panes import Panes
from beliefscope.episodes.comparison import LETTERS
from beliefscope.episodes.contexts import Context
from beliefscope.episodes.recording import SLACK, Run, clock
from beliefscope.render import callouts
from beliefscope.render.charts import chart_of, title_of
from beliefscope.render.frames import context_of, missing
from beliefscope.render.layout import ON_THE_MAP, Layout, Slot, arrange
from beliefscope.render.readings import Facts, Item, Point
from beliefscope.render.scene import Aim, Box, Layer, Scene
from beliefscope.render.style import Style
from beliefscope.worlds import part

GRAB = 12  # units within which a point is under the pointer
WIDEST, CLOSEST = 300, 0.01  # as multiples of a world's close-up


@dataclass(frozen=True)
class Drawn:
    runs: Sequence[Run]
    time: float
    style: Style
    layout: Layout
    scene: Scene

    @property
    def world(self) -> str:
        return self.runs[0].scenario.world

    @property
    def slots(self) -> list[Slot]:
        return arrange(self.layout, self.runs, self.style).slots

    def layers(self, box: Box, *names: str) -> list[Layer]:
        return [
            each
            for each in self.scene.still + self.scene.layers
            if each.name in names and box.overlap(each.box)
        ]

    def context(self, run: int, slot: Slot) -> Context:
        return context_of(self.runs[run], self.layout.views[slot.pane], self.time)

    def runs_in(self, slot: Slot) -> Sequence[int]:
        numbers = range(len(self.runs)) if self.layout.overlay else [slot.run]
        kinds = part("render", self.world).VIEWS.get(self.layout.views[slot.pane], {"charts"})
        flat = not {"charts", "decision"} & set(kinds)
        return [number for number in numbers if flat and not missing(self.context(number, slot))]


class Pick(NamedTuple):
    run: Run
    view: str
    step: int
    item: Item


def _spot(at: Point) -> Box:
    return Box(*at, 1e-6, 1e-6)


def _before_camera(layer: Layer, at: Point) -> Point:
    return layer.camera.sees(_spot(at))[:2]


class Pointer:
    def __init__(self, panes: Panes) -> None:
        self._panes = panes
        self.drawn: Drawn | None = None
        self.at: Point | None = None  # where it hovers
        self.pick: Pick | None = None

    def slot(self, at: Point | None) -> Slot | None:
        slots = self.drawn.slots if self.drawn and at else ()
        return next((slot for slot in slots if at and slot.box.overlap(_spot(at))), None)

    def _layer(self, at: Point, *names: str) -> Layer | None:
        return next(iter(self.drawn.layers(_spot(at), *names)), None) if self.drawn else None

    def chart_time(self, at: Point, held_at: Point | None = None) -> float | None:
        """The time under a point, on the chart that is there or on which a drag began."""
        plot = self._layer(held_at or at, "plot")
        return _before_camera(plot, at)[0] if plot else None

    def pan(self, held_at: Point, by: Point) -> None:
        """Dragging a camera stops it from following."""
        slot, layer, drawn = self.slot(held_at), self._layer(held_at, "map"), self.drawn
        if not (slot and layer and drawn):
            return
        if self._panes.layout.follow and drawn.layout.views[slot.pane] in ON_THE_MAP:
            self._panes.change(follow=False)
            self._panes.aim(slot.pane, Aim.of(layer.camera, layer.box))
        (x, y), span = self._aim(slot, layer)
        zoom = min(layer.box.w, layer.box.h) / span
        self._panes.aim(slot.pane, Aim((x - by[0] / zoom, y - by[1] / zoom), span))

    def zoom(self, at: Point, factor: float) -> None:
        """What is under the pointer stays there."""
        slot, layer = self.slot(at), self._layer(at, "map")
        if slot and layer and self.drawn:
            aim, usual = self._aim(slot, layer), part("render", self.drawn.world).CLOSE_UP
            span = min(WIDEST * usual, max(CLOSEST * usual, aim.span / factor))
            (x, y), (cx, cy), share = aim.camera(layer.box).sees(_spot(at))[:2], aim.centre, span / aim.span
            self._panes.aim(slot.pane, Aim((x + (cx - x) * share, y + (cy - y) * share), span))

    def _aim(self, slot: Slot, layer: Layer) -> Aim:
        """Several moves may come between two frames, so the layout is ahead of the picture."""
        return self._panes.layout.aim(slot.pane) or Aim.of(layer.camera, layer.box)

    def click(self, at: Point) -> None:
        self.pick = self._nearest(at)

    def _nearest(self, at: Point) -> Pick | None:
        slot, layer, drawn = self.slot(at), self._layer(at, "map", "inset"), self.drawn
        if not (slot and layer and drawn):
            return None
        point, found = _before_camera(layer, at), []
        for number in drawn.runs_in(slot):
            run = drawn.runs[number]
            for item in part("render", drawn.world).items(drawn.context(number, slot), point):
                if (gap := math.dist(item.at, point)) <= max(item.reach, GRAB / layer.camera.sx):
                    found.append(
                        (gap, Pick(run, drawn.layout.views[slot.pane], run.step_at(drawn.time), item))
                    )
        return min(found, key=lambda pair: pair[0])[1] if found else None

    def follow_pick(self, runs: Sequence[Run], time: float) -> None:
        """Bring it up to this time. A particle or a detection exists for only one step."""
        if pick := self.pick:
            lasts = any(run is pick.run for run in runs) and (
                pick.item.lasting or pick.run.step_at(time) == pick.step
            )
            world, context = part("render", pick.run.scenario.world), context_of(pick.run, pick.view, time)
            items = world.items(context, pick.item.at) if lasts and not missing(context) else []
            same = [item for item in items if item.name == pick.item.name]
            self.pick = (
                pick._replace(item=min(same, key=lambda i: math.dist(i.at, pick.item.at))) if same else None
            )

    def overlays(self) -> list[Layer]:
        drawn, pick, layers = self.drawn, self.pick, []
        if not drawn:
            return []
        for slot in drawn.slots if pick else ():
            if (
                pick
                and drawn.layout.views[slot.pane] == pick.view
                and any(drawn.runs[n] is pick.run for n in drawn.runs_in(slot))
            ):
                for on in drawn.layers(slot.box, "map", "inset"):
                    radius = max(9, pick.item.reach * on.camera.sx + 3)
                    layers.append(callouts.ring(on.camera(*pick.item.at), radius, on.box, drawn.style))
        if self.at and any(read := self._reading(drawn, self.at)):
            layers.append(callouts.tooltip(self.at, read[0], tuple(read[1].items()), drawn.style))
        return layers

    def _reading(self, drawn: Drawn, at: Point) -> tuple[str, Facts]:
        """A title and values for what is under a point."""
        slot, layer = self.slot(at), self._layer(at, "map", "inset", "plot")
        if not (slot and layer):
            return "", {}
        point = _before_camera(layer, at)
        if layer.name == "plot":
            return self._chart_reading(drawn, drawn.layers(slot.box, "plot").index(layer), point[0])
        if not (readable := drawn.runs_in(slot)):
            return "", {}
        pick = self._nearest(at)
        run = next((n for n, each in enumerate(drawn.runs) if pick and each is pick.run), readable[0])
        whose = f"{LETTERS[run]}: " * (len(readable) > 1)
        facts = part("render", drawn.world).values_at(drawn.context(run, slot), point)
        return (whose + pick.item.name if pick else whose[:1]), facts

    def _chart_reading(self, drawn: Drawn, index: int, time: float) -> tuple[str, Facts]:
        runs, step = drawn.runs, int(abs(clock(drawn.runs) - time).argmin())
        name, time, facts = drawn.layout.chart_names(runs)[index], clock(runs)[step], {}
        for column in chart_of(runs, name, drawn.style).columns:
            for letter, run in zip(LETTERS, runs, strict=False):
                values = run.column(column)[: run.step_at(time) + 1]
                # A log's streams have their own rates, so its latest value stands.
                value = values[-1] if run.decides else [math.nan, *values[np.isfinite(values)][-1:]][-1]
                absent = "ended" if time > run.duration + SLACK else "none" * math.isnan(value)
                label = f"{letter}: " * (len(runs) > 1) + title_of(drawn.world, column)
                facts[label] = absent or f"{value:,.{4 + (abs(value) >= 1e4) * 4}g}".replace("-", "−")
        return f"Step {step}, {time:.2f} s", facts
