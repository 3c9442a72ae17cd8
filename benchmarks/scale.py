"""Times each command, Python call and window action on usual inputs and on large ones.

It prints the last two tables in docs/performance.md. Words as arguments pick the rows that hold them. It
needs Linux and an X display.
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
from harness import row

HERE = Path(__file__).parent
DRIVE = "stop-and-duck --seed 3"
INPUTS = {
    "Driving": DRIVE,
    "100,000 particles": f"{DRIVE} --particles 100000",
    "1,000 steps": f"{DRIVE} --steps 1000 --policy-input truth",
    "10,000 steps": f"{DRIVE} --steps 10000 --policy-input truth",
    "City": "city.yaml",
    "Grid": "pack-hunt",
    "100x100 grid": "pack-hunt --set env.size=100 --set env.termination.max_steps=500",
    "Planar": "landmarks",
    "Planar, 100,000 particles": "landmarks --particles 100000",
}
WORLDS = "Driving", "City", "Grid", "100x100 grid", "Planar"
VIDEO = "export {recording} --end 150 -o out."
# Each command, and the inputs that it is timed on.
OTHERS = {
    "4K video": (VIDEO + "mp4 --size 3840x2160", WORLDS[:2]),
    "3D video": (VIDEO + "mp4 --views camera,chase", WORLDS[:2]),
    "WebM": (VIDEO + "webm", WORLDS[:2]),
    "GIF": (VIDEO + "gif", WORLDS[:2]),
    "`calibrate`, 10 episodes": ("calibrate {source} --episodes 10", WORLDS),
    "`evaluate`, 10 episodes": ("evaluate {source} --episodes 10", WORLDS),
    "`run`, 50 steps of `mcts`": ("run {source} --policy mcts --steps 50 -o out.mcap", WORLDS[:4]),
    "`run --supervise`": ("run {source} --supervise -o out.mcap", WORLDS[:4]),
    "`train`, 1,000 episodes": ("train {source} --episodes 1000 -o out.{table}", WORLDS[:4]),
    "`fuzz`, 20 states": ("fuzz {source} --pool 20 {policy} --policy-input truth -o out", WORLDS[:4]),
}
CALLS, ACTIONS = ("load", "draw"), ("open", "seek", "play", "zoom", "hover")
PYTHON = """
import json, sys, time
from beliefscope import draw, load
start = time.perf_counter()
run = load(sys.argv[1])
loaded = time.perf_counter() - start
draw(run[0].belief)
start = time.perf_counter()
for k in range(1, 21):
    draw(run[k].belief)
print(json.dumps({"load": loaded, "draw": (time.perf_counter() - start) / 20}))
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
    """Its seconds, and its peak memory in MB. If it had to compile, it is timed again."""
    words, start = [*line.split(), *["--force"] * ("-o " in line)], time.perf_counter()
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen([sys.executable, "-m", "beliefscope", *words], **options)
    said, (_, status, usage) = process.stderr.read(), os.wait4(process.pid, 0)
    assert status == 0, said
    return command(line) if "Compiling" in said else (time.perf_counter() - start, usage.ru_maxrss / 1000)


def script(*arguments):
    return json.loads(subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.PIPE).stdout)


def wanted(name):
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def recording(name):
    return "".join(filter(str.isalnum, name)) + ".mcap"


def one_input(name):
    path, both = recording(name), "{:.1f} s, {:.0f} MB"
    cells = [both.format(*command(f"run {INPUTS[name]} -o {path}"))]
    facts = script("-m", "beliefscope", "info", path, "--json")
    end = min(facts["decisions"], round(30 * facts["decisions"] / facts["duration"]))
    cells.append(both.format(*command(f"export {path} -o out.mp4 --end {end}")))
    lines = [f"export {path} -o out.{kind}" for kind in ("png", "svg", "csv")]
    cells += [f"{command(line)[0]:.1f} s" for line in (*lines, f"info {path}")]
    timed = script("-c", PYTHON, path) | script(HERE / "in_window.py", "act", path)
    milliseconds = (" / ".join(f"{1000 * timed[key]:.0f}" for key in keys) for keys in (CALLS, ACTIONS))
    row(name, f"{facts['decisions']:,}", *cells, *milliseconds)


def other(line, name):
    if "{recording}" in line and not Path(recording(name)).exists():
        command(f"run {INPUTS[name]} -o {recording(name)}")
    own = (
        {"table": "npz", "policy": ""}
        if "hunt" in INPUTS[name]
        else {"table": "npy", "policy": "--policy table"}
    )
    return f"{command(line.format(source=INPUTS[name], recording=recording(name), **own))[0]:.1f} s"


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    write_city()
    row("Input", "Steps", "`run`", "Video", "PNG", "SVG", "CSV", "`info`", "Python (ms)", "Window (ms)")
    row(*["---"] * 10)
    for name in filter(wanted, INPUTS):
        one_input(name)
    print()
    row("Command", *WORLDS)
    row(*["---"] * 6)
    for title in filter(wanted, OTHERS):
        line, names = OTHERS[title]
        row(title, *(other(line, name) if name in names else "" for name in WORLDS))
