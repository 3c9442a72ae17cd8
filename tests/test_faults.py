"""What is left when the machine, or the user, stops a command."""

import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import av
import numba
import numpy as np
import psutil
import pytest
from helpers import COMMAND, SAMPLES, headless

import beliefscope
from beliefscope import SetupError, jit
from beliefscope.render import video

resource = pytest.importorskip("resource", reason="these faults are made with POSIX signals and limits")
LONG = "stop-and-duck --steps 100000 --policy-input truth"


@pytest.fixture
def stopped(tmp_path):
    """Starts a command, and signals it as a terminal would once it is under way. Nothing may outlive it."""

    def stop(line, under_way, how):
        options = {"cwd": tmp_path, "env": headless(), "stderr": subprocess.PIPE, "start_new_session": True}
        hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits it ignored
        with psutil.Popen([*COMMAND, *line.split()], text=True, preexec_fn=hear, **options) as process:
            while process.poll() is None and not under_way(process):
                time.sleep(0.02)
            children = process.children(recursive=True)
            os.killpg(process.pid, how)
            try:
                said = process.communicate(timeout=60)[1]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        alive = psutil.wait_procs(children, 2)[1]
        assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []
        return process.returncode, "Traceback" in said

    return stop


def grown(folder, pattern, size):
    return lambda process: any(path.stat().st_size > size for path in folder.glob(pattern))


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def full_at(size):
    """No file can grow past that size, which a writer cannot tell from a full disk. Python would cut its own
    bytecode short there, and fail on it ever after."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    return {"before": limit, "PYTHONDONTWRITEBYTECODE": "1"}


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_stopped_run_opens_and_says_that_it_is_incomplete(stopped, cli, tmp_path, how):
    stopped(f"run {LONG} -o a.mcap", grown(tmp_path, "a.mcap", 2_000_000), how)
    run = beliefscope.load(tmp_path / "a.mcap")
    assert run.decisions > 10 and run[-1].row.step == run.decisions
    assert ["complete", "no"] in map(str.split, cli("info a.mcap").stdout.splitlines())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminate"])
@pytest.mark.parametrize("line", [f"run {LONG} -o a.mcap", "export {} --speed 0.001 -o a.mp4"])
def test_ctrl_c_leaves_the_old_file_and_nothing_else(stopped, short, tmp_path, line, how):
    (tmp_path / line.split()[-1]).write_text("precious")
    assert stopped(line.format(short.path) + " --force", grown(tmp_path, "*.part", -1), how) == (130, False)
    assert files(tmp_path) == {line.split()[-1]: b"precious"}


@pytest.mark.skipif(os.cpu_count() == 1, reason="one core gets no worker processes")
@pytest.mark.parametrize("busy", [0.1, 1.5], ids=["as they start", "at work"])
def test_ctrl_c_leaves_no_worker(stopped, busy):
    def under_way(process):
        with suppress(psutil.NoSuchProcess):  # libraries start short-lived children of their own
            return any(child.cpu_times().user > busy for child in process.children())

    line = "evaluate stop-and-duck --episodes 5000 --steps 30"
    assert stopped(line, under_way, signal.SIGINT) == (130, False)


AWKWARD = """
import signal, time

def interrupt(*_):
    signal.raise_signal(signal.SIGTERM)

def disguise():
    try:
        interrupt()
    except KeyboardInterrupt:
        raise RuntimeError("a library's own")

def swallow():
    try:
        interrupt()
    except KeyboardInterrupt:
        pass

class Litter:
    __del__ = interrupt

def act(percept):
    if percept.step == 3:
        {acting}
    time.sleep(0.01)
    return 0

