"""From a SOURCE and the user's options to a recorded episode."""

import logging
import math
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from beliefscope.agents.policy import Percept, Policy, built_in, load_policy
from beliefscope.episodes.container import write_steps
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import KEPT_PARTICLES, Header, Progress, Record
from beliefscope.errors import InputError
from beliefscope.files import check_output
from beliefscope.sim.scenario import DEFAULT_SCENARIO, MAX_DECISIONS, Scenario, load_scenario, override


class Episode:
    """An episode that is checked and ready to simulate, once."""

    def __init__(
        self,
        scenario: Scenario,
        policy: Policy,
        keep: float = KEPT_PARTICLES,
        output: str | Path | None = None,
        force: bool = False,
        origin: str = "",
        check: Callable[[Record], Record] = lambda record: record,
    ) -> None:
        self._policy, self._keep, self._force, self._check = policy, keep, force, check
        self.header = Header(scenario, scenario.fingerprint, policy.name, policy.input, origin)
        self._named = output is not None
        if output is None:
            self.path = Path(tempfile.mkdtemp(prefix="beliefscope-")) / "run.mcap"
            weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        else:
            self.path = Path(output)
            check_output(self.path, force)

    def simulate(self) -> Iterator[Record]:
        """Each step, with nothing written."""
        # Imported here, so that opening a recording never loads Numba.
        from beliefscope.episodes.loop import simulate

        return simulate(self.header.scenario, self._policy, self._keep)

    def record(self) -> Iterator[int]:
        """Simulate, yielding each step's number once it is in the file."""
        step, replacing = None, self._force and self.path.exists()
        # A bad start or a broken policy leaves no file. A temporary one is shown before anyone acts.
        steps = write_steps(
            self.path, self.header, map(self._check, self.simulate()), self._force, 1 + self._named
        )
        try:
            with closing(steps):
                for step in steps:
                    yield step
        except BaseException:
            if self._named and step is not None:
                kept = "is unchanged" if replacing else f"holds the first {step} decisions"
                logging.getLogger("beliefscope").warning(f"Stopped early: {self.path} {kept}.")
            raise

    def run(self, progress: Progress | None = None) -> Run:
        for step in self.record():
            if progress:
                progress(step, self.header.scenario.settings.horizon)
        return self.open()

    def open(self) -> Run:
        """The steps recorded so far."""
        opened = Run(self.path, "" if self._named else self.header.scenario.name)
        opened.owner = self  # a temporary file lasts as long as its readers
        return opened


def prepare(
    source: str | Path | Scenario = DEFAULT_SCENARIO,
    *,
    seed: int | None = None,
    steps: int | None = None,
    particles: int | None = None,
    policy: str | Callable[..., Any] | None = None,
    policy_input: str | None = None,
    agent: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    supervise: bool = False,
    all_particles: bool = False,
    output: str | Path | None = None,
    force: bool = False,
    repeat: bool = True,
) -> Episode:
    """The episode that `run` would simulate. With `repeat` off, a branch or a drive by hand does not repeat
    its actions. Its header then names the policy that was given, or else one that is built in."""
    recorded = Run(str(source)) if is_recording(source) else None
    if recorded:
        check_simulated(recorded)
    scenario = load_scenario(recorded.scenario if recorded else source, overrides)
    if agent is not None and not scenario.settings.subject:
        raise InputError(f"agent: {scenario.name} has only one agent, so there is none to choose.")
    given = {"seed": seed, "filter.particles": particles, "agent.name": agent}
    changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    if supervise and not hasattr(scenario.settings, "supervisor"):
        raise InputError(f"{scenario.name}: its world has no supervisor.")
    changes |= {"supervisor": {}} if supervise else {}
    if steps is not None:
        if not (isinstance(steps, Integral) and 1 <= steps <= MAX_DECISIONS):
            raise InputError(f"steps: should be a whole number from 1 to {MAX_DECISIONS:,}, not {steps!r}.")
        changes |= scenario.settings.time_limit(int(steps))
    scenario = load_scenario(scenario, changes)
    keep = math.inf if all_particles else KEPT_PARTICLES
    if not recorded or recorded.scenario.settings.subject != scenario.settings.subject:
        return Episode(scenario, load_policy(scenario, policy, policy_input), keep, output, force)
    asked, header = override({}, overrides or {}).get("agent") or {}, recorded.header
    policy_input = policy_input or asked.get("input")
    if "policy" in asked or header.policy == recorded.scenario.policy != scenario.policy:
        chosen = load_policy(scenario, policy, policy_input, _usual_input(header))
        return Episode(scenario, chosen, keep, output, force)
    unchanged = policy is None and policy_input in (None, header.policy_input)
    if not (repeat and header.origin and unchanged and recorded.decisions):
        return Episode(scenario, policy_after(recorded, scenario, policy, policy_input), keep, output, force)
    if header.by_hand and not recorded.complete and steps is None:  # nobody is there to drive on
        scenario = scenario.changed(scenario.settings.time_limit(recorded.decisions))
    return Episode(scenario, _repeating(recorded, scenario, policy_input), keep, output, force, header.origin)


def _repeating(recorded: Run, scenario: Scenario, fed: str | None) -> Policy:
    """No policy would choose a branch's or a driver's actions again, so they are repeated. A supervisor's
    rulings are too, unless a setting other than the time limit has changed."""
    then, now = (each.changed(each.settings.time_limit(1)).settings for each in (recorded.scenario, scenario))
    rulings = rulings_to(recorded, recorded.decisions) if then == now else []
    policy = policy_after(recorded, scenario, None, fed, optional=True)
    return replace(policy, script=recorded.actions[1:], rulings=rulings)


def _usual_input(header: Header) -> str | None:
    """For a policy that declares none. What a driver saw was no choice of input."""
    return None if header.by_hand else header.policy_input


def rulings_to(run: Run, step: int) -> list[Any]:
    return [run.ruling(k) for k in range(step * run.supervised)]


def check_simulated(run: Run) -> None:
    if not run.header.simulated:
        raise InputError(f"{run.name}: was not simulated by beliefscope, so it cannot be simulated again.")


def policy_after(
    recorded: Run, scenario: Scenario, policy: Any, fed: str | None, optional: bool = False
) -> Policy:
    """The policy that the user names, or else the recording's own, which can only be had if it is built in.
    If it is `optional`, that is an error only once it is asked to act."""
    header = recorded.header
    if policy is not None or header.policy in built_in(scenario.world):
        return load_policy(scenario, policy or header.policy, fed, _usual_input(header))
    fix = "Name one with --policy (policy=), since a recording never runs code."
    missing = InputError(f"{recorded.name}: its policy, {header.policy}, is not built in. {fix}")
    if not optional:
        raise missing

    def refuse(percept: Percept) -> Any:
        raise missing

    return Policy(header.policy, header.policy_input, refuse, remembers=False)


def run(
    source: str | Path | Scenario = DEFAULT_SCENARIO, *, progress: Progress | None = None, **options: Any
) -> Run:
    """Simulate one episode of a bundled scenario, a scenario file, or the scenario in a recording.

    Options, each defaulting to what the scenario says:
        seed, particles
        agent: whose view and belief to record, where there are several
        steps: the time limit, in decisions
        policy: a built-in name, a weights file, "module:callable", or a callable that takes a Percept
        policy_input: "truth", "observation" or "belief"
        overrides: {"section.key": value}
        supervise: put a supervisor between the policy and the world
        all_particles: keep whole clouds, not a sample of 10,000
        output, force: record to this file as it runs, and whether it may replace one
    """
    return prepare(source, **options).run(progress)
