"""What an episode is made of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from beliefscope.agents.decision import Cost, Reasons
from beliefscope.agents.supervision.records import Ruling
from beliefscope.sim.outcome import Outcome
from beliefscope.sim.scenario import PolicyInput, Scenario

KEPT_PARTICLES = 10_000  # of a larger cloud, for a recording or a policy
Progress = Callable[[int, int], object]  # called with how much is done, and of how much
HAND = "driven by hand"  # in place of a policy's name
# The events that stand in for a belief that cannot be drawn.
INVALID = {
    "nan_weights": "a weight is NaN or infinite",
    "negative_weights": "a weight is negative",
    "zero_weights": "it has no weight above zero",
    "nan_belief": "it holds NaN or an infinite number",
    "bad_covariance": "a covariance is not positive definite",
}


@dataclass(frozen=True, eq=False)
class Header:
    scenario: Scenario  # its settings hold the seed
    fingerprint: str  # the scenario's, as the release that simulated it worked it out
    policy: str
    policy_input: PolicyInput
    origin: str = ""  # where the actions came from, if not all from the policy: "branch after 40", say
    simulated: bool = True  # False for a log, which has no policy and cannot be run again

    @property
    def by_hand(self) -> bool:
        return self.policy == HAND

    @property
    def seed(self) -> int:
        return int(self.scenario.settings.seed)


class Row(Outcome):
    """A step's scalars. Step 0 is the start; step k holds decision k's action and what came of it."""

    step: int
    time: float  # s
    total_reward: float

    @classmethod
    def plain(cls, step: int, time: float, values: dict[str, Any], events: Iterable[str]) -> "Row":
        """For a log: a step with no action and no reward."""
        idle: Any = {"action": None, "action_name": "", "reward": 0, "reward_terms": {}, "total_reward": 0}
        going: Any = {"reason": "in_progress", "terminated": False, "truncated": False}
        return cls(step=step, time=time, values=values, events=tuple(events), **idle, **going)

    def scalars(self) -> dict[str, float | None]:
        """Every number, by the name of its column."""
        own = ("time", "reward", "total_reward") if self.reward_terms else ("time",)
        terms = {f"reward_{name}": value for name, value in self.reward_terms.items()}
        return {**{name: getattr(self, name) for name in own}, **self.values, **terms}


@dataclass(frozen=True, eq=False)
class Record:
    """All that is kept of one step. In a log, any part but the row may be None."""

    row: Row
    truth: Any
    observation: Any
    belief: Any
    reasons: Reasons | None = None  # this and the rest are of the decision that led here
    cost: Cost | None = None
    ruling: Ruling | None = None
