"""What can be read off the grid's views."""

from beliefscope.episodes.contexts import BeliefContext, Context, LatentContext, ObservationContext
from beliefscope.render.pane import signed
from beliefscope.render.readings import Facts, Item, Point

LISTED = 6  # agents under the pointer


def focus(context: LatentContext | BeliefContext) -> Point:
    if isinstance(context, LatentContext):
        return context.truth.cells[context.truth.subject]
    return context.belief.estimates.cell


def _cell(cell: Point) -> str:
    return "{}, {}".format(*cell)


def observed(context: ObservationContext) -> Facts:
    seen = context.observation
    facts = {"own cell": _cell(seen.cell), "obstacles seen": str(len(seen.obstacles))}
    for other in seen.others:
        far = "not seen" if other.distance is None else f"{other.distance} away"
        facts[other.name] = _cell(other.cell) if other.cell else far
    return facts


def values_at(context: Context, point: Point) -> Facts:
    x, y = round(point[0]), round(point[1])
    size = context.sensors.size if isinstance(context, ObservationContext) else context.map.size
    if not (0 <= x < size and 0 <= y < size):
        return {}
    facts = {"cell": _cell((x, y))}
    if isinstance(context, BeliefContext):
        chances = sorted(((grid[y, x], name) for name, grid in context.belief.grids.items()), reverse=True)
        facts |= {name: f"{100 * chance:.3g}%" for chance, name in chances[:LISTED]}
    return facts


def items(context: Context, near: Point) -> list[Item]:
    if isinstance(context, LatentContext):
        return [
            Item(
                agent.name,
                agent.cell,
                {
                    "cell": _cell(agent.cell),
                    "state": "captured" if agent.captured else "free",
                    "stamina": str(agent.stamina),
                    "last reward": signed(agent.reward, 2),
                },
                0.5,
            )
            for agent in context.truth.agents
        ]
    if isinstance(context, ObservationContext):
        located = [other for other in (context.observation, *context.observation.others) if other.cell]
        return [
            Item(f"{other.name}, as seen", other.cell, {"cell": _cell(other.cell)}, 0.5) for other in located
        ]
    cell = round(near[0]), round(near[1])
    facts = values_at(context, cell)
    return [Item(f"Belief about cell {facts.pop('cell')}", cell, facts, 0.71)] if facts else []
