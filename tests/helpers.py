import gzip
import json
import os
import sys
from pathlib import Path

import pytest
import yaml

from beliefscope.belief import density
from beliefscope.belief.cloud import Belief
from beliefscope.sim.duckietown.world import World
from beliefscope.sim.scenario import load_scenario

TRACES = sorted((Path(__file__).parent / "traces" / "duckietown").glob("*.json.gz"))
THEIRS = Path(__file__).parents[2] / "shared" / "data" / "duckietown"
needs_their_files = pytest.mark.skipif(
    not THEIRS.is_dir(), reason="Duckietown's maps and DuckieMDP's experiments are not ours to distribute"
)

RING = [
    ["curve_left/W", "straight/W", "curve_left/N"],
    ["straight/S", "asphalt", "straight/N"],
    ["curve_left/S", "straight/E", "curve_left/E"],
]
# One metre per tile and one row, so that positions can be worked out in the head. Eastbound is z = 0.7.
STREET = {"tile_size": 1.0, "tiles": [["straight/E"] * 8]}


def read_json(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def write_scenario(folder, town, **sections):
    (folder / "town.yaml").write_text(yaml.safe_dump(town, sort_keys=False))
    sections["environment"] = {**sections.get("environment", {}), "map_name": "town.yaml"}
    sections["duck_controller"] = {"require_duck": False, **sections.get("duck_controller", {})}
    (folder / "scenario.yaml").write_text(yaml.safe_dump(sections))
    return folder / "scenario.yaml"


def thing(kind, x, z, degrees=0, **more):
    """A map entry for an object at (x, z) on the STREET."""
    return {"kind": kind, "pose": {"~SE2Transform": {"p": [x, 1.0 - z], "theta_deg": degrees}}, **more}


def street(folder, *objects, **sections):
    return load_scenario(write_scenario(folder, {**STREET, "objects": list(objects)}, **sections))


def drive(world: World, state, actions):
    states = []
    for action in actions:
        state = world.step(state, action)
        states.append(state)
    return states


def belief_of(poses, weights, cell, estimates=None):
    summary, patches, _ = density.summarise(poses, weights, cell)
    return Belief(summary, patches, density.pack(poses, weights), estimates)


# With -P it does not search the working folder, like the installed command.
COMMAND = [sys.executable, "-P", "-m", "beliefscope"]
SAMPLES = Path(__file__).parent / "samples"


def headless(**more):
    screens = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    return {key: value for key, value in os.environ.items() if key not in screens} | more
