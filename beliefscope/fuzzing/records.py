"""What a fuzzing run leaves in its folder: the pool and the bugs, as versioned JSON."""

import json
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from beliefscope.errors import InputError
from beliefscope.files import Data, Section, finished, validate
from beliefscope.sim.scenario import PolicyInput, Scenario
from beliefscope.worlds import part

FORMAT = 1
POOL, BUGS = "pool.json", "bugs.json"
Action = int | tuple[float, float]
Point = tuple[float, float]
Oracle = Literal["lookahead", "planner", "improve", "undo", "rival"]


def _count(most: int, least: int = 1) -> Any:
    return Field(ge=least, le=most)


class Plan(Section):
    """How to search. None leaves it to the world and the policy."""

    pool: Annotated[int, _count(100_000)] = 200
    walk: Annotated[int, _count(1000)] = 5
    novelty: Annotated[int, _count(3, 0)] = 2
    bias: Literal["uniform", "return", "error"] | None = None
    oracles: Annotated[tuple[Oracle, ...], Field(min_length=1)] = ("lookahead",)
    depth: Annotated[int, _count(5)] = 2
    hold: Annotated[int, _count(100)] | None = None
    horizon: Annotated[int, _count(1_000_000)] | None = None
    quantitative: bool | None = None
    tolerance: Annotated[float, Field(ge=0)] | None = None
    seconds: Annotated[float, Field(gt=0)] | None = None


class Entry(Data):
    """A state of the pool. Simulating its actions from its seed gives its whole snapshot."""

    seed: int
    parent: Annotated[int, Field(ge=0)] | None
    walk: tuple[Action, ...]  # from the parent, or from the start
    at: Point
    calls: int  # of the model, to find it


class Pool(Data):
    format: int = FORMAT
    world: Literal["duckietown", "gridworld"]
    name: str
    settings: dict[str, Any]
    map: dict[str, Any]
    policy: str
    policy_input: PolicyInput
    typical_return: float
    entries: tuple[Entry, ...]

    @cached_property
    def scenario(self) -> Scenario:
        module = part("sim", self.world, "scenario")
        return Scenario(
            self.name, validate(module.Settings, self.settings, POOL), validate(module.Map, self.map, POOL)
        )

    @property
    def fed(self) -> str:
        return f"fed from the {self.policy_input}" + ", supervised" * bool(self.settings.get("supervisor"))

    def histories(self) -> list[tuple[Action, ...]]:
        found: list[tuple[Action, ...]] = []
        for entry in self.entries:
            if entry.parent is not None and entry.parent >= len(found):
                raise InputError(f"{POOL}: state {len(found)} comes before its parent.")
            found.append((() if entry.parent is None else found[entry.parent]) + entry.walk)
        return found


class Bug(Data):
    state: int  # in the pool
    step: int  # that state's
    until: int  # both runs are compared up to this step
    parts_at: int  # the last step that they share
    kind: Literal["qualitative", "quantitative"]
    cause: Literal["policy", "perception", "unclassified"]
    label: Literal["replayed", "confirmed"]
    knowable: bool | None  # whether the belief held enough to do better; None where there is no belief
    blame: Literal["filter", "uncertainty", "sensors"] | None  # for a belief-fed policy's perception bug
    oracle: str
    failure: str  # the policy's; the witness has none
    policy_return: float  # from the state on
    witness_return: float
    perception_gap: float | None  # what the policy gains from being fed the truth
    witness: tuple[Action, ...]  # these actions, then the policy
    witness_input: PolicyInput
    wins: int  # of the witness, on fresh seeds
    losses: int
    at: Point  # where the policy failed, or else the state
    group: str
    recordings: tuple[str, ...] = ()  # the policy's and the witness's, for a group's best example

    @property
    def merit(self) -> tuple[bool, bool, int, float]:
        """Larger for a better example."""
        gain = self.witness_return - self.policy_return
        short = -len(self.witness) if self.failure else 0
        return self.kind == "qualitative", self.label == "confirmed", short, gain


class Bugs(Data):
    format: int = FORMAT
    plan: Plan
    tested: int
    stopped: str = ""  # why not every state was
    unexplained: int  # failures with no witness, which may be unavoidable
    unrepeatable: int  # witnesses that were dropped, since a run came out differently the second time
    calls: tuple[int, ...]  # of the model, by tested state, without confirmation
    bugs: tuple[Bug, ...]  # best first


class Survey:
    """A folder that `fuzz` wrote."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.pool: Pool = _read(Pool, self.folder / POOL)
        self.found: Bugs = _read(Bugs, self.folder / BUGS)
        self.bugs, self.sizes = self.found.bugs, Counter(bug.group for bug in self.found.bugs)
        self.examples = [next(bug for bug in self.bugs if bug.group == group) for group in self.sizes]

    @property
    def verdict(self) -> str:
        tested = f"{self.found.tested:,} state{'s' * (self.found.tested != 1)}"
        if not self.bugs:
            failed = f"; it fails from {self.found.unexplained:,}, with no witness" * bool(
                self.found.unexplained
            )
            return f"none found in {tested}{failed}"
        confirmed, groups = sum(bug.label == "confirmed" for bug in self.bugs), len(self.sizes)
        return (
            f"{len(self.bugs):,} of {tested}, {confirmed:,} confirmed, in {groups} group{'s' * (groups > 1)}"
        )

    def example(self, number: int) -> Bug:
        if not 1 <= number <= len(self.examples):
            raise InputError(f"{self.folder}: has {len(self.examples)} groups of bugs, so no group {number}.")
        if not self.examples[number - 1].recordings:
            raise InputError(
                f"{self.folder}: was interrupted before group {number} was recorded. Fuzz this folder again."
            )
        return self.examples[number - 1]

    def paths(self, bug: Bug) -> list[str]:
        return [str(self.folder / Path(name).name) for name in bug.recordings]

    def describe(self) -> dict[str, Any]:
        """What `beliefscope fuzz --json` prints."""
        pool, bugs = self.pool, [bug.model_dump() | {"recordings": self.paths(bug)} for bug in self.bugs]
        about = {"scenario": pool.name, "policy": pool.policy, "policy_input": pool.policy_input}
        rest = self.found.model_dump(exclude={"bugs", "format", "calls"})
        return {**about, "pool_size": len(pool.entries), "verdict": self.verdict, **rest, "bugs": bugs}


def is_survey(source: object) -> bool:
    return isinstance(source, str | Path) and (Path(source) / POOL).is_file()


def write(data: Data, path: Path) -> None:
    with finished(path, True) as scratch:
        scratch.write_text(data.model_dump_json(), "utf-8")


def _read(model: Any, path: Path) -> Any:
    try:
        data = json.loads(path.read_bytes())
        version = int(data["format"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path}: is missing, or not as `beliefscope fuzz` wrote it.") from None
    if version > FORMAT:
        raise InputError(f"{path}: has format {version}. Upgrade beliefscope to open it.")
    return validate(model, data, path)
