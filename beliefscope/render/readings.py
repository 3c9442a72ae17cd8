"""What can be read off a picture or a run: the things in a view, and the moments worth jumping to."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from beliefscope.episodes.comparison import LETTERS, differences
from beliefscope.episodes.findings import stretches
from beliefscope.episodes.recording import Run, clock
from beliefscope.episodes.steps import INVALID
from beliefscope.render.pane import signed
from beliefscope.worlds import part

STALL = 15  # vetoes in a row
Facts = dict[str, str]
Point = tuple[float, float]


class Item(NamedTuple):
    """Something in a view that can be pointed at."""

    name: str
    at: Point
    facts: Facts
    reach: float = 0.0  # its radius
    lasting: bool = True  # whether that name means the same thing at another step


class Moment(NamedTuple):
    start: float  # s
    end: float
    label: str
    hue: str  # the name of one of the theme's colours
    run: int | None = 0  # None if it is about them all
    finding: bool = False


def pose_facts(axes: str, x: float, y: float, heading: float | None = None) -> Facts:
    facts = {axis: f"{value:.3f} m".replace("-", "−") for axis, value in zip(axes, (x, y), strict=True)}
    return (
        facts
        if heading is None
        else {**facts, "heading": f"{signed(math.remainder(heading, math.tau), 3)} rad"}
    )


def moments(runs: Sequence[Run]) -> list[Moment]:
    """Every marked event of these runs, in order."""
    return _moments(tuple(runs), tuple(map(len, runs)))


@lru_cache(maxsize=2)
def _moments(runs: tuple[Run, ...], lengths: tuple[int, ...]) -> list[Moment]:
    found = []
    for number, run in enumerate(runs):
        world, whose = part("render", run.scenario.world), f"{LETTERS[number]}: " * (len(runs) > 1)
        kinds = {**world.EVENTS, "reseeded": ("the filter re-seeds", "belief")}
        if not run.header.simulated:  # a user's own events are all marked
            kinds = {
                name: (name, "ink") for _, name in run.events if name not in {*INVALID, "unexplained"}
            } | kinds
        marked: list[Any] = [(step, step, *kinds[name]) for step, name in run.events if name in kinds]
        for column, named in world.STRETCHES.items():
            marked += [(*steps, *named) for steps in stretches(run.columns.get(column, np.zeros(1)) > 0)]
        marked += _vetoes(run)
        found += [
            Moment(run.times[a], run.times[b], whose + label, hue, number) for a, b, label, hue in marked
        ]
        for finding in run.findings:
            span = run.times[finding.start], run.times[finding.end]
            label = f"{whose}{finding.sentence} {finding.evidence}"
            found.append(Moment(*span, label, "stop" if finding.fault else "belief", number, finding=True))
    for step, what in differences(*runs) if runs else ():
        time = clock(runs)[min(step, len(clock(runs)) - 1)]
        found.append(Moment(time, time, f"first difference in {what}", "duck", None))
    return sorted(found, key=lambda moment: moment.start)


def _vetoes(run: Run) -> list[tuple[int, int, str, str]]:
    """Those in a row for one reason are one mark."""
    marks: list[tuple[int, int, str, str]] = []
    for step, why in run.vetoes.items():
        start = marks.pop()[0] if run.vetoes.get(step - 1) == why else step
        marks.append((start, step, f"vetoed: {why}", "stop"))
    stalls = stretches(run.column("vetoed") == 1, STALL)
    return marks + [(a - 1, b - 1, f"stalled: {b - a + 1} vetoes in a row", "duck") for a, b in stalls]
