"""Our filter on one robot of the UTIAS MRCLAM data set, beside its Vicon truth.

The sensor model below was fitted to the first 150 s of robot 3 in data set 6.
"""

import logging
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.episodes.logs.entry import Entry
from beliefscope.episodes.logs.scribe import header_of
from beliefscope.episodes.logs.sheet import Sheet
from beliefscope.episodes.logs.tracks import Table, entries
from beliefscope.episodes.steps import KEPT_PARTICLES, Header
from beliefscope.errors import InputError
from beliefscope.files import validate
from beliefscope.sim.planar.records import Observation, Site
from beliefscope.sim.planar.scenario import MARGIN, Settings, around
from beliefscope.sim.scenario import override

STEP = 0.25  # s between recorded beliefs
LONGEST = 86_400  # s
LAG = 0.2  # s by which the robot follows its commands
DEPTH_SCALE = 1.03  # a reported range is depth along the camera's axis, times this
MODEL = {
    "seconds_per_step": STEP,
    "robot": {"start_noise": (0.02, 0.02), "position_noise": 0.02, "heading_noise": 0.03, "turn_noise": 0.15},
    "sensors": {
        "range_noise": 0.03,
        "range_noise_per_m": 0.02,
        "bearing_noise": 0.01,
        "tails": 4,
        "max_range": 9,
        "field_of_view_deg": 66,
        "miss": 0,
    },
}
log = logging.getLogger("beliefscope")


def is_mrclam(folder: Path) -> bool:
    return any(folder.glob("[Rr]obot*_[Oo]dometry.dat"))


def _read(folder: Path, name: str, *columns: str) -> np.ndarray:
    path = next(
        (each for each in folder.iterdir() if each.name.lower() == f"{name}.dat".lower()),
        folder / f"{name}.dat",
    )
    if not (sheet := Sheet.open(path, lambda names: False, columns)):
        raise InputError(f"{path}: should have rows of {len(columns)} numbers: {', '.join(columns)}.")
    read = sheet.read(range(len(columns)))
    for k, column in enumerate(columns):
        sheet.check(read, k, 1e11 if column == "time" else 1e4)
    rows = np.transpose([read[k] for k in range(len(columns))])
    return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")])


