"""Measures beliefscope beside its peers, and prints the table in docs/performance.md.

    python benchmarks/run.py [video] [simulator] [filter] [landmarks] [logs] [grid] [search] [training]
    [supervisor] [camera] [window] [seek] [startup]

It needs an X display for the window and for gym-duckietown; `make bench` provides one. Each figure is the
median of three runs.
"""

import itertools
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np
from harness import HERE, call, command_seconds, median, peer_command, peer_figure, row, seconds

import beliefscope
from beliefscope.belief.duckietown import Tracker
from beliefscope.belief.planar import Tracker as PlanarTracker
from beliefscope.envs import parallel_env
from beliefscope.render import video as encoder
from beliefscope.render.export import frames
from beliefscope.render.layout import Layout
from beliefscope.render.style import style_for
from beliefscope.sim.duckietown.model import States
from beliefscope.sim.duckietown.world import World
from beliefscope.sim.gridworld.world import World as Grid
from beliefscope.sim.scenario import load_scenario

BELIEFSCOPE = Path(sys.executable).with_name("beliefscope")
GRID_TASK = {  # that of peer_ppage.py
    "env.obstacle_percentage": 20,
    "observations.params.radius": 3,
    "rewards.shaping": [{"name": "predator_distance", "weight": 0.5}],
}

# The command as users run it, which quits once the window has drawn the episode's first frame.
FIRST_FRAME = """
import os
from beliefscope.app import cli
from beliefscope.app.window.canvas import Canvas
paint = Canvas.paintGL
def paint_then_quit(canvas):
    paint(canvas)
    if canvas.viewer.runs:
        canvas.context().functions().glFinish()
        os._exit(0)
Canvas.paintGL = paint_then_quit
cli.main()
"""


def video(folder):
    recording, out = folder / "lost.mcap", folder / "lost.mp4"
    run = beliefscope.run("lost-duckiebot", particles=10_000, output=recording)
    times, size = np.arange(round(run.duration * 30) + 1) / 30, (1920, 1080)
    patches = list(frames([run], times, style_for(size, "dark"), Layout()))

    def encode_whole_frames():
        """A few seconds at a time, since the frames are made beforehand and are large."""
        whole, spent = ([(0, 0, frame.copy())] for frame in encoder.whole_frames(size, patches)), 0
        while batch := list(itertools.islice(whole, 226)):
            spent += seconds(encoder.write_video, out, "mp4", size, 30, batch)
        return spent

    export = BELIEFSCOPE, "export", "-o", out, "--force"
    simulated = command_seconds(*export, "lost-duckiebot", "--particles", "10000")
    replayed = command_seconds(*export, recording)
    peer = sys.executable, HERE / "peer_matplotlib.py", recording, out
    blitted, sparing = command_seconds(*peer), command_seconds(*peer, "sparing")
    alone = median(encode_whole_frames)
    patched = median(lambda: seconds(encoder.write_video, out, "mp4", size, 30, patches))

    def rate(spent):
        return f"{len(times) / spent:.0f} frames/s"

    for name, spent in ("Video from a recording", replayed), ("Video from a scenario", simulated):
        row(name, rate(spent), f"matplotlib, blitted: {rate(blitted)}", f"{blitted / spent:.1f}x", "2.5x")
        row("", "", f"matplotlib, sparing: {rate(sparing)}", f"{sparing / spent:.1f}x", "")
        row("", "", f"the encoder, whole frames: {rate(alone)}", f"{alone / spent:.0%}", "70%")
        row("", "", f"the encoder, patches: {rate(patched)}", f"{patched / spent:.0%}", "")


def simulator(folder):
    peer = peer_figure("gym_duckietown")
    world, rng = World(load_scenario("stop-and-duck")), np.random.default_rng(0)
    actions = [row.action for row in beliefscope.run("stop-and-duck", seed=3).rows()][1:]
    # States from all along a driven episode, so that every kind of tile is met.
    lap = list(itertools.accumulate(actions, world.step, initial=world.start(3)))
    picks = rng.integers(len(lap), size=4096)
    batch = States(*(np.concatenate(arrays)[picks] for arrays in zip(*(s.bodies for s in lap), strict=True)))
    choices = rng.integers(7, size=(500, len(picks)))

    def step_batches():
        for key, chosen in enumerate(choices):
            world.step_batch(batch, chosen, key)

    batched = choices.size / median(lambda: seconds(step_batches))
    row(
        "Batched decisions, one core",
        f"{batched / 1e6:.2f} million/s",
        f"gym-duckietown: {peer:.0f}/s",
        f"{batched / peer:,.0f}x",
        "10,000x",
    )

    env = gymnasium.make("beliefscope.envs:Duckietown-v0")

    def episode():
        env.reset(seed=3)
        return seconds(lambda: [env.step(action) for action in actions])

    single = len(actions) / median(episode, 301)
    row(
        "One Gymnasium `step`",
        f"{single:,.0f}/s",
        f"gym-duckietown: {peer:.0f}/s",
        f"{single / peer:,.0f}x",
        "300x",
    )


