"""All around the rules: whether a policy is asked at all, what that costs, and how long it may take."""

import logging
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from beliefscope.agents.supervision.records import Proposal, Request, Rules, Ruling
from beliefscope.agents.supervision.rules import judge


class Answer(NamedTuple):
    status: str
    charged: int
    reply: Any = None  # or what was thrown, which is never recorded


class Gate:
    def __init__(self, budget: int | None, deadline: float) -> None:
        self.budget, self.deadline, self.spent, self.cancelled = budget, deadline, 0, False
        self._worker: threading.Thread | None = None
        self._told = False
        self.free_at = 0.0  # in simulated time

    def ask(self, call: Callable[[], Any], guarded: bool, now: float = 0, latency: float = 0) -> Answer:
        """`latency` is simulated. A `guarded` call may throw or hang, so it runs on a thread against the real
        clock. Nothing can kill that thread, which is why a later request may find it busy."""
        if self.cancelled:
            return Answer("cancelled", 0)
        if now < self.free_at or (self._worker and self._worker.is_alive()):
            return Answer("busy", 0)
        if self.budget is not None and self.spent >= self.budget:
            return Answer("budget_exhausted", 0)
        self.spent += 1
        if latency >= self.deadline:
            self.free_at = round(now + latency, 9)
            return Answer("timeout", 1)
        answer = self._guard(call) if guarded else Answer("ok", 1, call())
        if answer.status == "failure" and not self._told:
            self._told = True
            logging.getLogger("beliefscope").warning(f"The supervisor caught this: {answer.reply}")
        return Answer("cancelled", 1) if self.cancelled else answer

    def _guard(self, call: Callable[[], Any]) -> Answer:
        answers = [Answer("timeout", 1)]

        def work() -> None:
            try:
                answers.append(Answer("ok", 1, call()))
            except BaseException as error:
                answers.append(Answer("failure", 1, error))

        self._worker = threading.Thread(target=work, name="policy", daemon=True)
        self._worker.start()
        self._worker.join(self.deadline)
        self._worker = self._worker if len(answers) == 1 else None
        return answers[-1]

    def rule(
        self,
        answer: Answer,
        frame: Callable[[Any], tuple[Request, Proposal | None]],
        rules: Rules,
        now: float,
        act: Callable[[], object] = lambda: None,
    ) -> Ruling:
        """`frame` makes the request and a proposal from a reply, or the request alone from None. It raises
        ValueError for nonsense. `act` is called only if the proposal is accepted."""
        status = answer.status
        try:
            request, proposal = frame(answer.reply if status == "ok" else None)
        except ValueError:
            request, proposal = frame(None)
        status = "malformed" if status == "ok" and proposal is None else status
        verdict: Any = judge(request, proposal, rules, now) if status == "ok" else ("defer", status)
        try:
            if verdict[0] == "accept":
                act()
        except Exception:
            verdict = "defer", "simulator_failure"
        return Ruling(
            request=request,
            proposal=proposal,
            rules=rules,
            time=now,
            status=status,
            disposition=verdict[0],
            reason=verdict[1],
            charged=answer.charged,
            spent=self.spent,
            budget=self.budget,
        )
