"""What a step of this world shows to policies, recordings and views. Plain data, with no kernels."""

from typing import Any

import numpy as np
from pydantic import Field

from beliefscope.files import Data
from beliefscope.sim.records import ticks_within

BELIEF = "grid"

Cell = tuple[int, int]


def is_predator(name: str) -> bool:
    return name.startswith("predator")


class Board(Data):
    size: int
    obstacles: tuple[Cell, ...]

    def __hash__(self) -> int:
        return hash((self.size, self.obstacles[:4]))  # views look a board up every frame

    def number(self, cell: Cell) -> int:
        """A cell's place in a flattened grid."""
        return cell[1] * self.size + cell[0]

    def blocked(self) -> np.ndarray:
        """Whether each cell, by [y, x], holds an obstacle."""
        grid = np.zeros((self.size, self.size), bool)
        x, y = np.reshape(self.obstacles, (-1, 2)).astype(int).T
        grid[y, x] = True
        return grid

    def describe(self) -> dict[str, Any]:
        return {"map": f"{self.size} by {self.size} cells", "obstacles": len(self.obstacles)}


class Sight(Data):
    """What an observation builder lets an agent know."""

    size: int
    radius: int  # the Manhattan distance within which things are located; -1 if nothing is
    agents: bool  # whether that goes for agents
    obstacles: bool
    distances: bool  # whether it gets each agent's rounded-down straight distance instead

    def in_view(self, cell: Cell) -> np.ndarray:
        """Whether each cell, by [y, x], is within the radius."""
        y, x = np.ogrid[: self.size, : self.size]
        return np.asarray(abs(x - cell[0]) + abs(y - cell[1]) <= self.radius)

    def fits(self, cell: Cell, other: "Sighting") -> np.ndarray:
        """Whether another agent could be on each cell, by [y, x], given what was sensed of it from `cell`."""
        y, x = np.ogrid[: self.size, : self.size]
        if other.cell is not None:
            return np.asarray((x == other.cell[0]) & (y == other.cell[1]))
        if other.distance is not None:
            return np.asarray(np.floor(np.sqrt((x - cell[0]) ** 2 + (y - cell[1]) ** 2)) == other.distance)
        return ~(self.in_view(cell) & self.agents)


class Sighting(Data):
    name: str
    cell: Cell | None = None
    distance: int | None = None


class Observation(Data):
    name: str
    cell: Cell
    others: tuple[Sighting, ...]  # everyone else, seen or not
    obstacles: tuple[Cell, ...]  # those that were located
    # The observation as PPAGE encodes it, for policies. It can be very long, so it is not recorded.
    vector: Any = Field(None, exclude=True, repr=False)


class Agent(Data):
    name: str
    cell: Cell
    captured: bool
    stamina: int
    reward: float  # for the last step


class Truth(Data):
    subject: str
    agents: tuple[Agent, ...]
    ticks: tuple[tuple[tuple[int, int, int], ...], ...]  # on the way here: each agent's x, y and captured

    @property
    def cells(self) -> dict[str, Cell]:
        return {agent.name: agent.cell for agent in self.agents}

    def towards(self, later: "Truth", fraction: float) -> "Truth":
        """The truth at the last tick within that fraction of the next step."""
        ticks = ticks_within(fraction, later.ticks)
        if ticks == 0:
            return self
        pairs = zip(self.agents, later.ticks[ticks - 1], strict=True)
        agents = tuple(
            a.model_copy(update={"cell": (x, y), "captured": bool(held)}) for a, (x, y, held) in pairs
        )
        return self.model_copy(update={"agents": agents})


class Estimates(Data):
    """What the belief says besides where the others are."""

    name: str
    cell: Cell
    captured: tuple[float, ...]  # the probability, for each other agent
