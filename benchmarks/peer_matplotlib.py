"""The same video drawn with matplotlib, blitted by hand, into the same encoder.

Backgrounds are drawn once and the moving artists each frame. With `sparing`, the observation and belief
panes are also drawn only once per decision. It draws less than beliefscope does: no density, regions,
inset, occlusion or legends.

    python peer_matplotlib.py RECORDING OUTPUT [sparing]
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle, Wedge

import beliefscope
from beliefscope.render.video import write_video
from beliefscope.sim.duckietown.geometry import BODY, place, tile_lanes

run = beliefscope.load(sys.argv[1])
town, sensors, columns = run.scenario.map, run.scenario.settings.sensors, run.columns

style.use("dark_background")
figure = Figure(figsize=(19.2, 10.8), dpi=100)
canvas = FigureCanvasAgg(figure)
(truth, seen, belief), charts = figure.subplots(2, 3, height_ratios=(3, 1))
header = figure.add_axes((0.1, 0.93, 0.8, 0.05), frameon=False, xticks=[], yticks=[])

t = np.linspace(0, 1, 12)[:, None]
bezier = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
for axes in truth, belief:
    axes.set(xlim=(-0.1, town.size[0] + 0.1), ylim=(town.size[1] + 0.1, -0.1), aspect=1)
    for i, j in town.drivable():
        axes.add_patch(
            Rectangle(np.multiply((i, j), town.tile_size), town.tile_size, town.tile_size, color="0.2")
        )
        for lane in tile_lanes(*town.tiles[j][i]):
            axes.plot(*((bezier @ lane + (i + 0.5, j + 0.5)) * town.tile_size).T, "0.6", lw=1)
seen.set(xlim=(-sensors.max_range, sensors.max_range), ylim=(-0.2, sensors.max_range + 0.1), aspect=1)
seen.add_patch(Wedge((0, 0), sensors.max_range, 45, 135, color="0.15"))
for axes, names in zip(
    charts, (["omega_command"], ["effective_size"], ["position_error", "radius90"]), strict=True
):
    for name in names:
        axes.plot(columns["time"], columns[name])

live = {"animated": True}
cone = truth.add_patch(Wedge((0, 0), sensors.max_range, 0, 90, alpha=0.2, **live))
(trail,) = truth.plot([], [], "orange", **live)
robot = truth.add_patch(Polygon(BODY, color="orange", **live))
(lane,) = seen.plot([], [], "g", **live)
(detections,) = seen.plot([], [], "go", ms=12, **live)
cloud = belief.scatter([], [], s=4, linewidths=0, alpha=0.3, **live)
outline = belief.add_patch(Polygon(BODY, fill=False, color="orange", **live))
cursors = [axes.axvline(0, color="w", **live) for axes in charts]
title = header.text(0, 0.3, "", size=18, **live)
canvas.draw()
backgrounds = {axes: canvas.copy_from_bbox(axes.bbox) for axes in figure.axes}


def blit(*artists):
    canvas.restore_region(backgrounds[artists[0].axes])
    for artist in artists:
        artist.axes.draw_artist(artist)


def frames():
    shown = None
    for time in np.arange(round(run.duration * 30) + 1) / 30:
        index, pose = run.step_at(time), run.latent_at(time).truth.pose
        step = run[index]
        robot.set_xy(place(BODY, pose.x, pose.z, pose.heading))
        cone.set(
            center=(pose.x, pose.z),
            theta1=-np.degrees(pose.heading) - 45,
            theta2=45 - np.degrees(pose.heading),
        )
        trail.set_data(step.latent.history["x"][-50:], step.latent.history["z"][-50:])
        blit(cone, trail, robot)
        title.set_text(
            f"{time:.2f} s   decision {index}   {step.row.action_name}   {step.row.total_reward:+.1f}"
        )
        blit(title)
        for cursor in cursors:
            cursor.set_xdata([time, time])
            blit(cursor)
        if index != shown or "sparing" not in sys.argv:
            shown, reading = index, step.observation.observation
            found = np.reshape([(d.range, d.bearing) for d in reading.detections], (-1, 2))
            detections.set_data(-found[:, 0] * np.sin(found[:, 1]), found[:, 0] * np.cos(found[:, 1]))
            if reading.lane:
                lane.set_data(-reading.lane.offset - np.array([0, 0.4]) * reading.lane.heading, [0, 0.4])
            blit(lane, detections)
            cloud.set_offsets(step.belief.belief.particles["position"])
            outline.set_xy(robot.get_xy())
            blit(cloud, outline)
        yield [(0, 0, np.array(canvas.buffer_rgba()))]


write_video(Path(sys.argv[2]), "mp4", (1920, 1080), 30, frames())