def filter_(folder):
    scenario = load_scenario("stop-and-duck", {"filter.particles": 100_000})
    steps, world = list(beliefscope.run("stop-and-duck", seed=3)), World(scenario)

    def episode(summarised):
        tracker, start = Tracker(scenario, 3, steps[0].observation.observation), time.perf_counter()
        for step in steps[1:]:
            tracker.update(world.command(step.row.action), step.observation.observation)
            if summarised:
                tracker.belief(10_000)
        return (time.perf_counter() - start) / (len(steps) - 1)

    for name, summarised, target in (
        ("Filter update, 100,000 particles", False, "5x"),
        ("The same, with modes and regions", True, ""),
    ):
        spent = median(lambda summarised=summarised: episode(summarised))
        row(name, f"{1000 * spent:.1f} ms", "real time: 200 ms", f"{0.2 / spent:.0f}x", target)


def landmarks(folder):
    """The task of peer_particles.py: every landmark is always seen, and every step resamples."""
    task = {"landmarks": [[2, 1], [-1, 3], [4, -2]], "filter.resample_below": 1}
    task |= {"sensors": {"max_range": 100, "field_of_view_deg": 360, "miss": 0}}
    steps = list(beliefscope.run("landmarks", policy=lambda percept: (0.8, 0.3), steps=200, overrides=task))
    for count in 10_000, 100_000:
        peer = peer_figure("particles", count)
        scenario = load_scenario("landmarks", task | {"filter.particles": count})

        def episode(scenario=scenario):
            tracker, start = PlanarTracker(scenario, 0, steps[0].observation.observation), time.perf_counter()
            for step in steps[1:]:
                tracker.update(step.row.action, step.observation.observation)
            return (time.perf_counter() - start) / 200

        ours = median(episode, 7)
        row(
            f"Landmark filter, {count:,} particles",
            f"{1000 * ours:.2f} ms",
            f"particles: {1000 * peer:.2f} ms",
            f"{peer / ours:.1f}x",
            "3x",
        )


