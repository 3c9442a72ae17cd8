"""What a frame shows, and where each part of it goes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from beliefscope.episodes.recording import Run
from beliefscope.errors import InputError, suggest
from beliefscope.render.charts import columns, usual_charts
from beliefscope.render.pane import GAP, split
from beliefscope.render.scene import Aim, Box
from beliefscope.render.style import Style
from beliefscope.worlds import part

DEFAULT_VIEWS = ("truth", "observation", "belief", "charts")
ON_THE_MAP = ("truth", "belief")  # views whose cameras can be linked, and can follow
MAX_PANES = MAX_CHARTS = 8
RUN_LINE = 34  # units high

Names = str | Sequence[str]  # a list, or one text with commas

# What can be hidden, and the names of its marks.
LAYERS = {
    "trail": ("trail",),
    "field of view": ("field of view",),
    "density": ("density", "heat", "region", "core"),
    "particles": ("headings",),
    "true pose": ("true pose", "true place"),
    "labels": ("label", "tag", "magnified area"),
}


@dataclass(frozen=True)
class Layout:
    views: tuple[str, ...] = DEFAULT_VIEWS  # one for each pane; "charts" is the strip under the others
    charts: tuple[str, ...] = ()  # none for the world's usual ones
    overlay: bool = False  # several runs share each pane
    hidden: frozenset[str] = frozenset()  # of LAYERS
    only: int | None = None  # a pane that has the frame to itself
    aims: tuple[Aim | None, ...] = ()  # by pane
    linked: bool = False
    follow: bool = False
    blind: bool = False  # nothing may give the truth away

    def aim(self, pane: int) -> Aim | None:
        return self.aims[pane] if pane < len(self.aims) else None

    @property
    def panes(self) -> list[int]:
        """Those that show."""
        return list(range(len(self.views))) if self.only is None else [self.only]

    def suited_to(self, runs: Sequence[Run]) -> "Layout":
        """A log of nothing but a supervisor's records has a usual layout of its own."""
        if self.views == DEFAULT_VIEWS and runs and all(run.supervised and not run.supplies for run in runs):
            return replace(self, views=("supervisor",), only=None)
        return self

    def panes_for(self, runs: Sequence[Run]) -> list[int]:
        """The usual layout leaves out what a log has nothing for."""
        if self.views != DEFAULT_VIEWS or self.only is not None:
            return self.panes
        supplied = {"charts"}.union(*(run.supplies for run in runs))
        return [pane for pane in self.panes if self.views[pane].replace("truth", "latent") in supplied]

    def chart_names(self, runs: Sequence[Run]) -> tuple[str, ...]:
        return (
            part("render", runs[0].scenario.world).BLIND_CHARTS
            if self.blind
            else self.charts or usual_charts(runs)
        )


def view_names(world: str) -> list[str]:
    return [*part("render", world).VIEWS, "charts"]


def layout_of(
    world: str, views: Names, charts: Names = (), hide: Names = (), overlay: bool = False
) -> Layout:
    """From a user's options. Which charts exist is known only once there is a run."""
    hidden = frozenset(_checked("layer", hide, LAYERS))
    panes = _checked("view", views or [""], view_names(world))
    panes = _checked("view", [*panes, "charts"]) if charts else panes
    return Layout(panes, _checked("chart", charts), overlay, hidden)


def _checked(kind: str, given: Names, known: Iterable[str] | None = None) -> tuple[str, ...]:
    names = [str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)]
    names = names if known is None else [name.lower() for name in names]  # a user's own names keep their case
    for name in names:
        if known is not None and name not in known:
            raise InputError(
                f"There is no {kind} {name!r}{' in this world' * (kind == 'view')}. {suggest(name, known)}"
            )
    if len(set(names)) > MAX_PANES:
        raise InputError(f"At most {MAX_PANES} {kind}s fit in a frame, not {len(set(names))}.")
    return tuple(dict.fromkeys(names))


class Slot(NamedTuple):
    run: int
    pane: int
    box: Box


class Arrangement(NamedTuple):
    header: Box
    run_lines: list[Box]  # none for a single run
    slots: list[Slot]  # the strip of charts included


def arrange(layout: Layout, runs: Sequence[Run], style: Style) -> Arrangement:
    shown = layout.panes_for(runs)
    panes = tuple(pane for pane in shown if layout.views[pane] != "charts")
    strip = next((pane for pane in shown if pane not in panes), None)
    return _arrange(style, panes, strip, len(layout.chart_names(runs)), len(runs), layout.overlay)


@lru_cache(maxsize=8)
def _arrange(
    style: Style, panes: tuple[int, ...], strip: int | None, charts: int, runs: int, overlay: bool
) -> Arrangement:
    page = style.page.inset(GAP, GAP)
    top = Box(page.x, page.y - 6, page.w, 68)
    rest, lines, slots = _below(page, top.bottom + 6), [], []
    shared = runs > 1 and (overlay or not panes)
    if shared:
        across = min(runs, max(1, int(rest.w // 560)))
        lines = rest._replace(w=rest.w + 48, h=RUN_LINE * -(-runs // across)).grid(
            across, -(-runs // across), 0
        )
        lines = [line._replace(w=line.w - 48) for line in lines[:runs]]
        rest = _below(rest, lines[-1].bottom + 6)
    if strip is not None:
        height = min(210, max(140, 0.21 * rest.h)) if panes else rest.h
        if panes and columns(charts, rest._replace(h=height)) < charts:
            height = min(0.5 * rest.h, 1.7 * height)
        slots.append(Slot(0, strip, _below(rest, rest.bottom - height)))
        rest = rest._replace(h=rest.h - height - GAP)
    if panes:
        cells = 1 if shared else runs
        choices = [
            _fill(rest.grid(across, -(-cells // across), GAP)[:cells], panes, wide)
            for across in range(1, cells + 1)
            for wide in range(1, len(panes) + 1)
        ]
        own_lines, filled = max(choices, key=lambda choice: _room(choice[1][0].box))
        lines, slots = lines + own_lines, [slot._replace(box=style.snap(slot.box)) for slot in filled] + slots
    return Arrangement(top, lines, slots)


def _below(box: Box, y: float) -> Box:
    return Box(box.x, y, box.w, box.bottom - y)


def _fill(cells: list[Box], panes: tuple[int, ...], wide: int) -> tuple[list[Box], list[Slot]]:
    """A run in each cell, under a line of its own if there are several."""
    lines = [cell._replace(h=RUN_LINE) for cell in cells if len(cells) > 1]
    return lines, [
        Slot(run, pane, box)
        for run, cell in enumerate(cells)
        for pane, box in zip(
            panes,
            _below(cell, cell.y + (RUN_LINE + 2) * bool(lines)).rows(len(panes), wide, GAP),
            strict=True,
        )
    ]


def _room(box: Box) -> float:
    """How large a map can be drawn in a pane, and a little more if it keeps its legend."""
    body, footer = split(box)
    return min(0.8 * body.w, body.h, box.w - 120) + 40 * (footer.h > 0)
