"""The layout as the user changes it."""

from dataclasses import replace
from typing import Any

from beliefscope.app.viewer.preferences import KeptLayout, Preferences
from beliefscope.errors import InputError
from beliefscope.render.layout import (
    DEFAULT_VIEWS,
    LAYERS,
    MAX_CHARTS,
    MAX_PANES,
    ON_THE_MAP,
    Layout,
    layout_of,
    view_names,
)
from beliefscope.render.scene import Aim


class Panes:
    def __init__(self, preferences: Preferences) -> None:
        self._preferences, self.world, self.layout = preferences, "", Layout()

    def enter(self, world: str) -> None:
        """Take up the layout that was last used in a world."""
        if world != self.world:
            kept = self._preferences.layouts.get(world, KeptLayout(views=DEFAULT_VIEWS))
            views = (
                tuple(view for view in kept.views if view in view_names(world))[:MAX_PANES] or DEFAULT_VIEWS
            )
            hidden = kept.hidden & set(LAYERS)
            self.world = world
            self.layout = Layout(views, kept.charts, kept.overlay, hidden, linked=kept.linked)

    def request(
        self, world: str, views: str | None, charts: str | None, hide: str | None, overlay: bool
    ) -> None:
        """Options from the command line, which last only until the window closes."""
        self.enter(world)
        asked = layout_of(world, DEFAULT_VIEWS if views is None else views, charts or (), hide or (), overlay)
        given = {"views": views, "charts": charts, "hidden": hide, "overlay": overlay}
        self.layout = replace(self.layout, **{name: getattr(asked, name) for name in given if given[name]})

    def change(self, **fields: Any) -> None:
        self.layout = replace(self.layout, **fields)
        if fields.keys() & KeptLayout.model_fields:
            self._preferences.layouts[self.world] = KeptLayout(**vars(self.layout))
            self._preferences.save()

    def reset(self) -> None:
        self.change(**vars(Layout()))

    def set_view(self, pane: int, view: str) -> None:
        panes = self._panes()
        panes[pane] = view, self._shared_aim(view)
        self._set(panes, self.layout.only)

    def add(self, view: str) -> None:
        if len(self.layout.views) >= MAX_PANES:
            raise InputError(f"At most {MAX_PANES} panes fit in a frame.")
        self._set([*self._panes(), (view, self._shared_aim(view))])

    def remove(self, pane: int) -> None:
        if len(self.layout.views) > 1:
            self._set([each for n, each in enumerate(self._panes()) if n != pane])

    def maximise(self, pane: int | None) -> None:
        """Give a pane the whole frame, or take it back."""
        self.change(only=pane if self.layout.only is None else None)

    def toggle_layer(self, layer: str) -> None:
        self.change(hidden=self.layout.hidden ^ {layer})

    def toggle_chart(self, name: str, shown: tuple[str, ...]) -> None:
        names = tuple(each for each in shown if each != name) if name in shown else (*shown, name)
        if len(names) > MAX_CHARTS:
            raise InputError(f"At most {MAX_CHARTS} charts fit in a frame. Take one away first.")
        if "charts" not in self.layout.views:
            self.add("charts")
        self.change(charts=names or shown)

    def aim(self, pane: int, aim: Aim | None) -> None:
        views, linked = self.layout.views, self.layout.linked and self.layout.views[pane] in ON_THE_MAP
        moved = [n == pane or (linked and view in ON_THE_MAP) for n, view in enumerate(views)]
        self.change(aims=tuple(aim if moves else self.layout.aim(n) for n, moves in enumerate(moved)))

    def toggle_link(self) -> None:
        self.change(linked=not self.layout.linked)
        for pane, (view, aim) in enumerate(self._panes()):
            if view in ON_THE_MAP and aim:
                return self.aim(pane, aim)

    def _panes(self) -> list[tuple[str, Aim | None]]:
        return [(view, self.layout.aim(pane)) for pane, view in enumerate(self.layout.views)]

    def _shared_aim(self, view: str) -> Aim | None:
        shared = (aim for other, aim in self._panes() if other in ON_THE_MAP)
        return next(shared, None) if self.layout.linked and view in ON_THE_MAP else None

    def _set(self, panes: list[tuple[str, Aim | None]], only: int | None = None) -> None:
        views, aims = zip(*panes, strict=True)
        self.change(views=views, aims=aims, only=only)
