"""Trajectories and particles, from CSV and TUM files."""

import logging
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from beliefscope.episodes.logs.entry import MAX_DISTANCE, RESERVED, Entry
from beliefscope.episodes.logs.scribe import LONG_GAP, interpolated
from beliefscope.episodes.logs.sheet import Sheet, plain
from beliefscope.errors import InputError, suggest

MAX_STEPS = 10_000  # for a trajectory. The poses of a longer one are kept between its steps.
TUM = "timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw"
_AXIS = "{0} pos_{0} position_{0} {0}_pos t{0} p{0} true_{0} {0}_true gt_{0} pose_{0} p_rs_r_{0}"
NAMES = {  # earlier groups win over later ones
    "time": ["time t timestamp time_stamp stamp datetime date_time sec secs seconds", "step frame"],
    "x": [_AXIS.format("x")],
    "y": [_AXIS.format("y")],
    "heading": ["heading theta yaw angle orientation psi th θ true_heading true_theta true_yaw"],
    "weight": ["weight w weights probability prob"],
    "log_weight": ["log_weight logweight log_w logw"],
    "particle": ["particle particle_id"],
    **{part: [f"{part} q_{part[1]} orientation_{part[1]} q_rs_{part[1]} quat_{part[1]}"] for part in TUM[4:]},
}
_LENGTHS = {"m": 1, "metres": 1, "meters": 1, "cm": 0.01, "mm": 0.001, "km": 1000}
UNITS: dict[str, dict[str, float]] = {
    "time": {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60},
    "x": _LENGTHS,
    "y": _LENGTHS,
    "heading": {"rad": 1, "radians": 1, **dict.fromkeys(("deg", "degrees", "°"), math.pi / 180)},
}
log = logging.getLogger("beliefscope")


@dataclass
class Table:
    """Rows in order of time."""

    name: str
    time: np.ndarray
    poses: np.ndarray  # (rows, 2 or 3)
    weights: np.ndarray | None  # None for a trajectory
    scalars: dict[str, np.ndarray]


def _unit(role: str, name: str) -> tuple[str, str | None]:
    """A column's plain name without its unit, and that unit."""
    # ROS and EuRoC wrap their names in these.
    name = re.sub(r"^(field\.)?(pose\.)*(?=position|orientation)|\s*\[\]$", "", name)
    stem, _, last = plain(name).rpartition("_")
    return (
        (stem, last)
        if stem and (last in UNITS.get(role, ()) or name.endswith((")", "]")))
        else (plain(name), None)
    )


def _matches(role: str, names: list[str], chosen: Mapping[str, str]) -> list[int]:
    if role in chosen:
        return [
            k for k, name in enumerate(names) if plain(chosen[role]) in (plain(name), _unit(role, name)[0])
        ]
    taken = set(map(plain, chosen.values()))
    found = (
        [k for k, name in enumerate(names) if _unit(role, name)[0] in set(group.split()) - taken]
        for group in NAMES[role]
    )
    return next(filter(None, found), [])


def _open(path: Path, chosen: Mapping[str, str]) -> tuple[Sheet, dict[str, int]]:
    """The table, and the place of each column that has a role."""
    for role in chosen:
        if role not in NAMES:
            raise InputError(f"--column: {role!r} is not a role. {suggest(role, NAMES)}")
    needed = "time", "x", "y"
    sheet = Sheet.open(path, lambda names: all(_matches(role, names, chosen) for role in needed), TUM)
    sheet = sheet or Sheet.open(
        path, lambda names: len(names) > 2 and sum(name[:1].isalpha() for name in names) > 1
    )
    if not sheet:
        raise InputError(
            f"{path}: has no header that names a time, x and y, and is not a TUM file of 8 numbers a row."
        )
    places = {role: _matches(role, sheet.names, chosen) for role in NAMES}
    for role, found in places.items():
        if len(found) > 1 or (not found and role in (*needed, *chosen)):
            problem = (
                f"has no {chosen.get(role, role)!r} column"
                if not found
                else f"has several columns for {role}"
            )
            among = ", ".join(filter(None, [sheet.names[k] for k in found] or sheet.names[:14]))
            raise InputError(f"{path}: {problem} among: {among}. Name the one with --column {role}=NAME.")
    return sheet, {role: found[0] for role, found in places.items() if found}


def read_table(path: Path, chosen: Mapping[str, str], angles: str | None, time_unit: str | None) -> Table:
    sheet, places = _open(path, chosen)
    cloud = bool(places.keys() & {"weight", "log_weight", "particle"})
    places.pop("particle", None)
    others = [k for k, name in enumerate(sheet.names) if name and k not in places.values()]
    dated = sheet.dated(places["time"])
    read = sheet.read(list(places.values()), others, dates=[places["time"]] * dated)
    if (bad := ~np.isfinite(read[places["time"]])).any():
        raise InputError(f"{path}: {sheet.where(read[-1][bad][0], places['time'])}: every row needs a time.")
    for axis in () if cloud else "xy":  # a filter that has blown up is flagged at its step instead
        sheet.check(read, places[axis], MAX_DISTANCE, gaps=True)
    order = np.argsort(read[places["time"]], kind="stable")
    columns = {role: read[k][order] for role, k in places.items()}
    for role, given in {"time": time_unit, "x": None, "y": None, "heading": angles}.items():
        if role in columns and not (role == "time" and dated):
            columns[role] = columns[role] * _scale(
                path, role, sheet.names[places[role]], given, columns[role]
            )
    if "heading" not in columns and columns.keys() >= set(TUM[4:]):
        x, y, z, w = (columns[part] for part in TUM[4:])
        columns["heading"] = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    time = columns["time"]
    poses = np.transpose([columns[role] for role in ("x", "y", "heading") if role in columns])
    # With one row for each time it is a trajectory, whose `w` is a turn rate, say.
    if cloud and len(np.unique(time)) == len(time) > 1:
        cloud, others = False, others + [places[role] for role in ("weight", "log_weight") if role in places]
    if cloud:
        return Table(path.name, time, poses, _weights(time, columns), {})
    scalars = {sheet.names[k]: read[k][order] for k in others if k in read and np.isfinite(read[k]).any()}
    if "tz" in scalars and "y" not in chosen and np.ptp(scalars["tz"]) > 2 * np.ptp(poses[:, 1]):
        log.warning(
            f"{path}: it moves further in tz than in ty. The view from above shows tx and ty; for tz, "
            "pass --column y=tz."
        )
    last = np.append(np.diff(time) > 0, True)
    if 2 * last.sum() <= len(time):
        raise InputError(
            f"{path}: most times are repeated. If the rows are particles, "
            "add a weight or particle column, or name it with --column weight=NAME."
        )
    if not last.all():
        log.warning(f"{path}: {np.sum(~last):,} rows repeat a time. The last row of each time is used.")
    named = {f"logged_{name}" if name in RESERVED else name: values[last] for name, values in scalars.items()}
    return Table(path.name, time[last], poses[last], None, named)


