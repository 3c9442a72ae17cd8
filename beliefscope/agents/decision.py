"""What a policy can say about a choice, besides the action. Plain data, with no kernels."""

from typing import Any, NamedTuple

from beliefscope.errors import InputError
from beliefscope.files import Data

Point = tuple[float, float]


class Option(Data):
    name: str
    value: float
    visits: int | None = None
    chosen: bool = False


class Cost(Data):
    """None is unknown, not zero."""

    seconds: float | None = None
    calls: int | None = None  # of the model
    extras: dict[str, float] = {}  # noqa: RUF012

    def scalars(self) -> dict[str, float | None]:
        return {"decision_time": self.seconds, "model_calls": self.calls, **self.extras}


class Slice(Data):
    """A table over two of its variables. Grids are by row, then column."""

    across: str
    down: str
    columns: tuple[str, ...]
    rows: tuple[str, ...]
    fixed: dict[str, str]
    here: tuple[int, int]  # row and column
    actions: tuple[tuple[str, ...], ...]
    values: tuple[tuple[float, ...], ...]
    ties: tuple[tuple[int, ...], ...]  # how many actions share the best value


class Reasons(Data):
    options: tuple[Option, ...] = ()
    # Each edge's ends on the map, and its visits.
    tree: tuple[tuple[float, float, float, float, int], ...] = ()
    rollouts: tuple[tuple[Point, ...], ...] = ()
    failed: tuple[bool, ...] = ()  # for each rollout, whether it ended in a loss
    slice: Slice | None = None


class Decision(NamedTuple):
    """A policy may return this in place of a bare action."""

    action: Any
    reasons: Reasons | None = None
    cost: Cost | None = None


def decision_of(choice: Any) -> Decision:
    """What a policy returned, checked."""
    decision = choice if isinstance(choice, Decision) else Decision(choice)
    if not (isinstance(decision.reasons, Reasons | None) and isinstance(decision.cost, Cost | None)):
        raise InputError(
            "A Decision takes an action, then a beliefscope.Reasons and a beliefscope.Cost, or None."
        )
    return decision
