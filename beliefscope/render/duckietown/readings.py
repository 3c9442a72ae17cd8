"""What can be read off Duckietown's views."""

from beliefscope.episodes.contexts import BeliefContext, Context, LatentContext, ObservationContext
from beliefscope.render import cloud
from beliefscope.render.duckietown.observation import where
from beliefscope.render.pane import percent, signed
from beliefscope.render.readings import Facts, Item, Point, pose_facts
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
    return pose_facts("xz", *point) | (
        cloud.density_facts(context.belief, point) if isinstance(context, BeliefContext) else {}
    )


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


def _true_things(context: LatentContext) -> list[Item]:
    truth, movers, counts = context.truth, iter(context.truth.movers), dict[str, int]()
    facts = pose_facts("xz", truth.pose.x, truth.pose.z, truth.pose.heading) | {
        "speed": f"{truth.speed:.3f} m/s"
    }
    found = [Item("Robot", truth.position, facts, BODY_LENGTH * 0.7)]
    for thing in context.map.objects:
        now = next(movers) if thing.moves else thing
        facts = pose_facts("xz", now.x, now.z, now.heading)
        if thing.is_duck:
            facts["state"] = "crossing" if now.active else "waiting" if now.shown else "yet to appear"
        kind = "Duck" if thing.is_duck else thing.kind.replace("_", " ").capitalize()
        counts[kind] = counts.get(kind, 0) + 1
        found.append(Item(f"{kind} {counts[kind]}", (now.x, now.z), facts, max(map(abs, thing.extents[:4]))))
    return found


def _believed_things(context: BeliefContext, near: Point) -> list[Item]:
    belief, found = context.belief, cloud.nearest_particle(context.belief, near, "xz")
    for n, duck in enumerate(belief.estimates.ducks, 1):
        for place in duck.places:
            facts = pose_facts("xz", place.x, place.z) | {
                "here": percent(place.probability),
                "crossing": percent(duck.crossing),
            }
            found.append(Item(f"Duck {n}, as believed", (place.x, place.z), facts))
    return found
