"""From a SOURCE and the user's options to a recorded episode."""

import itertools
import logging
import math
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from numbers import Integral
from pathlib import Path
from typing import Any

from beliefscope.agents.policy import load_policy
from beliefscope.episodes.container import StepWriter
from beliefscope.episodes.recording import Run, is_recording
from beliefscope.episodes.steps import Header, Progress
from beliefscope.errors import InputError
from beliefscope.files import check_output, finished
from beliefscope.sim.scenario import DEFAULT_SCENARIO, MAX_DECISIONS, Scenario, load_scenario
from beliefscope.worlds import part

KEPT_PARTICLES = 10_000


class Episode:
    """An episode that is checked and ready to simulate, once. The arguments are those of `run`."""

    def __init__(
        self,
        source: str | Path | Scenario = DEFAULT_SCENARIO,
        *,
        seed: int | None = None,
        steps: int | None = None,
        particles: int | None = None,
        policy: str | Callable[..., Any] | None = None,
        policy_input: str | None = None,
        agent: str | None = None,
        overrides: Mapping[str, Any] | None = None,
        all_particles: bool = False,
        output: str | Path | None = None,
        force: bool = False,
    ) -> None:
        if is_recording(source):
            header = Run(str(source)).header
            if agent in (None, header.scenario.settings.subject):
                if policy is None and header.policy not in part("agents", header.scenario.world).POLICIES:
                    fix = "Name it again with --policy, since a recording never runs code."
                    raise InputError(f"{source}: its policy, {header.policy}, is not built in. {fix}")
                policy, policy_input = policy or header.policy, policy_input or header.policy_input
            source = header.scenario
        scenario = load_scenario(source, overrides)
        if agent is not None and not scenario.settings.subject:
            raise InputError(f"agent: {scenario.name} has only one agent, so there is none to choose.")
        given = {"seed": seed, "filter.particles": particles, "agent.name": agent}
        changes = {key: value for key, value in given.items() if value is not None}
        if steps is not None:
            if not (isinstance(steps, Integral) and 1 <= steps <= MAX_DECISIONS):
                raise InputError(
                    f"steps: should be a whole number from 1 to {MAX_DECISIONS:,}, not {steps!r}."
                )
            changes |= scenario.settings.time_limit(int(steps))
        scenario = load_scenario(scenario, changes)
        self._policy = load_policy(scenario, policy, policy_input)
        self._keep, self._force = math.inf if all_particles else KEPT_PARTICLES, force
        self.header = Header(scenario, scenario.fingerprint, self._policy.name, self._policy.input)
        self._named = output is not None
        if output is None:
            self.path = Path(tempfile.mkdtemp(prefix="beliefscope-")) / "run.mcap"
            weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)
        else:
            self.path = Path(output)
            check_output(self.path, force)

    def record(self) -> Iterator[int]:
        """Simulate, yielding each step's number once it is in the file."""
        # Imported here, so that opening a recording never loads Numba.
        from beliefscope.episodes.loop import simulate

        records = simulate(self.header.scenario, self._policy, self._keep)
        first = list(itertools.islice(records, 2))  # a bad start or a broken policy leaves no file
        # An old file gives way only to a whole episode. A new name is written directly, to outlast a crash.
        replacing = self._force and self.path.exists()
        with (
            finished(self.path, True) if replacing else nullcontext(self.path) as path,
            path.open("xb") as stream,
        ):
            writer, step = StepWriter(stream, self.header), 0
            try:
                for record in itertools.chain(first, records):
                    writer.add(record)
                    step = record.row.step
                    yield step
            except BaseException:
                if self._named:
                    kept = "is unchanged" if replacing else f"holds the first {step} decisions"
                    logging.getLogger("beliefscope").warning(f"Stopped early: {self.path} {kept}.")
                raise
            finally:
                writer.finish()

    def run(self, progress: Progress | None = None) -> Run:
        for step in self.record():
            if progress:
                progress(step, self.header.scenario.settings.horizon)
        return self.open()

    def open(self) -> Run:
        """The steps recorded so far."""
        opened = Run(self.path)
        weakref.finalize(opened, id, self)  # a temporary file lasts as long as its readers
        return opened


def run(
    source: str | Path | Scenario = DEFAULT_SCENARIO, *, progress: Progress | None = None, **options: Any
) -> Run:
    """Simulate one episode of a bundled scenario, a scenario file, or the scenario in a recording.

    Options, each defaulting to what the scenario says:
        seed, particles
        agent: whose view and belief to record, where there are several
        steps: the time limit, in decisions
        policy: a built-in name, "module:callable", or a callable that takes a Percept
        policy_input: "truth", "observation" or "belief"
        overrides: {"section.key": value}
        all_particles: keep whole clouds, not a sample of 10,000
        output, force: record to this file as it runs, and whether it may replace one
    """
    return Episode(source, **options).run(progress)
