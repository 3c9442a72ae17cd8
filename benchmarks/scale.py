"""Times each command, Python call and window action on a usual input and on a large one, and prints the second
table in docs/performance.md. Words as arguments pick the rows that hold them. It needs Linux and an X display.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml

HERE = Path(__file__).parent
LONG = "--steps 10000 --seed 3"
# For each input, its source and options, and the step at which a video ends, to make it 30 s long.
INPUTS = {
    "Driving": ("stop-and-duck --seed 3", 150),
    "100,000 particles": ("stop-and-duck --seed 3 --particles 100000", 150),
    "1,000 steps": ("stop-and-duck --steps 1000 --seed 3 --policy-input truth", 150),
    "10,000 steps": (f"stop-and-duck {LONG} --policy-input truth", 150),
    "30x30 tiles, 200 objects": ("city.yaml", 150),
    "Grid": ("pack-hunt", 120),
    "100x100 grid": ("pack-hunt --set env.size=100 --steps 250", 120),
    "Planar": ("landmarks", 150),
    "Planar, 100,000 particles": ("landmarks --particles 100000", 150),
}
OTHERS = {
    "4K video of Driving, 30 s": "export Driving.mcap -o out.mp4 --end 150 --size 3840x2160 --force",
    "The same as WebM, 1080p": "export Driving.mcap -o out.webm --end 150 --force",
    "The same as GIF, 720p": "export Driving.mcap -o out.gif --end 150 --force",
    "The same in 3D, 1080p": "export Driving.mcap -o out.mp4 --end 150 --views camera,chase --force",
    "3D video of the 30x30 map": "export 30x30tiles200objects.mcap -o out.mp4 --end 150 --views camera,chase --force",
    "Video of all 10,000 steps, at speed 20": "export 10000steps.mcap -o out.mp4 --speed 20 --force",
    "Video of all 1,000 steps, at speed 20": "export 1000steps.mcap -o out.mp4 --speed 20 --force",
    **{
        f"{what}, {size}": f"{line} {source}"
        for what, line, sources in (
            ("`calibrate`, 10 episodes", "calibrate --episodes 10", (0, 4, 5, 6, 7)),
            ("`evaluate`, 10 episodes", "evaluate --episodes 10", (0, 4, 5, 6, 7)),
            ("`run` with `mcts`, 50 steps", "run -o out.mcap --force --policy mcts", (0, 4, 5, 6)),
            ("`run --supervise`", "run -o out.mcap --force --supervise", (0, 4, 5, 6)),
            ("`train`, 1,000 episodes", "train -o out.npy --force --episodes 1000", (0, 4)),
            (
                "`fuzz`, 20 states",
                "fuzz -o out --force --pool 20 --policy table --policy-input truth",
                (0, 4),
            ),
        )
        for size, (source, _) in (list(INPUTS.items())[k] for k in sources)
        for source in [source + " --steps 50" * ("mcts" in line)]
    },
    "`train`, 100 episodes, Grid": "train pack-hunt -o out.npz --force --episodes 100",
    "`train`, 100 episodes, 100x100 grid": "train pack-hunt --set env.size=100 -o out.npz --force --episodes 100",
}
PYTHON = """
import json, sys, time, beliefscope
def spent(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start
load, branch = beliefscope.load, beliefscope.branch
found = {"load": spent(lambda: load(sys.argv[1]))}
run = load(sys.argv[1])
beliefscope.draw(run[0].belief)
found["draw"] = spent(lambda: [beliefscope.draw(run[k].belief) for k in range(1, 21)]) / 20
print(json.dumps(found))
"""


def write_city():
    """A hundred blocks, each a ring of road, with ducks, signs and buildings among them."""
    ring = [
        ["curve_left/W", "straight/W", "curve_left/N"],
        ["straight/S", "grass", "straight/N"],
        ["curve_left/S", "straight/E", "curve_left/E"],
    ]
    rng, objects = np.random.default_rng(1), []
    for i, j in np.ndindex(10, 10):
        middle = {"tile": [3 * i + 1, 3 * j + 1]}
        kind, height = (("house", 0.18), ("tree", 0.3), ("truck", 0.12), ("cone", 0.08))[rng.integers(4)]
        objects.append({"kind": kind, "height": height, "place": middle})
        kind, height = (("duckie", 0.08), ("sign_stop", 0.18), ("sign_yield", 0.18))[rng.integers(3)]
        beside = {"~SE2Transform": {"p": [0.22, -0.22], "theta_deg": -90 if kind == "duckie" else 180}}
        objects.append({"kind": kind, "height": height, "place": {**middle, "relative": beside}})
    town = {"tile_size": 0.585, "tiles": [row * 10 for row in ring] * 10, "objects": objects}
    Path("city-map.yaml").write_text(yaml.safe_dump(town))
    start = {"map_name": "city-map.yaml", "user_tile_start": [13, 12], "accept_start_angle_deg": 10}
    scenario = {"environment": start, "actions": {"wheel_slip": 0.05}, "agent": {"input": "belief"}}
    Path("city.yaml").write_text(yaml.safe_dump(scenario | {"duck_controller": {"walk_distance": 0.7}}))


def command(line):
    """Its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "beliefscope", *line.split()], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, line
    return time.perf_counter() - start, usage.ru_maxrss / 1000


def script(*arguments):
    return json.loads(subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE).stdout)


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def wanted(name):
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def recording(name):
    path = "".join(filter(str.isalnum, name)) + ".mcap"
    return path, f"run {INPUTS[name][0]} -o {path} --force"


def one_input(name):
    (path, line), end = recording(name), INPUTS[name][1]
    if not Path(path).exists() and "10,000 steps" not in name:
        command(line)  # it may compile
    cells = ["{:.1f} s, {:.0f} MB".format(*command(line))]
    end = min(end, script("-m", "beliefscope", "info", path, "--json")["decisions"])
    cells.append("{:.1f} s, {:.0f} MB".format(*command(f"export {path} -o out.mp4 --end {end} --force")))
    lines = [f"export {path} -o out.{kind} --force" for kind in ("png", "svg", "csv")]
    cells += [f"{command(line)[0]:.1f} s" for line in (*lines, f"info {path}")]
    timed = script("-c", PYTHON, path) | script(HERE / "in_window.py", "act", path)
    row(name, *cells, *(f"{1000 * timed[key]:.0f}" for key in ("load", "draw", *ACTIONS)))


ACTIONS = "open", "seek", "play", "zoom", "hover"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(os.environ.get("KEEP", scratch))
        write_city()
        row(
            "Input",
            "`run`",
            "Video",
            "PNG",
            "SVG",
            "CSV",
            "`info`",
            "`load`",
            "`draw`",
            *map(str.title, ACTIONS),
        )
        row(*["---"] * 14)
        for name in filter(wanted, INPUTS):
            one_input(name)
        print()
        row("Command", "Time", "Memory")
        row(*["---"] * 3)
        for name in filter(wanted, OTHERS):
            for path, line in map(recording, INPUTS):
                if path in OTHERS[name].split() and not Path(path).exists():
                    command(line)
            seconds, memory = command(OTHERS[name])
            row(name, f"{seconds:.1f} s", f"{memory:.0f} MB")
