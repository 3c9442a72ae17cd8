"""What the benchmarks share: timing, running the peers, and printing tables."""

import json
import os
import statistics
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
PEERS = {
    "gym_duckietown": (
        "3.9",
        "duckietown-gym-daffy==6.1.34 gym==0.23.1 numpy==1.20.0 trimesh==3.9.29 pyglet==1.5.27",
    ),
    "particles": (sys.executable, "particles==0.4"),
    "ppage": (sys.executable, "ppage==0.9.2"),
}


def median(measure, runs=3):
    return statistics.median(measure() for _ in range(runs))


def seconds(job, *arguments):
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def call(*command, **env):
    return subprocess.run(
        command, env={**os.environ, **env}, check=True, capture_output=True, text=True
    ).stdout


def command_seconds(*command):
    return median(lambda: seconds(call, *command))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


@cache
def peer_command(name):
    """The command that runs a peer, in an environment of its own."""
    environment, (python, packages) = HERE / ".peers" / name, PEERS[name]
    if not environment.exists():
        call("uv", "venv", "--no-project", "--python", python, environment)
    call("uv", "pip", "install", "--no-config", "--python", environment, *packages.split())
    return environment / "bin" / "python", HERE / f"peer_{name}.py"


def peer_figure(name, *arguments):
    """The number that a peer prints last."""
    command = *peer_command(name), *map(str, arguments)
    return median(lambda: json.loads(call(*command).splitlines()[-1]))
