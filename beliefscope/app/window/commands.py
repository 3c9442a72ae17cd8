"""Everything in the menu bar."""

from functools import partial
from typing import TYPE_CHECKING

from beliefscope.app.window import dialogs, menus
from beliefscope.app.window.menus import Command, Entry, Submenu
from beliefscope.render.frames import can_overlay

if TYPE_CHECKING:
    from beliefscope.app.window.main import Window


def menu_bar(window: "Window") -> dict[str, list[Entry]]:
    help_menu: list[Entry] = [
        Command("&Keys and Mouse", lambda: dialogs.shortcuts(window, window.menu_actions()), "F1"),
        Command("&About", partial(dialogs.about, window)),
    ]
    return {
        "&File": _file(window),
        "&Play": _play(window),
        "&View": _view(window),
        "&Run": _run(window),
        "&Help": help_menu,
    }


def _file(window: "Window") -> list[Entry]:
    viewer = window.viewer

    def export(movie: bool) -> None:
        if viewer.tracks.current:
            dialogs.ExportForm(window, viewer, viewer.tracks.current, movie, window.canvas.look.size)

    def has_run() -> bool:
        return bool(viewer.tracks.all)

    return [
        Command("&Open…", partial(dialogs.open_files, window, viewer, False), "Ctrl+O"),
        Command("Open Config &Folder…", partial(dialogs.open_folder, window, viewer)),
        Submenu("Open &Scenario", partial(menus.scenarios, viewer)),
        Submenu("Open &Recent", partial(menus.recent, viewer)),
        Command(
            "Co&mpare With…",
            partial(dialogs.open_files, window, viewer, True),
            "Ctrl+Shift+O",
            enabled=has_run,
        ),
        None,
        Command("Save Run &As…", partial(dialogs.save, window, viewer), "Ctrl+S", enabled=has_run),
        Command("Export &Video…", partial(export, True), "Ctrl+E", enabled=has_run),
        Command("Export &Picture…", partial(export, False), "Ctrl+Shift+E", enabled=has_run),
        None,
        Command("&Close Run", viewer.tracks.remove, "Ctrl+W", "close", enabled=has_run),
        Command("&Quit", window.close, "Ctrl+Q"),
    ]


def _play(window: "Window") -> list[Entry]:
    viewer, playhead = window.viewer, window.viewer.playhead
    return [
        Command("&Play or Pause", playhead.toggle, "Space", "play"),
        Command("Previous Decision", partial(playhead.step_by, -1), "Left", "back"),
        Command("Next Decision", partial(playhead.step_by, 1), "Right", "forward"),
        Command("Previous Event", partial(viewer.jump, -1), "Shift+Left", "earlier"),
        Command("Next Event", partial(viewer.jump, 1), "Shift+Right", "later"),
        Command("Go to the Start", partial(playhead.seek, 0), "Home"),
        Command("Go to the End", lambda: playhead.seek(playhead.last_step), "End"),
        None,
        Command("&Faster", partial(playhead.change_speed, 1), "+; ="),
        Command("&Slower", partial(playhead.change_speed, -1), "-"),
        None,
        Command("&Loop", playhead.toggle_loop, "L", "loop", lambda: playhead.looping),
        Command("Start the Range Here", playhead.mark_in, "I"),
        Command("End the Range Here", playhead.mark_out, "O"),
        Command("Clear the Range", partial(playhead.set_range, 0, 0), "X", enabled=lambda: playhead.range),
    ]


def _view(window: "Window") -> list[Entry]:
    viewer, panes, pointer = window.viewer, window.viewer.panes, window.viewer.pointer

    def switch(text: str, field: str, key: str) -> Command:
        def on() -> bool:
            return bool(getattr(panes.layout, field))

        return Command(text, lambda: panes.change(**{field: not on()}), key, field, on)

    def maximise() -> None:
        slot = pointer.slot(pointer.at)
        panes.maximise(slot.pane if slot else 0)

    return [
        Submenu("&Add Pane", partial(menus.new_panes, viewer)),
        Submenu("&Charts", partial(menus.charts, viewer)),
        Submenu("&Layers", partial(menus.layers, viewer)),
        Command("&Maximise Pane", maximise, "M", checked=lambda: panes.layout.only is not None),
        switch("&Overlay Runs", "overlay", "V")._replace(
            enabled=lambda: len(viewer.runs) > 1 and can_overlay(viewer.runs)
        ),
        None,
        switch("&Follow the Robot", "follow", "F"),
        Command("Lin&k Cameras", panes.toggle_link, "K", checked=lambda: panes.layout.linked),
        Command("&Reset Cameras", partial(panes.change, aims=(), follow=False), "R"),
        Command("Reset La&yout", panes.reset),
        None,
        Submenu("&Theme", partial(menus.themes, viewer)),
        Command("Side &Panels", window.toggle_panels, "P", checked=lambda: not window.panels.isHidden()),
        Command("F&ull Screen", window.toggle_full_screen, "F11"),
    ]


def _run(window: "Window") -> list[Entry]:
    viewer = window.viewer

    def branch() -> None:
        if viewer.tracks.current:
            dialogs.BranchForm(window, viewer, viewer.tracks.current)

    def free() -> bool:
        return bool(
            viewer.tracks.current and viewer.tracks.current.run.header.simulated and not viewer.tracks.hand
        )

    return [
        Command("&Branch Here…", branch, "B", enabled=free),
        Command("&Take Over Here", viewer.tracks.take_over, "T", enabled=free),
        None,
        Command("&Drive from the Start", partial(viewer.tracks.drive, False), "Ctrl+D", enabled=free),
        Command("Drive B&lind", partial(viewer.tracks.drive, True), "Ctrl+Shift+D", enabled=free),
        None,
        Command("&Stop Driving, or Cancel", viewer.escape, "Esc", "cancel"),
    ]
