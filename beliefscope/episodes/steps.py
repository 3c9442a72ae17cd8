"""What an episode is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from beliefscope.sim.outcome import Outcome
from beliefscope.sim.scenario import PolicyInput, Scenario

Progress = Callable[[int, int], object]  # called with how much is done, and of how much
HAND = "driven by hand"  # in place of a policy's name


@dataclass(frozen=True, eq=False)
class Header:
    scenario: Scenario  # its settings hold the seed
    fingerprint: str  # the scenario's, as the release that simulated it worked it out
    policy: str
    policy_input: PolicyInput
    origin: str = ""  # where the actions came from, if not all from the policy: "branch at 40", say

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

    def scalars(self) -> dict[str, float | None]:
        """Every number, by the name of its column."""
        own = "time", "reward", "total_reward"
        terms = {f"reward_{name}": value for name, value in self.reward_terms.items()}
        return {**{name: getattr(self, name) for name in own}, **self.values, **terms}


@dataclass(frozen=True, eq=False)
class Record:
    """All that is kept of one step."""

    row: Row
    truth: Any
    observation: Any
    belief: Any
