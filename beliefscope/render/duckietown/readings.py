"""What can be read off Duckietown's views."""

import numpy as np

from beliefscope.episodes.contexts import BeliefContext, Context, LatentContext, ObservationContext
from beliefscope.render.duckietown.observation import where
from beliefscope.render.pane import percent, signed
from beliefscope.render.readings import Facts, Item, Point
from beliefscope.sim.duckietown.geometry import BODY_LENGTH


def focus(context: LatentContext | BeliefContext) -> Point:
    """Where a camera that follows the robot looks."""
    if isinstance(context, LatentContext):
        return context.truth.position
    return context.belief.summary.modes[0].position


def observed(context: ObservationContext) -> Facts:
    seen = context.observation
    facts = {
        "lane offset": f"{signed(seen.lane.offset, 3)} m" if seen.lane else "no reading",
        "lane heading": f"{signed(seen.lane.heading, 3)} rad" if seen.lane else "no reading",
        "distance": f"{signed(seen.distance, 3)} m",
        "turn": f"{signed(seen.turn, 3)} rad",
    }
    for n, found in enumerate(seen.detections, 1):
        facts[f"{n}. {found.kind.replace('_', ' ')}"] = f"{found.range:.2f} m, {signed(found.bearing, 2)} rad"
    return facts


def values_at(context: Context, point: Point) -> Facts:
    if isinstance(context, ObservationContext):
        return {"ahead": f"{signed(-point[1], 3)} m", "right": f"{signed(point[0], 3)} m"}
    facts = _pose(*point)
    if isinstance(context, BeliefContext):
        density, summary = context.belief.density(np.array([point]))[0], context.belief.summary
        region = (
            "the 50%"
            if density >= summary.level50
            else "the 90%"
            if density >= summary.level90
            else "neither"
        )
        facts |= {"density": f"{density:,.4g} per m²", "in": f"{region} region"}
    return facts


def items(context: Context, near: Point) -> list[Item]:
    if isinstance(context, LatentContext):
        return _true_things(context)
    if isinstance(context, BeliefContext):
        return _believed_things(context, near)
    return [
        Item(
            f"Detection {n}: {found.kind.replace('_', ' ')}",
            tuple(where(found)),
            {"range": f"{found.range:.3f} m", "bearing": f"{signed(found.bearing, 3)} rad"},
            lasting=False,
        )
        for n, found in enumerate(context.observation.detections, 1)
    ]


def _pose(x: float, z: float, heading: float | None = None) -> Facts:
    facts = {"x": f"{x:.3f} m".replace("-", "−"), "z": f"{z:.3f} m".replace("-", "−")}
    return (
        facts
        if heading is None
        else {**facts, "heading": f"{signed((heading + np.pi) % (2 * np.pi) - np.pi, 3)} rad"}
    )


def _true_things(context: LatentContext) -> list[Item]:
    truth, movers, counts = context.truth, iter(context.truth.movers), dict[str, int]()
    facts = _pose(truth.pose.x, truth.pose.z, truth.pose.heading) | {"speed": f"{truth.speed:.3f} m/s"}
    found = [Item("Robot", truth.position, facts, BODY_LENGTH * 0.7)]
    for thing in context.map.objects:
        now = next(movers) if thing.moves else thing
        facts = _pose(now.x, now.z, now.heading)
        if thing.is_duck:
            facts["state"] = "crossing" if now.active else "waiting" if now.shown else "yet to appear"
        kind = "Duck" if thing.is_duck else thing.kind.replace("_", " ").capitalize()
        counts[kind] = counts.get(kind, 0) + 1
        found.append(Item(f"{kind} {counts[kind]}", (now.x, now.z), facts, max(map(abs, thing.extents[:4]))))
    return found


def _believed_things(context: BeliefContext, near: Point) -> list[Item]:
    belief, found = context.belief, []
    cloud = belief.particles
    index = int(np.argmin(np.hypot(*(cloud["position"] - np.array(near, np.float32)).T)))
    (x, z), heading, weight = (cloud[name][index].tolist() for name in ("position", "heading", "weight"))
    facts = _pose(x, z, heading)
    if belief.sampled:
        facts["weight"] = "equal: this is a sample"
    else:
        facts |= {"weight": f"{weight:.3g}", "against the mean": f"{weight * len(cloud):.2f}×"}
    found.append(Item(f"Particle {index + 1:,} of {len(cloud):,}", (x, z), facts, lasting=False))
    for n, duck in enumerate(belief.estimates.ducks, 1):
        for place in duck.places:
            facts = _pose(place.x, place.z) | {
                "here": percent(place.probability),
                "crossing": percent(duck.crossing),
            }
            found.append(Item(f"Duck {n}, as believed", (place.x, place.z), facts))
    return found
