"""What a policy is given, and finding one by name."""

import importlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any, get_args

import numpy as np

from beliefscope.errors import InputError, suggest
from beliefscope.sim.scenario import PolicyInput, Scenario
from beliefscope.worlds import part


@dataclass(frozen=True, eq=False)
class Percept:
    """What a policy decides from. Each world adds to it, but nothing that the input could not know."""

    step: int
    rng: np.random.Generator  # the policy's own stream
    observation: Any
    belief: Any  # None if the input is the observation
    truth: Any  # None unless the input is the truth


@dataclass(frozen=True)
class Policy:
    """A policy for one episode."""

    name: str
    input: PolicyInput
    act: Callable[[Percept], Any]
    remembers: bool = True  # whether it should see the steps that others decide


def scripted(actions: Sequence[Any], then: Policy) -> Policy:
    """These actions, and after them a policy. It watches them too, so that its memory and its random
    stream are as they would be had it chosen them."""

    def act(percept: Percept) -> Any:
        if percept.step >= len(actions):
            return then.act(percept)
        if then.remembers:
            then.act(percept)
        return actions[percept.step]

    return replace(then, act=act)


def load_policy(scenario: Scenario, chosen: str | Callable[..., Any] | None, fed: str | None) -> Policy:
    """`chosen` and `fed` come from the command line or Python. Where they are None, the scenario decides,
    and it can only name a built-in policy."""
    built_in, agent = part("agents", scenario.world).POLICIES, scenario.settings.agent
    if callable(chosen) or (chosen and ":" in chosen):
        name = chosen if isinstance(chosen, str) else getattr(chosen, "__name__", type(chosen).__name__)
        name = Path(name).name  # it goes into recordings, which get shared
        with _blamed(name):
            found = _import(chosen) if isinstance(chosen, str) else chosen
            theirs: Any = found() if inspect.isclass(found) else found

        def act(percept: Percept) -> Any:
            with _blamed(f"{name}, at decision {percept.step + 1},"):
                return theirs(percept)

        declared = getattr(theirs, "input", None)
        fed = fed or (declared if isinstance(declared, str) else None)
    elif (name := chosen or agent.policy or scenario.settings.default_policy) in built_in:
        act = built_in[name](scenario)
    else:
        problem = (
            f"Unknown policy {name!r}."
            if chosen
            else f"{scenario.name}: agent.policy: {name!r} is not built in."
        )
        raise InputError(
            f"{problem} {suggest(name, built_in)} To run your own, pass --policy file.py:function."
        )
    fed = fed or agent.input
    if fed not in get_args(PolicyInput):
        raise InputError(f"Unknown policy input {fed!r}. {suggest(fed, get_args(PolicyInput))}")
    return Policy(name, fed, act)  # type: ignore[arg-type]


def _import(target: str) -> Any:
    module, _, attribute = target.rpartition(":")
    # An installed command does not search the working folder, which is where people keep such files.
    folder = str(Path(module).parent.resolve()) if module.endswith(".py") else str(Path.cwd())
    sys.path.insert(0, folder)
    try:
        names = runpy.run_path(module) if module.endswith(".py") else vars(importlib.import_module(module))
    finally:
        sys.path.remove(folder)
    first, *rest = attribute.split(".")
    if not callable(found := reduce(getattr, rest, names[first]) if first in names else None):
        public = [name for name, value in names.items() if callable(value) and not name.startswith("_")]
        raise InputError(
            f"{module} has no callable {attribute!r}. {suggest(attribute, public) if public else ''}"
        )
    return found


@contextmanager
def _blamed(name: str) -> Iterator[None]:
    """Turn a fault in the user's code into one message that says where it happened."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        ours = last.filename == __file__ or last.filename.startswith("<")
        where = "" if ours else f" ({last.filename}, line {last.lineno})"
        raise InputError(f"The policy {name} failed with {type(error).__name__}: {error}{where}") from error
