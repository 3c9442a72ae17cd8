"""What the window shows, and when. It knows nothing of Qt: widgets observe it and send it intent."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.app.viewer.jobs import Job
from beliefscope.app.viewer.messages import Messages, explain
from beliefscope.app.viewer.outputs import Outputs
from beliefscope.app.viewer.panes import Panes
from beliefscope.app.viewer.playhead import Playhead
from beliefscope.app.viewer.pointer import Drawn, Pointer
from beliefscope.app.viewer.preferences import Preferences
from beliefscope.app.viewer.tracks import Tracks
from beliefscope.app.viewer.whatif import WhatIf
from beliefscope.episodes.recording import Run, clock
from beliefscope.errors import InputError
from beliefscope.fuzzing.records import Survey
from beliefscope.render.charts import chart_names
from beliefscope.render.export import Export
from beliefscope.render.frames import can_overlay, frame
from beliefscope.render.layout import Layout
from beliefscope.render.readings import Moment, Point, moments
from beliefscope.render.reports.survey import survey_scene
from beliefscope.render.scene import Layer, Scene, Text
from beliefscope.render.style import THEMES, Style, theme_named

STARTING = "Starting the simulator. The very first start compiles it, for up to 30 s."
EMPTY = "Open a scenario or a recording, or drop one here."
LEAD = 0.03  # s before it is needed that a driver's action is taken, so that play does not stall


class Viewer:
    def __init__(self, theme: str | None = None) -> None:
        self.preferences = Preferences.load()
        self.theme = theme or (self.preferences.theme if self.preferences.theme in THEMES else "dark")
        theme_named(self.theme)
        self.messages, self.playhead, self.panes = Messages(), Playhead(), Panes(self.preferences)
        self.pointer = Pointer(self.panes)
        self.tracks = Tracks(self.playhead, self.panes, self.preferences, self.messages)
        self.what_if = WhatIf(self.tracks)
        self.outputs = Outputs(self.preferences, self.messages)
        self._observers: list[Callable[[], None]] = []

    def subscribe(self, observer: Callable[[], None]) -> None:
        """Call `observer` now and after every change."""
        self._observers.append(observer)
        observer()

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around any change. Observers hear of it, and an error is shown, not raised."""
        try:
            yield
        except Exception as error:
            self.messages.error = explain(error)
        self.notify()

    def notify(self) -> None:
        self._fit()
        self.messages.logged = False
        with suppress(InputError):  # a damaged step, which the frame reports
            self.pointer.follow_pick(self.runs, self.playhead.time)
        for observer in self._observers:
            observer()

    @property
    def runs(self) -> list[Run]:
        return [track.run for track in self.tracks.shown]

    @property
    def blind(self) -> bool:
        return bool(self.tracks.hand and self.tracks.hand.blind)

    @property
    def layout(self) -> Layout:
        """The user's, as far as it suits these runs."""
        layout, runs = self.panes.layout.suited_to(self.runs), self.runs
        charts = tuple(name for name in layout.charts if runs and name in chart_names(runs))
        return replace(layout, charts=charts, overlay=layout.overlay and can_overlay(runs), blind=self.blind)

    @property
    def moments(self) -> list[Moment]:
        found, tried = [] if self.blind else moments(self.runs), self.what_if.moments
        return sorted([*found, *tried], key=lambda moment: moment.start) if tried else found

    @property
    def job(self) -> Job | None:
        """The one whose progress to show."""
        return next((job for job in (*self.tracks.jobs, *self.outputs.jobs) if not job.cancelled), None)

    def scene(self, style: Style) -> Scene:
        self.pointer.drawn, message = None, STARTING if self.tracks.coming else EMPTY
        if self.overview:
            return survey_scene(self.overview, style)
        if runs := self.runs:
            try:
                time, layout = self.playhead.time, self.layout
                scene = frame(runs, time, style, layout)
                self.pointer.drawn = Drawn(runs, time, style, layout, scene)
                return Scene(scene.still, (*scene.layers, *self.pointer.overlays()))
            except InputError as error:  # a damaged step
                message = str(error)
        text = Text(
            style.page.centre, style.shorten(message, style.page.w - 40, 26), style.theme.soft_ink, 26, 0.5
        )
        return Scene(layers=(Layer(style.page, (text,)),))

    @property
    def overview(self) -> Survey | None:
        """The fuzzing run whose map is showing."""
        return None if self.tracks.all or self.tracks.coming else self.tracks.survey

    def click(self, at: Point, style: Style) -> None:
        if not self.overview:
            return self.pointer.click(at)
        for mark in survey_scene(self.overview, style).find("group"):
            if math.dist(mark.at, at) < 16:
                return self.tracks.choose_bug(int(mark.text))

    def set_theme(self, theme: str) -> None:
        self.theme = self.preferences.theme = theme
        self.preferences.save()

    def go_to(self, moment: Moment) -> None:
        self.playhead.start_at(moment.start, playing=False)
        self.messages.notice = f"{moment.start:.1f} s: {moment.label}"

    def jump(self, direction: int) -> None:
        """To the next or the previous event."""
        if moment := self.playhead.neighbour(self.moments, direction):
            self.go_to(moment)
        else:
            self.messages.notice = f"There is no {'later' if direction > 0 else 'earlier'} event."

    def export(self, path: Path, **options: Any) -> None:
        """The layout as it is: a video of the range, or a still of the cursor's moment."""
        self.tracks.stop_driving()
        job, playhead = Export(path, self.layout, theme=self.theme, **options), self.playhead
        if job.is_movie and playhead.range:
            job = replace(job, start=playhead.range[0], end=playhead.range[1])
        elif job.is_still:
            job = replace(job, time=playhead.time)
        self.outputs.export(self.tracks.shown, job)

    def cancel(self) -> None:
        if job := self.job:
            self.tracks.cancel(job)
            job.cancelled, self.messages.notice = True, "Cancelled."

    def escape(self) -> None:
        """Back out of whatever is uppermost."""
        if self.tracks.hand:
            self.tracks.stop_driving()
        elif self.messages.error:
            self.messages.error = ""
        elif self.job:
            self.cancel()
        else:
            self.pointer.pick = None
            self.panes.change(only=None)

    def advance(self, seconds: float) -> None:
        """Let that much time pass, and take in what other threads have done."""
        tracks, playhead, had_runs = self.tracks, self.playhead, bool(self.tracks.all)
        busy = tracks.coming or self.outputs.jobs or not all(track.settled for track in tracks.all)
        if not (busy or self.messages.logged or (playhead.playing and had_runs)):
            return
        with self.changing():
            tracks.collect()
            self.outputs.collect()
            self._fit()
            playhead.advance(seconds * had_runs)
            hand = tracks.hand
            if (
                hand
                and playhead.playing
                and hand.step == self.runs[0].decisions
                and not self.runs[0].complete
            ):
                hand.decide(due=playhead.time + LEAD * playhead.speed >= playhead.duration)
                if hand.step > self.runs[0].decisions:  # quick taps must not leave the picture behind
                    playhead.start_at(max(playhead.time, playhead.duration - LEAD), playing=True)

    def close(self) -> bool:
        """Stop all work, unless the user would rather keep a run. Returns whether it did."""
        if closed := self.tracks.close():
            self.outputs.close()
            self.messages.close()
        return closed

    def _fit(self) -> None:
        runs, growing = self.runs, not (self.runs and all(track.settled for track in self.tracks.shown))
        self.playhead.cover(clock(runs) if runs else np.zeros(1), growing)
