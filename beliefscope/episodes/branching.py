"""Going back to a step of a run, and going on differently."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from beliefscope.agents.policy import Policy
from beliefscope.episodes.episode import Episode, check_simulated, policy_after, rulings_to
from beliefscope.episodes.recording import Run, check_run
from beliefscope.episodes.steps import KEPT_PARTICLES, Progress, Record
from beliefscope.errors import InputError
from beliefscope.files import Data
from beliefscope.worlds import part


def prepare_branch(
    run: Run,
    step: int,
    actions: Sequence[Any] = (),
    policy: str | Callable[..., Any] | Policy | None = None,
    policy_input: str | None = None,
    output: str | Path | None = None,
    force: bool = False,
    supervisor: Mapping[str, Any] | None = None,
) -> Episode:
    """The episode that `branch` would simulate. A recording holds no hidden state, such as a filter's whole
    particles, so the way to the step is simulated again, and checked against the record."""
    check_simulated(check_run(run))
    last = run.decisions - run.complete
    if not (isinstance(step, Integral) and 0 <= step <= last):
        raise InputError(f"step: this run can branch at steps 0 to {last}, not at {step!r}.")
    if isinstance(actions, str) or not hasattr(actions, "__iter__"):
        raise InputError("actions: should be a list, with one for each decision, such as ['brake'].")
    if output is not None and Path(output).resolve() == run.path.resolve():
        raise InputError(f"{output}: is the run that is being branched. Give the branch another name.")
    actions, world = list(actions), part("sim", run.scenario.world, "world").World(run.scenario)
    for action in actions:
        world.command(action)
    if not isinstance(policy, Policy):
        policy = policy_after(run, run.scenario, policy, policy_input, optional=bool(actions))
    warned = False

    def check(record: Record) -> Record:
        nonlocal warned
        if record.row.step > step:
            return record
        then, where = run[record.row.step], f"{run.name}: step {record.row.step} comes out differently here"
        if _rounded(record.truth) != _rounded(then.latent.truth):
            raise InputError(f"{where}, so it cannot be branched. Another release may have recorded it.")
        if not warned and _rounded(record.belief.summary) != _rounded(then.belief.belief.summary):
            warned = True
            logging.getLogger("beliefscope").warning(f"{where} in its belief. The truth is the same.")
        return record

    keep = max(KEPT_PARTICLES, run[0].belief.belief.describe().get("particles_kept", 0))
    script = replace(policy, script=[*run.actions[1 : step + 1], *actions], rulings=rulings_to(run, step))
    if supervisor and not run.supervised:
        raise InputError(f"{run.name}: had no supervisor, so there is none to change.")
    scenario = run.scenario.changed({"supervisor": supervisor}) if supervisor else run.scenario
    return Episode(scenario, script, keep, output, force, f"branch after {step}", check)


def _rounded(data: Data) -> Any:
    """Another processor may round the last digit the other way."""
    return json.loads(data.model_dump_json(), parse_float=lambda text: round(float(text), 7))


def branch(
    run: Run, step: int, actions: Sequence[Any] = (), *, progress: Progress | None = None, **options: Any
) -> Run:
    """A new run that is `run` up to `run[step]`, then takes `actions`, then follows a policy.

    Options:
        policy, policy_input: as for `run`; by default the run's own
        supervisor: its settings from there on, such as {"threshold": 0.99}
        output, force: record to this file, and whether it may replace one
    """
    return prepare_branch(run, step, actions, **options).run(progress)
