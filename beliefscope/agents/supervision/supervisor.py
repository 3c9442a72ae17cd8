"""One episode's supervisor. It is given observations and the belief, and never the truth."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from beliefscope.agents.decision import Decision, decision_of
from beliefscope.agents.policy import Policy
from beliefscope.agents.supervision.gate import Gate
from beliefscope.agents.supervision.records import Proposal, Reading, Request, Rules, Ruling
from beliefscope.errors import InputError, suggest
from beliefscope.sim.random import Stream, fold, stream_key
from beliefscope.sim.scenario import Scenario
from beliefscope.worlds import part

COLLAPSED = 10  # effective particles


class Appraisal(NamedTuple):
    """A world's view of the choices, from a sample of the belief."""

    choices: dict[str, dict[str, float]]
    scores: dict[str, float]
    rivals: dict[str, dict[str, float]]
    infeasible: tuple[str, ...]
    fallback: str


def profile_of(scenario: Scenario) -> Any:
    """A world's side of the supervisor."""
    return part("agents.supervision", scenario.world).Profile(scenario)


class Supervisor:
    def __init__(self, scenario: Scenario, policy: Policy) -> None:
        own = self._own = scenario.settings.supervisor
        self._policy, self._profile, self._period = policy, profile_of(scenario), scenario.settings.period
        known = (*self._profile.actions, *self._profile.bounds)
        for name in set(own.allow or ()) - set(known):
            raise InputError(f"supervisor.allow: unknown action {name!r}. {suggest(name, known)}")
        self._rules = Rules(
            threshold=own.threshold,
            margin=own.margin,
            allowed=tuple(
                dict.fromkeys((*(known if own.allow is None else own.allow), *self._profile.exempt))
            ),
            required=self._profile.required,
            bounds=self._profile.bounds,
            exempt=self._profile.exempt,
        )
        self._gate = Gate(own.budget, own.deadline)
        self._key = stream_key(scenario.settings.seed, Stream.SUPERVISOR)
        self._readings: dict[str, Reading] = {}

    def decide(
        self, step: int, observation: Any, belief: Any, tracker: Any, propose: Callable[[], Any]
    ) -> tuple[Decision, Ruling]:
        own = self._own
        profile = self._profile
        key = fold(self._key, step)
        time = round(step * self._period, 9)
        window = {"since": time, "until": round((step + own.valid_for) * self._period, 9)}
        for feature, (unit, value) in profile.read(observation).items():  # a dropout leaves the last one
            self._readings[feature] = Reading(feature=feature, unit=unit, value=value, **window)
        if step < len(self._policy.rulings):
            return self._repeat(step, propose)

        latency = own.latency + own.latency_spread * (key % 2**32) / 2**32
        self._gate.cancelled = step in own.cancel_at
        answer = self._gate.ask(propose, self._policy.foreign, time, latency)
        states, size, fallback = tracker.states(own.samples), belief.summary.effective_size, ""

        def frame(reply: Any) -> tuple[Request, Proposal | None]:
            nonlocal fallback
            name, parameters = (None, {}) if reply is None else profile.name(decision_of(reply).action)
            found = profile.appraise(states, observation, parameters, fold(key, 1))
            fallback, conflicting = found.fallback, "unexplained" in tracker.events
            request = Request(
                since=time, until=time + own.deadline, readings=tuple(self._readings.values()),
                choices=found.choices, conflicting=conflicting, infeasible=found.infeasible,
            )  # fmt: skip
            evidence: Any = "insufficient" if size is not None and size < COLLAPSED else "sufficient"
            scored = {"scores": found.scores, "rivals": found.rivals, "evidence": evidence}
            return request, None if name is None else Proposal(action=name, parameters=parameters, **scored)

        ruling = self._gate.rule(answer, frame, self._rules, round(time + latency, 9))
        executed = ruling.proposal.action if ruling.proposal and not ruling.vetoed else fallback
        decision = decision_of(answer.reply if ruling.proposal else None)
        action = profile.actions.index(fallback) if ruling.vetoed else decision.action
        return decision._replace(action=action), ruling.model_copy(update={"executed": executed})

    def _repeat(self, step: int, propose: Callable[[], Any]) -> tuple[Decision, Ruling]:
        """On the way to a branch the record stands, whatever the rules or the real clock would say now."""
        ruling = self._policy.rulings[step]
        self._gate.spent, reply = ruling.spent, None
        if ruling.status == "timeout":
            self._gate.free_at = ruling.time
        if ruling.status in ("ok", "failure", "malformed"):  # so that the policy's memory is as it was
            with suppress(InputError):
                reply = propose()
        return reply if isinstance(reply, Decision) else Decision(self._policy.script[step]), ruling