def logs(folder):
    rng, spent = np.random.default_rng(0), []
    cloud, weights = rng.normal(size=(10_000, 3)), rng.random(10_000)
    with beliefscope.Recorder(folder / "logged.mcap") as recorder:
        for step in range(1000):
            spent.append(
                seconds(
                    lambda step=step: recorder.log(
                        step / 10, pose=(0, 0, 0), particles=cloud, weights=weights
                    )
                )
            )
    slowest = f"99% under {1000 * np.quantile(spent, 0.99):.2f} ms"
    row("Logging 10,000 particles", f"{1000 * np.mean(spent):.2f} ms", slowest, "", "1 ms")
    for name, header, time_ in (
        ("poses", "time,x,y,heading_rad", np.arange(10**6) / 100),
        ("particles", "time,x,y,weight", np.arange(10**6) // 1000),
    ):
        path = folder / f"{name}.csv"
        np.savetxt(
            path, np.column_stack([time_, rng.random((10**6, 3))]), "%.6f", ",", header=header, comments=""
        )
        spent = command_seconds(BELIEFSCOPE, "import", path, "-o", folder / "imported.mcap", "--force")
        row(f"Importing a million {name}", f"{spent:.1f} s", "", "", "seconds")


def grid(folder):
    for size, predators, prey, target in (10, 1, 1, "10x"), (100, 5, 20, "200x"):
        peer = peer_figure("ppage", size, predators, prey)
        changes = GRID_TASK | {
            "env.size": size,
            "agents.predators.count": predators,
            "agents.preys.count": prey,
        }
        single, batched = grid_rates(changes, observe=size == 10)
        name, beside = f"Grid {predators}v{prey}, {size}x{size}", f"ppage: {peer:,.0f}/s"
        row(f"{name}, PettingZoo", f"{single:,.0f}/s", beside, f"{single / peer:,.0f}x", target)
        row(f"{name}, batched", f"{batched / 1e6:.2f} million/s", beside, f"{batched / peer:,.0f}x", "1,000x")


def grid_rates(changes, observe):
    env, rng = parallel_env("predator-prey", changes), np.random.default_rng(0)
    names, world = env.possible_agents, Grid(env.scenario)
    choices = [
        dict(zip(names, actions, strict=True)) for actions in rng.integers(5, size=(100, len(names))).tolist()
    ]

    def episode():
        env.reset()
        start = time.perf_counter()
        for actions in choices:
            env.step(actions)
        return time.perf_counter() - start

    states, batches = world.start_batch(range(1024)), rng.integers(5, size=(100, 1024, len(names)))

    def step_batches():
        now = states
        for actions in batches:
            now = world.step_batch(now, actions, observe).states

    return 100 / median(episode, 101), 100 * 1024 / median(lambda: seconds(step_batches), 11)


def training(folder):
    peer = peer_figure("ppage", 10, 1, 1, "train")

    def rate(*source, **options):
        trained = beliefscope.train(*source, **options)
        return trained.steps / trained.seconds

    ours = median(lambda: rate("predator-prey", learner="iql", episodes=20_000, overrides=GRID_TASK))
    row(
        "Training IQL",
        f"{ours / 1e6:.2f} million steps/s",
        f"ppage: {peer:,.0f}/s",
        f"{ours / peer:,.0f}x",
        "300x",
    )
    row(
        "Training a driving table",
        f"{median(lambda: rate('stop-and-duck')) / 1e6:.2f} million steps/s",
        "",
        "",
        "",
    )


def supervisor(folder):
    def episode():
        return beliefscope.run("blind-corner", policy="hasty", seed=3, supervise=True)

    duration, spent = episode().duration, median(lambda: seconds(episode))
    row(
        "A supervised run, 5,000 particles",
        f"{spent:.1f} s",
        f"real time: {duration:.0f} s",
        f"{duration / spent:.0f}x",
        "10x",
    )


def search(folder):
    def per_thousand(policy):
        cost = beliefscope.evaluate("stop-and-duck", policy, episodes=1, seed=3).describe()["cost"]
        return 1e6 * cost["mean_seconds"] / cost["mean_model_calls"]

    for policy in "mcts", "mcts-dpw", "pomcpow":
        spent = median(lambda policy=policy: per_thousand(policy))
        beside = "Duckietown.jl, as published: 125 ms"
        row(f"1,000 model calls of `{policy}`", f"{spent:.2f} ms", beside, f"{125 / spent:.0f}x", "80x")


def camera(folder):
    peer = peer_figure("gym_duckietown", "camera")
    env = gymnasium.make("beliefscope.envs:Duckietown-v0", observe="camera")
    actions = beliefscope.run("stop-and-duck", seed=3).actions[1:]

    def episode():
        env.reset(seed=3)
        return seconds(lambda: [env.step(action)[1] for action in actions])

    ours = len(actions) / median(episode, 5)
    row(
        "Forward camera, 640x480",
        f"{ours:.0f} frames/s",
        f"gym-duckietown: {peer:.0f} frames/s",
        f"{ours / peer:.1f}x",
        "3x",
    )


def in_window(*arguments):
    runs = [json.loads(call(sys.executable, HERE / "in_window.py", *arguments)) for _ in range(3)]
    return {key: statistics.median(each[key] for each in runs) for key in runs[0]}


def window(folder):
    recording = beliefscope.run("lost-duckiebot", particles=10_000, output=folder / "window.mcap").path
    empty, ours = in_window("empty")["rate"], in_window("play", recording)["rate"]
    row(
        "Window, 1600x900, playing",
        f"{ours:.0f} frames/s",
        f"an empty widget: {empty:.0f} frames/s",
        f"{ours / empty:.0%}",
        "65%",
    )


def seek(folder):
    heavy = beliefscope.run(particles=100_000, all_particles=True, steps=100, output=folder / "heavy.mcap")
    row(
        "Seek and draw, 100,000 stored particles",
        f"{1000 * in_window('act', heavy.path)['seek']:.0f} ms",
        "",
        "",
        "50 ms",
    )
    for steps, target in (1000, ""), (10_000, "1 s"):
        run = beliefscope.run(steps=steps, seed=3, policy_input="truth", output=folder / f"{steps}.mcap")
        found = in_window("act", run.path)
        size = f"{run.path.stat().st_size / 1e6:.0f} MB on disk, {found['memory'] / 1e6:.0f} MB in memory"
        row(f"Open and draw, {run.decisions:,} steps", f"{found['open']:.2f} s", size, "", target)


def startup(folder):
    peer = command_seconds(*peer_command("gym_duckietown"), "first-frame")
    window = sys.executable, "-c", FIRST_FRAME
    warm = command_seconds(*window)
    row(
        "First frame in the window",
        f"{warm:.2f} s",
        f"gym-duckietown: {peer:.2f} s",
        f"{peer / warm:.1f}x",
        "2 s",
    )

    def first_ever():
        empty = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder), "MESA_SHADER_CACHE_DISABLE": "true"}
        return seconds(lambda: call(*window, **empty))

    row("The same, with nothing compiled", f"{median(first_ever):.0f} s", "", "", "30 s")


if __name__ == "__main__":
    benchmarks = {"video": video, "simulator": simulator, "filter": filter_, "grid": grid}
    benchmarks |= {
        "landmarks": landmarks,
        "logs": logs,
        "search": search,
        "supervisor": supervisor,
        "training": training,
        "camera": camera,
        "window": window,
        "seek": seek,
        "startup": startup,
    }
    row("Work", "beliefscope", "Beside", "Ratio", "Target")
    row(*["---"] * 5)
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(scratch))