def read_mrclam(
    folder: Path, robot: int | None, changes: Mapping[str, Any]
) -> tuple[Header, Iterator[Entry], int]:
    """The header, the entries, and how many there are."""
    present = sorted(
        int(digits)
        for file in folder.glob("[Rr]obot*_[Oo]dometry.dat")
        if (digits := file.name[5:].split("_")[0]).isdigit()
    )
    robot = present[0] if robot is None and len(present) == 1 else robot
    if robot not in present:
        raise InputError(f"{folder}: has robots {', '.join(map(str, present))}. Choose one with --robot.")
    vicon = _read(folder, f"Robot{robot}_Groundtruth", "time", "x", "y", "heading")
    odometry = _read(folder, f"Robot{robot}_Odometry", "time", "speed", "turn rate")
    landmarks = _read(folder, "Landmark_Groundtruth", "subject", "x", "y", "x noise", "y noise")
    sightings, tally = _sightings(folder, robot, landmarks[:, 0].tolist())

    vicon = vicon[np.append(np.diff(vicon[:, 0]) > 0, True)]
    end = max(odometry[-1, 0], sightings[:, 0].max(initial=0))
    if end <= vicon[0, 0]:
        raise InputError(f"{folder}: robot {robot}'s odometry ends before its ground truth begins.")
    if end - min(vicon[0, 0], odometry[0, 0]) > LONGEST:
        raise InputError(f"{folder}: robot {robot}'s times span over a day. One of them may be wrong.")
    times = vicon[0, 0] + STEP * np.arange((end - vicon[0, 0]) // STEP + 1)
    data = override(MODEL, {"landmarks": landmarks[:, 1:3].tolist(), "robot.start": vicon[0, 1:].tolist()})
    settings = validate(Settings, override(data, changes), folder)
    begins = "starts at the first true pose" if settings.filter.prior == "start" else "start unknown"
    log.warning(f"Robot {robot}: {tally}. The filter: {begins}.")
    site = Site(
        landmarks=settings.landmarks,
        bounds=around(np.concatenate([landmarks[:, 1:3], vicon[:, 1:3]]), MARGIN),
    )
    header = header_of(
        f"{folder.resolve().name}, robot {robot}", site, f"MRCLAM; our filter, {begins}", settings
    )
    noted = header.scenario.settings.model_copy(update={"description": tally})
    header = header_of(header.scenario.name, site, header.origin, noted)
    truth = Table("", vicon[:, 0], vicon[:, 1:], None, {})
    return header, entries(times, truth, _filtered(header, times, odometry, sightings)), len(times)


def _sightings(folder: Path, robot: int, landmarks: list[float]) -> tuple[np.ndarray, str]:
    """Rows of time, landmark, range and bearing; and what became of the rest."""
    subjects = {code: subject for subject, code in _read(folder, "Barcodes", "subject", "barcode").tolist()}
    # The file's header calls the barcode "subject".
    rows = _read(folder, f"Robot{robot}_Measurement", "time", "barcode", "range", "bearing")
    seen = [subjects.get(code) for code in rows[:, 1].tolist()]
    used = np.array([subject in landmarks for subject in seen], bool)
    rows = rows[used]
    rows[:, 1] = [landmarks.index(subject) for subject in seen if subject in landmarks]
    rows[:, 2] /= DEPTH_SCALE * np.cos(rows[:, 3]).clip(0.5)
    skipped = (
        f"{len(seen) - len(rows) - seen.count(None):,} of other robots and {seen.count(None):,} of "
        "unknown barcodes skipped"
    )
    return rows, f"{len(rows):,} sightings of landmarks used; {skipped}"


def _reckoned(odometry: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The poses at these times that the commands alone lead to. Each holds until the next."""
    from beliefscope.sim.planar.world import arc

    edges = np.union1d(odometry[:, 0] + LAG, times)
    latest = np.searchsorted(odometry[:, 0] + LAG, edges[:-1], "right") - 1
    speed, turn_rate = odometry[latest, 1:].T * (latest >= 0)
    ahead, left, turn = arc(speed, turn_rate, np.diff(edges))
    heading = np.append(0, np.cumsum(turn))
    place = np.append(0, np.cumsum((ahead + 1j * left) * np.exp(1j * heading[:-1])))
    return np.transpose([place, heading])[np.searchsorted(edges, times)]


def _filtered(
    header: Header, times: np.ndarray, odometry: np.ndarray, sightings: np.ndarray
) -> Iterator[Entry]:
    """The filter takes each sighting at its own time. It is given no true pose but the first."""
    from beliefscope.belief.planar import Tracker

    sightings = sightings[(sightings[:, 0] > times[0]) & (sightings[:, 0] <= times[-1])]
    moments = np.union1d(times, sightings[:, 0])
    tracker = Tracker(header.scenario, header.seed, Observation())
    poses = _reckoned(odometry, moments)
    ends = np.searchsorted(sightings[:, 0], moments, "right")
    recorded = np.isin(moments, times)
    entry, shown = Entry(0, scalars={"surprise": 0}), 0
    for n, time in enumerate(moments.tolist()):
        if n:
            (place, heading), rows = poses[n - 1], sightings[ends[n - 1] : ends[n]]
            moved = (poses[n, 0] - place) * np.exp(-1j * heading)
            seen = Observation(sightings=rows[:, 2:].tolist(), landmarks=rows[:, 1].tolist())
            tracker.move(moved.real, moved.imag, (poses[n, 1] - heading).real, time - moments[n - 1], seen)
            entry.scalars["surprise"] += tracker.surprise / math.log(2)
            entry.events += [name for name in tracker.events if name not in entry.events]
        if recorded[n]:
            entry.time, entry.belief = time, tracker.belief(KEPT_PARTICLES)
            entry.readings["sightings"] = sightings[shown : ends[n], 2:]
            yield entry
            entry, shown = Entry(0, scalars={"surprise": 0}), ends[n]
