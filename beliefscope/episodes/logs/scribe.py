"""From entries in order of time to the steps of a recording."""

import math
import statistics
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from beliefscope.episodes.logs.entry import Entry
from beliefscope.episodes.steps import Header, Record, Row
from beliefscope.sim.planar.records import Observation, Pose, Site, Truth
from beliefscope.sim.planar.scenario import Sensors, Settings
from beliefscope.sim.scenario import Scenario

LONG_GAP = 3.5  # times the usual interval between true poses. The truth is not guessed across a longer one.
MAX_BELIEFS, MAX_WAITING = 500, 50_000  # beliefs, and entries of any kind, held back for the next true pose


def header_of(name: str, site: Site, origin: str, settings: Settings | None = None) -> Header:
    scenario = Scenario(name, settings or Settings(sensors=Sensors(modelled=False)), site)
    return Header(scenario, "", "", "observation", origin, simulated=False)


def interpolated(before: np.ndarray, after: np.ndarray, time: float) -> np.ndarray:
    """The pose between two rows of time and pose. The heading turns the short way round."""
    change = after - before
    change[3] = (change[3] + math.pi) % math.tau - math.pi
    return np.asarray((before + change * (time - before[0]) / change[0])[1:])


def with_truth(entries: Iterable[Entry]) -> Iterator[Entry]:
    """An entry between two true poses gets the one on the line between them, so that a belief is compared
    with the truth of its own moment."""
    gaps: deque[float] = deque(maxlen=9)
    waiting: list[Entry] = []
    last: Any = None
    beliefs = 0
    for entry in entries:
        if entry.pose is not None:
            if last is not None:
                gaps.append(entry.time - last.time)
                for between in waiting if gaps[-1] <= LONG_GAP * statistics.median_low(gaps) else ():
                    between.pose = interpolated(
                        np.r_[last.time, last.pose], np.r_[entry.time, entry.pose], between.time
                    )
            last = entry
        elif last is not None and len(waiting) < MAX_WAITING and beliefs < MAX_BELIEFS:
            waiting.append(entry)
            beliefs += entry.belief is not None
            if not (gaps and entry.time - last.time > LONG_GAP * statistics.median_low(gaps)):
                continue
            entry = waiting.pop()
        yield from waiting
        yield entry
        waiting, beliefs = [], 0
    yield from waiting


def records(entries: Iterable[Entry]) -> Iterator[Record]:
    """A step for each. It holds only what is new; the ages say how far back the rest is."""
    start = before = believed = observed = math.nan
    for step, entry in enumerate(entries):
        start, events = entry.time if step == 0 else start, list(entry.events)
        values: dict[str, Any] = {}
        truth = observation = belief = None
        if entry.pose is not None:
            truth = _truth(entry, before)
            values |= vars(truth.pose)
        if entry.readings:
            observation = Observation(**{name: rows.tolist() for name, rows in entry.readings.items()})
            observed = entry.time
            ranges = [
                abs(rows[:, 0]) if name == "sightings" else np.hypot(*rows.T)
                for name, rows in entry.readings.items()
            ]
            values["furthest_reading"] = np.concatenate(ranges).max(initial=0)
        if entry.belief is not None:
            # Imported here, so that a log with no belief never loads Numba.
            from beliefscope.belief.measures import measure
            from beliefscope.episodes.logs.beliefs import fault, summarised

            belief, believed = entry.belief, entry.time
            if isinstance(belief, dict):
                wrong = fault(belief)
                belief, events = (None, [*events, wrong]) if wrong else (summarised(belief), events)
            values |= measure(belief, truth, tuple(Pose.model_fields)) if belief else {}
        ages = {"belief_age": entry.time - believed, "observation_age": entry.time - observed}
        values |= {name: age for name, age in ages.items() if not math.isnan(age)}
        values |= {name: value if math.isfinite(value) else None for name, value in entry.scalars.items()}
        yield Record(Row.plain(step, entry.time - start, values, events), truth, observation, belief)
        before = entry.time


def _truth(entry: Any, before: float) -> Truth:
    x, y, heading = entry.pose.tolist()
    ticks: Any = ()
    if entry.passing is not None and not math.isnan(before):
        ticks = np.column_stack(
            [(entry.passing[:, 0] - before) / (entry.time - before), entry.passing[:, 1:]]
        )
        ticks = [(*tick[:3], None if math.isnan(tick[3]) else tick[3]) for tick in ticks.tolist()]
    return Truth(pose=Pose(x=x, y=y, heading=heading if math.isfinite(heading) else None), ticks=ticks)


def ended(steps: Iterable[Record]) -> Iterator[Record]:
    """The same, with the last marked as the end unless their source fails first."""
    last = None
    try:
        for record in steps:
            if last:
                yield last
            last = record
    except Exception:
        if last:
            yield last
        raise
    if last:
        row = (
            last.row
            if last.row.terminated or last.row.truncated
            else last.row.model_copy(update={"truncated": True, "reason": "end of log"})
        )
        yield replace(last, row=row)
