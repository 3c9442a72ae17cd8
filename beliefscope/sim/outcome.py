"""What one decision did, in terms that every world shares."""

from beliefscope.files import Data


class Outcome(Data):
    action: int | tuple[float, ...] | None  # None at the start
    action_name: str
    reward: float
    reward_terms: dict[str, float]
    events: tuple[str, ...]
    reason: str
    terminated: bool
    truncated: bool
    values: dict[str, float | None]  # the world's own scalars, for charts and tables
