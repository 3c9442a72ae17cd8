"""Menus, built from lists of commands."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from beliefscope.app.viewer import Viewer
from beliefscope.render.charts import chart_names, title_of
from beliefscope.render.layout import LAYERS, view_names
from beliefscope.render.style import THEMES
from beliefscope.sim.scenario import bundled_scenarios


class Command(NamedTuple):
    text: str
    do: Callable[[], object]
    keys: str = ""  # several are set apart by "; "
    name: str = ""  # for a button to find it by
    checked: Callable[[], bool] | None = None
    enabled: Callable[[], object] | None = None


class Submenu(NamedTuple):
    text: str
    entries: Callable[[], Iterable["Entry"]]  # asked each time that it opens


Entry = Command | Submenu | None  # None is a separator


def fill(menu: QMenu, viewer: Viewer, entries: Iterable[Entry]) -> list[tuple[QAction, Command]]:
    made = []
    for entry in entries:
        if entry is None:
            menu.addSeparator()
        elif isinstance(entry, Submenu):
            inner = menu.addMenu(entry.text)
            inner.aboutToShow.connect(partial(_refill, inner, viewer, entry))
        else:
            action = menu.addAction(entry.text)
            action.setShortcuts(QKeySequence.listFromString(entry.keys) if entry.keys else [])
            action.setCheckable(entry.checked is not None)
            action.triggered.connect(partial(_do, viewer, entry))
            refresh(action, entry)
            made.append((action, entry))
    return made


def refresh(action: QAction, command: Command) -> None:
    if command.checked:
        action.setChecked(command.checked())
    if command.enabled:
        action.setEnabled(bool(command.enabled()))


def _do(viewer: Viewer, command: Command, checked: bool = False) -> None:
    with viewer.changing():
        command.do()


def _refill(menu: QMenu, viewer: Viewer, submenu: Submenu) -> None:
    menu.clear()
    fill(menu, viewer, list(submenu.entries()) or [Command("None", lambda: None, enabled=lambda: False)])


def recent(viewer: Viewer) -> list[Entry]:
    return [
        Command(
            f"{Path(path).name}  –  {Path(path).parent}".replace("&", "&&"),
            partial(viewer.tracks.open, [path]),
        )
        for path in viewer.preferences.recent
    ]


def scenarios(viewer: Viewer) -> list[Entry]:
    return [Command(name, partial(viewer.tracks.open, [name])) for name in bundled_scenarios()]


def themes(viewer: Viewer) -> list[Entry]:
    return [
        Command(
            name.capitalize(), partial(viewer.set_theme, name), checked=partial(name.__eq__, viewer.theme)
        )
        for name in THEMES
    ]


def layers(viewer: Viewer) -> list[Entry]:
    shown = LAYERS.keys() - viewer.panes.layout.hidden
    return [
        Command(
            name.capitalize(),
            partial(viewer.panes.toggle_layer, name),
            checked=partial(shown.__contains__, name),
        )
        for name in LAYERS
    ]


def charts(viewer: Viewer) -> list[Entry]:
    if not viewer.runs or viewer.blind:
        return []
    world = viewer.panes.world
    shown = viewer.layout.chart_names(viewer.runs)
    return [
        Command(
            title_of(world, name).replace("&", "&&"),
            partial(viewer.panes.toggle_chart, name, shown),
            checked=partial(shown.__contains__, name),
        )
        for name in chart_names(viewer.runs)
    ]


def new_panes(viewer: Viewer) -> list[Entry]:
    names = view_names(viewer.panes.world) if viewer.runs else []
    taken = {"charts"} & set(viewer.panes.layout.views)
    return [
        Command(name.capitalize(), partial(viewer.panes.add, name)) for name in names if name not in taken
    ]


def pane_menu(parent: QWidget, viewer: Viewer, pane: int) -> QMenu:
    panes, layout = viewer.panes, viewer.panes.layout
    view = layout.views[pane]
    views: list[Entry] = [
        Command(name.capitalize(), partial(panes.set_view, pane, name), checked=partial(name.__eq__, view))
        for name in view_names(panes.world)
        if name != "charts"
    ]
    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    entries: list[Entry] = [
        *(charts(viewer) if view == "charts" else views),
        None,
        Command("Maximise" if layout.only is None else "Restore", partial(panes.maximise, pane)),
        Command("Reset Camera", partial(panes.aim, pane, None), enabled=partial(layout.aim, pane)),
        Submenu("Layers", partial(layers, viewer)),
        None,
        Submenu("Add Pane", partial(new_panes, viewer)),
        Command("Close Pane", partial(panes.remove, pane), enabled=lambda: len(layout.views) > 1),
    ]
    fill(menu, viewer, entries)
    return menu
