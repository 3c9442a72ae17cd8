"""What a policy is given, and finding one by name."""

import copy
import importlib
import inspect
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial, reduce
from pathlib import Path
from typing import Any, get_args

import numpy as np

from beliefscope.agents.decision import Decision
from beliefscope.agents.weights import Weights, is_weights, read_weights
from beliefscope.errors import InputError, suggest
from beliefscope.sim.scenario import PolicyInput, Scenario
from beliefscope.worlds import part


def _unavailable(count: int) -> Any:
    raise InputError(
        "There are no whole states to plan from: the input is the observation, or a stored belief."
    )


@dataclass(frozen=True, eq=False)
class Percept:
    """What a policy decides from. Each world adds to it, but nothing that the input could not know."""

    step: int
    rng: np.random.Generator  # the policy's own stream
    observation: Any
    belief: Any  # None if the input is the observation
    truth: Any  # None unless the input is the truth
    # Whole states to plan from: the true one, or else that many from the belief, where 0 means its likeliest.
    states: Callable[[int], Any] = _unavailable
    explain: bool = False  # whether a Decision's reasons would be recorded


@dataclass(frozen=True)
class Policy:
    """A policy for one episode."""

    name: str
    input: PolicyInput
    act: Callable[[Percept], Any]
    remembers: bool = True  # whether it should see the steps that others decide
    ours: bool = False  # it is known to leave the belief alone unless that is its input
    foreign: bool = False  # it is the user's code, which may throw or hang
    watch: Callable[[Any], dict[int, Any]] | None = None  # a team's: from a state, the others' actions
    # The actions that it is made to begin with. It watches them, so that its memory and its random stream are
    # as they would be had it chosen them.
    script: Sequence[Any] = ()
    rulings: Sequence[Any] = ()  # a supervisor's, on the first of those


def overruled(policy: Policy, world: Any, percept: Percept, forced: Any) -> Any:
    """The forced action, with the policy's reasons if it agrees."""
    own = policy.act(percept) if policy.remembers else None
    with suppress(InputError):  # what it proposes need not be an action
        if isinstance(own, Decision) and np.array_equal(world.command(own.action), world.command(forced)):
            return own
    return forced


def built_in(world: str) -> list[str]:
    return [*part("agents", world).POLICIES, *part("agents", world).PLANNERS]


def load_policy(scenario: Scenario, chosen: Any, fed: str | None, usual: str | None = None) -> Policy:
    """`chosen` and `fed` come from the command line or Python. Where they are None, the scenario decides,
    and it can only name a built-in policy. A `usual` input takes the place of the scenario's."""
    world, ours = part("agents", scenario.world), True
    usual = usual or scenario.settings.agent.input
    act: Any
    if isinstance(chosen, Weights) or is_weights(chosen):
        weights = chosen if isinstance(chosen, Weights) else read_weights(Path(chosen))
        name, act = weights.name, world.from_weights(weights, scenario)
        if (only := getattr(world, "WEIGHTS_INPUT", None)) and fed not in (None, only):
            raise InputError(f"{name}: reads only the {only}, so it cannot be fed from the {fed}.")
        fed = fed or only
    elif callable(chosen) or (chosen and ":" in chosen):
        name = chosen if isinstance(chosen, str) else getattr(chosen, "__name__", type(chosen).__name__)
        name = Path(name).name  # it goes into recordings, which get shared
        name += " (custom)" * (name in built_in(scenario.world))  # or a rerun would take ours for it
        with _blamed(name):
            found = _import(chosen) if isinstance(chosen, str) else chosen
            theirs: Any = found() if inspect.isclass(found) else _copy(name, found)
        act, ours, declared = partial(_theirs, name, theirs), False, getattr(theirs, "input", None)
        fed = fed or (declared if isinstance(declared, str) else None)
    elif (name := chosen or scenario.policy) in world.POLICIES:
        act = world.POLICIES[name](scenario)
    elif name in world.PLANNERS:
        fed = fed or ("belief" if name == "pomcpow" else usual)
        if fed == "observation" or (name == "pomcpow" and fed == "truth"):
            raise InputError(
                f"{name} plans from {'the truth or ' * (name != 'pomcpow')}the belief, "
                f"so it cannot be fed from the {fed}."
            )
        # Imported here, since it loads Numba.
        act = importlib.import_module("beliefscope.agents.planners.planner").Planner(name, scenario)
    else:
        problem = (
            f"Unknown policy {name!r}."
            if chosen
            else f"{scenario.name}: agent.policy: {name!r} is not built in."
        )
        raise InputError(
            f"{problem} {suggest(name, built_in(scenario.world))} Your own is a weights file, "
            "or file.py:function."
        )
    fed = fed or usual
    if fed not in get_args(PolicyInput):
        raise InputError(f"Unknown policy input {fed!r}. {suggest(fed, get_args(PolicyInput))}")
    return Policy(name, fed, act, ours=ours, foreign=not ours, watch=getattr(act, "watch", None))  # type: ignore[arg-type]


def _copy(name: str, policy: Any) -> Any:
    """Or else an object would carry its memory from one episode into the next."""
    try:
        return copy.deepcopy(policy)
    except Exception as error:  # whatever it holds may refuse in its own way
        raise InputError(
            f"The policy {name} cannot be copied for each episode ({error}). Give its class; or, if it "
            "remembers nothing, a function that calls it."
        ) from None


def _theirs(name: str, act: Callable[[Percept], Any], percept: Percept) -> Any:
    with _blamed(f"{name}, at decision {percept.step + 1},"):
        return act(percept)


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