{loading}
"""


@pytest.mark.parametrize(
    ("loading", "acting"),
    [("", "Litter()"), ("", "disguise()"), ("swallow()", "pass"), ("interrupt()\nwhile True: pass", "pass")],
    ids=["in a finaliser", "disguised", "swallowed by an import", "in an endless import"],
)
def test_an_interrupt_stops_a_command_wherever_it_lands(cli, tmp_path, loading, acting):
    (tmp_path / "awkward.py").write_text(AWKWARD.format(loading=loading, acting=acting))
    (tmp_path / "a.mcap").write_text("precious")
    result = cli("run predator-prey --policy awkward:act -o a.mcap --force")
    assert result.returncode == 130 and "Traceback" not in result.stderr and "Error" not in result.stderr
    assert [path.read_bytes() for path in tmp_path.glob("a.mcap*")] == [b"precious"]


def test_an_interrupt_during_a_kernel_comes_out_as_one(tmp_path, monkeypatch):
    """The signal is sent from within, so Python first sees it as the arrays are handed back."""
    monkeypatch.setattr(jit, "CACHE_FOLDER", tmp_path)
    send = numba.types.ExternalFunction("PyErr_SetInterruptEx", numba.intc(numba.intc))

    @jit.entry
    def pair(number):
        send(number)
        return np.zeros(1), np.ones(1)

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            pair(np.intc(signal.SIGUSR1))
    finally:
        signal.signal(signal.SIGUSR1, before)


@pytest.mark.parametrize(
    "line",
    [
        "run stop-and-duck -o a.mcap",
        f"import {SAMPLES / 'truth.csv'} -o a.mcap",
        "train stop-and-duck --episodes 5 -o a.npy",
        *(f"export {{}} -o a.{kind}" for kind in ("mp4", "gif", "png", "pdf", "svg", "csv")),
    ],
    ids=lambda line: f"{line.split()[0]} {line.split()[-1]}",
)
def test_a_full_disk_leaves_the_old_file_and_names_it(cli, short, tmp_path, line):
    name = line.split()[-1]
    (tmp_path / name).write_text("precious")
    result = cli(line.format(short.path) + " --force", **full_at(1000))
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"Error: {name}: ")
    assert files(tmp_path) == {name: b"precious"}


def test_a_run_that_fills_the_disk_keeps_its_whole_steps(cli, tmp_path):
    result = cli("run stop-and-duck -o a.mcap", **full_at(1_000_000))
    run = beliefscope.load(tmp_path / "a.mcap")
    assert result.returncode == 1 and f"holds the first {run.decisions} decisions" in result.stderr
    assert run.decisions > 5 and not run.complete and run[-1].belief.belief


@pytest.mark.parametrize("kind", ["mp4", "webm"])
def test_a_dying_encoder_leaves_the_old_file_and_one_message(short, tmp_path, monkeypatch, kind):
    update = video._Picture.update

    def spoilt(picture, frame):
        """From the tenth on, frames that the encoder cannot take."""
        picture.count = getattr(picture, "count", 0) + 1
        return update(picture, frame) if picture.count < 10 else av.VideoFrame()

    monkeypatch.setattr(video._Picture, "update", spoilt)
    (tmp_path / f"a.{kind}").write_text("precious")
    with pytest.raises(SetupError, match=f"a.{kind}: the video could not be written"):
        beliefscope.export(short, tmp_path / f"a.{kind}", size=(320, 180), force=True)
    assert files(tmp_path) == {f"a.{kind}": b"precious"}


# The grid's kernels are the quickest to compile.
HUNT = "run predator-prey --steps 3 -o"


def test_a_cache_that_cannot_be_written_costs_only_time(cli, tmp_path):
    (tmp_path / "file").touch()  # not even root can make a folder in it
    result = cli(f"{HUNT} a.mcap", NUMBA_CACHE_DIR=str(tmp_path / "file" / "cache"))
    assert result.returncode == 0 and result.stderr.count("cannot be written") == 1
    assert (
        beliefscope.differences(
            beliefscope.load(tmp_path / "a.mcap"), beliefscope.run("predator-prey", steps=3)
        )
        == []
    )


def test_two_commands_share_a_cold_cache_and_a_damaged_one_is_rebuilt(cli, tmp_path):
    def run(name):
        result = cli(f"{HUNT} {name}", NUMBA_CACHE_DIR=str(tmp_path / "cache"))
        assert result.returncode == 0
        return (tmp_path / name).read_bytes(), "Compiling" in result.stderr

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(run, ["a.mcap", "b.mcap"])
    assert first == second == (first[0], True) and run("c.mcap") == (first[0], False)
    kernel = next(tmp_path.glob("cache/*/*pull*"))
    kernel.write_bytes(kernel.read_bytes()[:100])
    assert run("d.mcap") == first
