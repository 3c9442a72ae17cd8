"""What can be read off the planar views. Points come and go as they are on the page."""

import math

import numpy as np

from beliefscope.episodes.contexts import BeliefContext, Context, LatentContext, ObservationContext
from beliefscope.render import cloud
from beliefscope.render.pane import signed
from beliefscope.render.planar.site import page
from beliefscope.render.readings import Facts, Item, Point, pose_facts
from beliefscope.render.sensing import robot_frame

LISTED = 12  # sightings in the panel


def _on_page(point: Point) -> Point:
    return point[0], -point[1]


def focus(context: LatentContext | BeliefContext) -> Point:
    return _on_page(
        context.truth.position
        if isinstance(context, LatentContext)
        else context.belief.summary.modes[0].position
    )


def observed(context: ObservationContext) -> Facts:
    seen = context.observation
    names = [f"landmark {k + 1}" for k in seen.landmarks] or [
        f"sighting {n + 1}" for n in range(len(seen.sightings))
    ]
    facts = {
        name: f"{r:.2f} m, {signed(b, 2)} rad"
        for name, (r, b) in zip(names[:LISTED], seen.sightings, strict=False)
    }
    return facts | ({"points": f"{len(seen.points):,}"} if seen.points else {}) or {"sightings": "none"}


def values_at(context: Context, point: Point) -> Facts:
    if isinstance(context, ObservationContext):
        return {"ahead": f"{signed(-point[1], 3)} m", "left": f"{signed(-point[0], 3)} m"}
    at = _on_page(point)
    return pose_facts("xy", *at) | (
        cloud.density_facts(context.belief, at) if isinstance(context, BeliefContext) else {}
    )


def items(context: Context, near: Point) -> list[Item]:
    if isinstance(context, ObservationContext):
        return [
            Item(
                f"Sighting {n}",
                tuple(robot_frame([(r * math.cos(b), r * math.sin(b))])[0]),
                {"range": f"{r:.3f} m", "bearing": f"{signed(b, 3)} rad"},
                lasting=False,
            )
            for n, (r, b) in enumerate(context.observation.sightings[:1000], 1)
        ]
    if isinstance(context, LatentContext):
        found = [Item("Robot", context.truth.position, pose_facts("xy", *vars(context.truth.pose).values()))]
    else:
        found = cloud.nearest_particle(context.belief, _on_page(near), "xy")
    if places := context.map.landmarks:
        k = int(np.argmin(np.hypot(*(page(places) - near).T)))
        found.append(Item(f"Landmark {k + 1}", places[k], pose_facts("xy", *places[k])))
    return [item._replace(at=_on_page(item.at)) for item in found]
