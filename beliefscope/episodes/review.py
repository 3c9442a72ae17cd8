"""Looking back at a supervisor's decisions. Nothing here acts, or alters a recording."""

from functools import lru_cache
from numbers import Integral, Real
from typing import Any, NamedTuple

from beliefscope.agents.decision import decision_of
from beliefscope.agents.policy import Percept
from beliefscope.agents.supervision.gate import Gate
from beliefscope.agents.supervision.records import Proposal, Request, Rules, Ruling
from beliefscope.agents.supervision.rules import judge
from beliefscope.episodes.episode import check_simulated, policy_after
from beliefscope.episodes.recording import Run, check_run
from beliefscope.errors import InputError
from beliefscope.files import validate
from beliefscope.worlds import part


class Change(NamedTuple):
    step: int  # from which the decision was made
    before: Ruling
    after: Ruling


def history(run: Run) -> list[Ruling]:
    """The ruling on the decision from each step."""
    if not check_run(run).supervised:
        raise InputError(f"{run.name}: had no supervisor. Run it with --supervise.")
    return list(_rulings(run, run.decisions))


@lru_cache(maxsize=1)
def _rulings(run: Run, count: int) -> list[Any]:
    return [run.ruling(step) for step in range(count)]


def what_if(
    run: Run, *, threshold: float | None = None, margin: float | None = None, delay: float = 0
) -> list[Change]:
    """The decisions that would have gone the other way under other limits, or if judged `delay` seconds
    later. In a simulated run the trajectory is unknown past the first of them."""
    limits = {
        name: value for name, value in (("threshold", threshold), ("margin", margin)) if value is not None
    }
    if not (isinstance(delay, Real) and 0 <= delay < 1e9):
        raise InputError(f"delay: should be 0 or more seconds, not {delay!r}.")
    changes, rulings = [], history(run)
    validate(Rules, dict(rulings[0].rules) | limits, "what if")
    for step, old in enumerate(rulings):
        if old.status == "ok":  # a policy that gave no answer would still have given none
            rules, time = old.rules.model_copy(update=limits), old.time + delay
            disposition, reason = judge(old.request, old.proposal, rules, time)
            if (disposition != "accept") != (
                judge(old.request, old.proposal, old.rules, old.time)[0] != "accept"
            ):
                new = {
                    "rules": rules,
                    "time": time,
                    "disposition": disposition,
                    "reason": reason,
                    "executed": "",
                }
                changes.append(Change(step, old, old.model_copy(update=new)))
    return changes


def reevaluate(run: Run, step: int, policy: Any = None, policy_input: str | None = None) -> Ruling:
    """Ask a policy again about the request from `run[step]`, at the recorded time and with the stored belief
    and scores. The policy starts afresh, so it remembers no earlier step."""
    from beliefscope.agents.supervision.supervisor import profile_of  # it loads Numba

    rulings, scenario = history(run), run.scenario
    check_simulated(run)
    if not (isinstance(step, Integral) and 0 <= step < len(rulings)):
        raise InputError(f"step: this run has decisions from steps 0 to {len(rulings) - 1}, not {step!r}.")
    old, then, chosen = rulings[step], run[step], policy_after(run, scenario, policy, policy_input)
    if (scored := old.proposal) is None:
        raise InputError(f"step {step}: no scores were stored, since {old.why}. Branch there to ask again.")
    cast = part("agents", scenario.world).Cast(scenario, part("sim", scenario.world, "world").World(scenario))
    for earlier in range(step * (chosen.input == "observation")):  # readings are held through dropouts
        cast.percept(Percept(earlier, cast.rng, run[earlier].observation.observation, None, None))
    belief = chosen.input != "observation" and then.belief.belief
    truth = chosen.input == "truth" and then.latent.truth
    percept = cast.percept(
        Percept(step, cast.rng, then.observation.observation, belief or None, truth or None)
    )

    unscored: list[str] = []

    def frame(reply: Any) -> tuple[Request, Proposal | None]:
        if reply is None:
            return old.request, None
        name, parameters = profile_of(scenario).name(decision_of(reply).action)
        unscored.extend([name] * (old.request.choices.get(name) != parameters))
        return old.request, scored.model_copy(update={"action": name, "parameters": parameters})

    gate = Gate(None, scenario.settings.supervisor.deadline)
    answer = gate.ask(lambda: chosen.act(percept), chosen.foreign)
    ruling = gate.rule(answer, frame, old.rules, old.time)
    if unscored:
        raise InputError(
            f"step {step}: no score was stored for that continuous action. Branch there to try it."
        )
    return ruling.model_copy(update={"reevaluates": int(step)})


def summary(run: Run, changes: list[Change]) -> str:
    if not changes:
        return "No decision would change."
    count, first = f"{len(changes):,} decision{'s' * (len(changes) > 1)}", changes[0].step
    rest = " Past the first, the trajectory is unknown." * run.header.simulated
    return f"{count} would change, starting at step {first}.{rest}"
