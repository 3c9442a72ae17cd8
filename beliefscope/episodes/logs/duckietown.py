"""Duckietown.jl's logs. A rollout log holds the state after each decision, and a decision log the pose before
it."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from beliefscope.episodes.logs.sheet import Sheet, plain
from beliefscope.episodes.steps import Header, Record, Row
from beliefscope.errors import InputError
from beliefscope.files import validate
from beliefscope.sim.duckietown.maps import ObjectEntry, find_map, load_map
from beliefscope.sim.duckietown.names import ACTIONS, EVENTS, REASONS
from beliefscope.sim.duckietown.scenario import Settings
from beliefscope.sim.scenario import MAX_SEED, Scenario

POSES = ("x", "z", "angle", "speed"), ("ego_x", "ego_z", "ego_angle", "ego_speed")
TEXTS = {
    "solver",
    "action",
    "reason",
    "duck_active",
    "sigma_stop",
    "terminated",
    "truncated",
    "duck_collision",
    *EVENTS,
}
RENAMED = {"v_cmd": "v_command", "omega_cmd": "omega_command"}
NOT_CHARTED = {"decision", "step_count", "seed", "action_id", "cumulative_return", *POSES[0], *POSES[1]}

LARGEST = 1e8

Columns = dict[str, np.ndarray]


def open_log(path: Path) -> Sheet | None:
    return Sheet.open(
        path, lambda names: any({"decision", *pose[:3]} <= set(map(plain, names)) for pose in POSES)
    )


def read_log(
    sheet: Sheet, map_name: str | None, solver: str | None, seed: int | None
) -> tuple[Header, Iterator[Record], int]:
    if map_name is None:
        raise InputError(
            f"{sheet.path}: a Duckietown.jl log does not say which map it was on. Name it with --map, "
            "such as --map small_loop."
        )
    places = {plain(name): k for k, name in enumerate(sheet.names) if name}
    needed = [
        k
        for name, k in places.items()
        if name in ("decision", "seed", *POSES[0], *POSES[1]) or name.startswith(("r_", "reward_"))
    ]
    texts = [k for name, k in places.items() if name in TEXTS]
    read = sheet.read(needed, [k for k in places.values() if k not in needed + texts], texts)
    for k in needed:
        sheet.check(read, k, MAX_SEED if k == places.get("seed") else LARGEST)
    for name in "step_count", "duck_x", "duck_z":
        if places.get(name) in read:
            sheet.check(read, places[name], LARGEST, gaps=name != "step_count")
    columns = _episode(
        sheet.path,
        {name: np.char.lower(read[k]) if k in texts else read[k] for name, k in places.items() if k in read},
        solver,
        seed,
    )

    try:
        town = load_map(find_map(map_name, Path()))
    except InputError as error:
        raise InputError(f"--map: {error}") from None
    # Anything that moves is drawn only where the log says it was.
    town = town.model_copy(update={"objects": tuple(thing for thing in town.objects if not thing.moves)})
    path = np.transpose([columns.get(name, columns["decision"] * math.nan) for name in ("duck_x", "duck_z")])
    if np.isfinite(path).all():
        dx, dz = path[np.argmax(np.hypot(*(path - path[0]).T))] - path[0]
        pose = {"~SE2Transform": {"p": (path[0, 0], town.size[1] - path[0, 1]), "theta": math.atan2(-dz, dx)}}
        town = town.with_objects(
            validate(ObjectEntry, {"kind": "duckie", "height": 0.08, "pose": pose}, sheet.path)
        )
    ticks = int(np.median(np.diff(columns["step_count"], prepend=0))) if "step_count" in columns else 6
    environment = {"map_name": Path(map_name).name, "frame_skip": ticks}
    settings = validate(
        Settings, {"environment": environment, "seed": int(columns.get("seed", [0])[0])}, sheet.path
    )
    origin = ", ".join(
        [
            "Duckietown.jl log",
            *(f"{key} {_text(columns[key][0])}" for key in ("solver", "seed") if key in columns),
        ]
    )
    header = Header(Scenario(sheet.path.stem, settings, town), "", "", "truth", origin, simulated=False)
    return header, _records(header.scenario, columns), len(columns["decision"]) + 1


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) else f"{value:.0f}"


def _episode(path: Path, columns: Columns, solver: str | None, seed: int | None) -> Columns:
    for key, chosen in ("solver", solver and solver.lower()), ("seed", seed):
        present = list(dict.fromkeys(columns[key].tolist())) if key in columns else [chosen]
        if len(present) > 1 or chosen not in (None, present[0]):
            if chosen not in present:
                raise InputError(
                    f"{path}: choose an episode with --{key}, from: {', '.join(map(_text, present[:30]))}."
                )
            columns = {name: values[columns[key] == chosen] for name, values in columns.items()}
    order = np.argsort(columns["decision"], kind="stable")
    for n in np.flatnonzero(np.diff(columns["decision"][order]) != 1)[:1]:
        raise InputError(
            f"{path}: decision {columns['decision'][order[n]]:.0f} is repeated, or the next is missing."
        )
    return {name: values[order] for name, values in columns.items()}


def _records(scenario: Scenario, columns: Columns) -> Iterator[Record]:
    from beliefscope.sim.duckietown.world import World

    world, before, count, total = World(scenario), "ego_x" in columns, len(columns["decision"]), 0.0
    rows = [{name: values[n].item() for name, values in columns.items()} for n in range(count)]
    off_road = 0
    for step, (done, posed) in enumerate(
        zip([{}, *rows], [*rows, None] if before else [None, *rows], strict=True)
    ):
        values = {
            RENAMED.get(k, k): v if math.isfinite(v) else None
            for k, v in done.items()
            if k not in NOT_CHARTED | TEXTS and not k.startswith(("r_", "reward_"))
        }
        truth = posed and _truth(world, [posed.get(name, 0.0) for name in POSES[before]], done)
        if truth:
            values |= {**vars(truth.pose), "speed": truth.speed}
            off_road += abs(truth.projection.raw.d) >= 0.25
        terms = {
            name.partition("_")[2]: value
            for name, value in done.items()
            if name.startswith(("r_", "reward_"))
        }
        reward, reason = terms.pop("total", sum(terms.values())), done.get("reason") or "in_progress"
        total += reward
        events = [name for name in EVENTS if done.get(name) == "true"]
        events += [EVENTS[bit.bit_length() - 1] for bit, name in REASONS.items() if name == reason]
        values["ducks_crossing"] = float("duck_x" in done and done.get("duck_active") == "true")
        update = {
            "reward": reward,
            "total_reward": total,
            "reward_terms": terms or {"events": 0.0},
            "reason": reason,
            **_action(done),
        }
        update |= {name: done.get(name) == "true" for name in ("terminated", "truncated")}
        row = Row.plain(step, round(step * scenario.settings.period, 9), values, dict.fromkeys(events))
        yield Record(row.model_copy(update=update), truth, None, None)
    if off_road > count / 4:
        logging.getLogger("beliefscope").warning(
            f"{off_road} of the {count} poses are off this map's lanes. Is --map right?"
        )


def _action(done: dict[str, Any]) -> dict[str, Any]:
    name = (
        ACTIONS[int(done["action_id"])]
        if done.get("action_id") in range(len(ACTIONS))
        else done.get("action", "")
    )
    if name in ACTIONS:
        return {"action": ACTIONS.index(name), "action_name": name}
    if math.isfinite(done.get("v_cmd", math.nan) + done.get("omega_cmd", math.nan)):
        return {
            "action": (done["v_cmd"], done["omega_cmd"]),
            "action_name": f"v {done['v_cmd']:.2f}, ω {done['omega_cmd']:+.2f}",
        }
    return {"action_name": name}


def _truth(world: Any, pose: list[float], done: dict[str, Any]) -> Any:
    """The features are read from the pose on this map. The stop line is the log's, whose sign the map may
    lack."""
    state = world.state_at(*pose[:3])
    state.bodies.robots["speed"], movers = pose[3], state.bodies.movers
    if movers.size and done:
        movers["x"] = done["duck_x"]
        movers["z"] = done["duck_z"]
        movers["active"] = done.get("duck_active") == "true"
    world.reread(state)
    truth = world.truth(state)
    if "d_stop" not in done:
        return truth
    logged = {
        "d_stop": done["d_stop"] if math.isfinite(done["d_stop"]) else None,
        "sigma_stop": done.get("sigma_stop") == "true",
    }
    return truth.model_copy(
        update={
            "projection": truth.projection.model_copy(
                update={"raw": truth.projection.raw.model_copy(update=logged)}
            )
        }
    )