def _scale(path: Path, role: str, name: str, given: str | None, values: np.ndarray) -> float:
    """What turns a column into seconds, metres or radians."""
    own = _unit(role, name)[1]
    unit = given or own
    units = UNITS[role]
    largest = np.nan_to_num(abs(values), posinf=0).max()
    if unit is not None and unit not in units:
        fix = {"time": " Pass --time-unit.", "heading": " Pass --angles."}.get(role, "") * (not given)
        raise InputError(f"{path}: column {name!r}: unknown unit {unit!r}. {suggest(unit, units)}{fix}")
    if given and own and own in units and units[own] != units[given]:
        raise InputError(f"{path}: column {name!r} says that it is in {own}, but the option says {unit}.")
    if unit is None and role == "time" and largest > 1e11:
        raise InputError(
            f"{path}: column {name!r}: {largest:.0f} is too large for seconds. Pass --time-unit ms, us or ns."
        )
    if unit is None and role == "heading":
        if largest > math.tau + 0.01:
            raise InputError(
                f"{path}: column {name!r} reaches {largest:g}: degrees, "
                "or radians that wind on? Pass --angles deg or --angles rad."
            )
        log.warning(
            f"{path}: column {name!r} is read as radians, since it stays within 2π. "
            "If it is in degrees, pass --angles deg."
        )
    return units[unit] if unit else 1


def _weights(time: np.ndarray, columns: dict[str, np.ndarray]) -> np.ndarray:
    if "log_weight" not in columns:
        return columns.get("weight", np.ones(len(time)))
    _, starts, group = np.unique(time, return_index=True, return_inverse=True)
    with np.errstate(invalid="ignore"):
        return np.asarray(
            np.exp(columns["log_weight"] - np.maximum.reduceat(columns["log_weight"], starts)[group])
        )


def step_times(truth: Table | None, cloud: Table | None) -> np.ndarray:
    own = (
        np.empty(0)
        if truth is None
        else np.append(truth.time[:: -(-len(truth.time) // MAX_STEPS)], truth.time[-1])
    )
    if truth and cloud and (truth.time[-1] < cloud.time[0] or cloud.time[-1] < truth.time[0]):
        spans = (
            f"{each.name} runs from {each.time[0]:.10g} to {each.time[-1]:.10g} s" for each in (truth, cloud)
        )
        raise InputError(f"{' and '.join(spans)}, so they share no moment. Put both on one clock.")
    return np.unique(np.concatenate([own, cloud.time if cloud else []]))


def entries(
    times: np.ndarray, truth: Table | None, beliefs: Iterator[Entry] | None = None
) -> Iterator[Entry]:
    """An entry for each of these times: that of `beliefs` if it has one, with the truth of that moment."""
    coming = next(beliefs, None) if beliefs else None
    if truth:
        poses = np.column_stack([truth.poses, np.full(len(truth.time), math.nan)])[:, :3]
        known = np.isfinite(poses[:, :2]).all(axis=1)
        at, samples = truth.time[known], np.column_stack([truth.time, poses])[known]
        usual = np.median(np.diff(at)) if len(at) > 1 else 0.0
    for step, time in enumerate(times.tolist()):
        entry = Entry(time)
        if beliefs and coming and coming.time == time:
            entry, coming = coming, next(beliefs, None)
        if truth:
            after = int(at.searchsorted(time))
            entry.pose = _between(samples[max(0, after - 1) : after + 1], time, max(LONG_GAP * usual, 0.25))
            entry.passing = samples[at.searchsorted(times[step - 1], "right") : after] if step else None
            if (row := int(truth.time.searchsorted(time))) < len(truth.time) and truth.time[row] == time:
                entry.pose = entry.pose if known[row] else None
                entry.scalars |= {name: values[row] for name, values in truth.scalars.items()}
        yield entry


def _between(samples: np.ndarray, time: float, longest: float) -> np.ndarray | None:
    if len(samples) and samples[-1, 0] == time:
        return np.asarray(samples[-1, 1:])
    return (
        interpolated(samples[0], samples[1], time)
        if len(samples) == 2 and np.ptp(samples[:, 0]) <= longest
        else None
    )


def clouds(table: Table) -> Iterator[Entry]:
    assert table.weights is not None
    starts = np.flatnonzero(np.diff(table.time, prepend=-math.inf))
    for a, b in zip(starts, [*starts[1:], len(table.time)], strict=True):
        yield Entry(table.time[a], belief={"particles": table.poses[a:b], "weights": table.weights[a:b]})
