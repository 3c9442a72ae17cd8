"""What a supervised decision is made of. A Ruling holds all that is needed to judge it again."""

from typing import Literal

from pydantic import model_validator

from beliefscope.files import Data
from beliefscope.sim.scenario import Chance

ACCEPTED = "supported_and_feasible"
# Each reason's code, as pollard-jev has them, and its meaning.
REASONS = {
    "cancelled": "the decision was cancelled",
    "busy": "the policy was still busy with an earlier request",
    "budget_exhausted": "no request was left in the budget",
    "timeout": "the policy missed its deadline",
    "failure": "the policy failed",
    "malformed": "the policy's reply made no sense",
    "stale_or_future_evidence": "a reading was outside its time window",
    "invalid_evidence": "a reading was repeated, out of range or in a wrong unit",
    "missing_evidence": "a required reading was missing",
    "conflicting_evidence": "the evidence conflicts",
    "no_provider_result": "there was no proposal",
    "unauthorized_action": "the action is not allowed",
    "provider_insufficient_evidence": "there was too little to go on",
    "score_choices_mismatch": "the scores are not those of the offered actions",
    "invalid_action_parameters": "its parameters are out of bounds",
    "parameters_not_permitted_by_request": "its parameters are not those offered",
    "action_infeasible": "the action is infeasible",
    "simulator_failure": "acting failed",
    ACCEPTED: "supported and feasible",
}


class Window(Data):
    """From `since` up to, but not including, `until`; in seconds."""

    since: float
    until: float

    @model_validator(mode="after")
    def _not_empty(self) -> "Window":
        if not self.since < self.until:
            raise ValueError("a validity window must end after it begins")
        return self


class Reading(Window):
    feature: str
    unit: str
    value: float | None  # None is unknown


class Request(Window):
    readings: tuple[Reading, ...]
    choices: dict[str, dict[str, float]]  # each offered action's parameters
    conflicting: bool = False  # this and the next are the world's own tests of the readings
    infeasible: tuple[str, ...] = ()


class Proposal(Data):
    action: str | None
    parameters: dict[str, float] = {}  # noqa: RUF012
    scores: dict[str, Chance]  # each offered action's support
    # By action, the hypotheses against it. Without them, its rivals are the other actions.
    rivals: dict[str, dict[str, Chance]] | None = None
    evidence: Literal["sufficient", "insufficient", "unknown", "conflicting"] = "sufficient"

    def rival(self, action: str) -> tuple[str, float] | None:
        """An action's strongest."""
        others = {name: score for name, score in self.scores.items() if name != action}
        against = others if self.rivals is None else self.rivals.get(action, {})
        return max(against.items(), key=lambda pair: pair[1], default=None)


class Required(Data):
    unit: str
    low: float | None = None
    high: float | None = None
    whole: bool = False


class Rules(Data):
    threshold: Chance
    margin: Chance
    allowed: tuple[str, ...]
    required: dict[str, Required]
    bounds: dict[str, dict[str, tuple[float, float]]]  # of the actions that have parameters
    exempt: tuple[str, ...] = ()  # from support and feasibility, since they are the fallback


class Ruling(Data):
    request: Request
    proposal: Proposal | None
    rules: Rules
    time: float  # at which it was judged
    status: str  # "ok" if the policy answered; else the reason
    disposition: Literal["accept", "defer", "need_evidence"]
    reason: str
    executed: str = ""  # the proposal or the fallback, if anything was done
    charged: int
    spent: int  # so far, with this one
    budget: int | None
    reevaluates: int | None = None  # the step whose request was asked again

    @property
    def vetoed(self) -> bool:
        return self.disposition != "accept"

    @property
    def support(self) -> float | None:
        return self.proposal.scores.get(self.proposal.action or "") if self.proposal else None

    @property
    def why(self) -> str:
        if self.reason == "insufficient_support_or_margin" and (support := self.support) is not None:
            return (
                "its support was below the threshold"
                if support < self.rules.threshold
                else "a rival was too likely"
            )
        if self.reason == "provider_insufficient_evidence" and self.proposal and self.proposal.rivals:
            return "the filter had too few effective particles"
        return REASONS.get(self.reason, self.reason.replace("_", " "))

    def scalars(self) -> dict[str, float | None]:
        return {"support": self.support, "vetoed": float(self.vetoed), "requests_spent": self.spent}
